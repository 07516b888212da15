"""Traces from another machine, such as one of the example JIT from arm64 with pages of 16 KB."""

import re
import shutil

import pytest

from tests.e2e.conftest import ON_X86_64
from tests.support import JITAGENT, ROOT, Trace, run


@pytest.fixture(scope="module")
def trace(tmp_path_factory):
    folder = tmp_path_factory.mktemp("arm64") / "trace"
    shutil.copytree(ROOT / "tests/data/arm64/trace", folder)
    run(JITAGENT, "merge", folder)
    return Trace(folder)


def test_it_has_its_names_and_stacks(trace):
    assert "architecture aarch64\n" in (trace.path / "manifest").read_text()
    stacks = trace.stacks()
    assert [stacks.ending_in(name).total() for name in ("six", "three", "one")] == [126, 84, 24]
    assert {stack[-2] for stack in stacks.ending_in("six")} == {"main"}
    assert trace.figure(r"([\d.]+)% whole") == 100


def test_it_is_annotated_in_its_own_instructions(trace):
    listing = run(JITAGENT, "annotate", trace.path, "six").stdout
    assert "demo.tiny:2" in listing and ".byte" not in listing
    assert re.search(r"`-+ [0-9a-f]+  b\.ne ", listing) and re.search(r"  subs +[wx]\d", listing)


def test_its_image_is_of_its_architecture(trace, tmp_path):
    run(JITAGENT, "image", trace.path, "-o", tmp_path)
    assert "AArch64" in run("readelf", "-h", tmp_path / "jit.elf").stdout
    assert "0xd65f03c0" in (tmp_path / "jit.s").read_text()


@pytest.mark.parametrize("place", ["boot", "machine", "architecture"])
def test_files_without_a_build_id_serve_only_their_own_machine(net10, workloads, record, place):
    """Another machine has other precompiled code at the same path."""
    trace = record(net10.command(workloads, "split", 0), "-F", 4000)

    def precompiled():
        return {frame for frame in trace.stacks("--tiers").frames() if "[ReadyToRun]" in frame}

    before = precompiled()
    manifest = trace.path / "manifest"
    text = re.sub(r"(?m)^boot .*", "boot another", manifest.read_text())
    if place == "machine":
        text = re.sub(r"(?m)^stamp \d+", "stamp 1", text)
    if place == "architecture":
        other = "aarch64" if ON_X86_64 else "x86_64"
        text = re.sub(r"(?m)^architecture .*", f"architecture {other}", text)
    manifest.write_text(text)
    run(JITAGENT, "merge", trace.path)
    assert precompiled() == before != set()
    said = trace.merge_anew().stderr
    assert ("CoreLib.dll: the recording is from another machine" in said) == (place != "boot")
    assert precompiled() == (before if place == "boot" else set())
