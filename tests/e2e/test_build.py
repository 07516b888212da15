"""What a new user meets before the first profile."""

import os
import re

from tests.support import BUILD, ROOT, run


def test_plain_make_names_what_is_missing(tmp_path):
    compiler = tmp_path / "cc"
    compiler.write_text("#!/bin/sh\n! grep -q zstd\n")
    compiler.chmod(0o755)
    result = run("make", f"CC={compiler}", f"BUILD={tmp_path}/build", cwd=ROOT, status=2)
    assert "cannot be built without: libzstd-dev\n" in result.stderr
    assert os.listdir(tmp_path) == ["cc"]


def test_demo_shows_a_profile(mono):
    result = run(ROOT / "examples/demo.sh", env={"BUILD": BUILD})
    assert re.search(r"\d+\.\d+% .*Demo\.", result.stdout)


def test_a_build_for_another_architecture_starts_anew(tmp_path):
    built = tmp_path / "build/obj/common/procfs.o"

    def build(machine):
        compiler = tmp_path / f"{machine}-gcc"
        compiler.write_text(f'#!/bin/sh\nfor last; do :; done; echo {machine} >>"$last"\n')
        compiler.chmod(0o755)
        settings = f"CROSS_COMPILE={tmp_path}/{machine}-", f"BUILD={tmp_path}/build"
        run("make", "-o", "prerequisites", *settings, built, cwd=ROOT, env={"MAKEFLAGS": ""})

    for machine in "x86_64", "aarch64", "aarch64", "x86_64":
        build(machine)
    assert built.read_text().split() == ["x86_64", "aarch64", "x86_64"]
