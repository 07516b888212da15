"""What goes into a process has to load there, whichever C library that has."""

import os
import re
import shutil

import pytest

from tests.code_log import logs_in
from tests.e2e.conftest import require
from tests.hostile import STATUS, jitdump_names
from tests.support import AGENT, BUILD, CORECLR_PLUGIN, ROOT, run

SYSROOT = ROOT / f".deps/glibc217/{os.uname().machine}-conda-linux-gnu/sysroot"
# The LTTng provider is only as portable as the liblttng-ust that it links.
LIBRARIES = sorted(path for path in BUILD.glob("lib/*.so") if "lttng" not in path.name)
LOADER = """
#include <dlfcn.h>
#include <stdio.h>
int main(int count, char **arguments)
{
    return count > 1 && !dlopen(arguments[1], RTLD_NOW) && puts(dlerror());
}"""


def check_agent_works(directory, *host):
    settings = {"JITAGENT_DIR": directory, "JITAGENT_OUTPUT": "jitdump,image"}
    result = run(*host, "fork", env=settings, status=STATUS)
    assert (result.stdout, result.stderr) == ("done\n", "")
    parent, *children = logs_in(directory)
    assert (len(parent.names), len(children)) == (8000, 80)
    assert jitdump_names(directory / f"jit-{parent.header.pid}.dump") == parent.names
    assert "method7999" in next(directory.glob("image-*/jit.s")).read_text()


@pytest.mark.parametrize("library", LIBRARIES, ids=lambda path: path.name)
def test_no_symbol_is_newer_than_glibc_2_17(library):
    needed = re.findall(r"(\w+)@GLIBC_2\.(\d+)", run("nm", "-D", "-u", library).stdout)
    too_new = [name for name, minor in needed if int(minor) > 17]
    assert needed and too_new == [], "see agent/host/old_glibc.h"


@pytest.mark.extended
def test_runs_with_glibc_2_17(tmp_path):
    require(SYSROOT.exists(), "glibc 2.17")
    loader = [SYSROOT / "lib64/ld-2.17.so", "--library-path", f"{SYSROOT}/lib64:{BUILD}/lib"]

    def build(name, source, *libraries):
        flags = ["-D_GNU_SOURCE", f"--sysroot={SYSROOT}", f"-B{SYSROOT}/usr/lib64", f"-I{ROOT}"]
        search = [f"-L{SYSROOT}/usr/lib64", f"-Wl,-rpath-link,{SYSROOT}/lib64"]
        run("gcc", *flags, source, *search, *libraries, "-o", tmp_path / name)
        return [*loader, tmp_path / name]

    host = build("host", ROOT / "tests/programs/hostile_host.c", AGENT, "-pthread")
    check_agent_works(tmp_path / "logs", *host)

    (tmp_path / "loader.c").write_text(LOADER)
    like_a_runtime = build(
        "loader", tmp_path / "loader.c", "-Wl,--no-as-needed", "-ldl", "-pthread"
    )
    bindings = run(*like_a_runtime, CORECLR_PLUGIN, env={"LD_DEBUG": "bindings"}).stderr
    for name in re.findall(r"w ((?:dl|pthread_)\w+)", run("nm", "-D", "-u", CORECLR_PLUGIN).stdout):
        assert re.search(rf"coreclr.so .* to {SYSROOT}/.* symbol `{name}'", bindings), name

    # A program without libdl and libpthread.
    (tmp_path / "plain.c").write_text("int main(void) { return 5; }")
    result = run(*build("plain", tmp_path / "plain.c"), env={"LD_PRELOAD": AGENT}, status=5)
    assert result.stderr == ""


def musl_host(directory, libraries):
    flags = ["-D_GNU_SOURCE", f"-I{ROOT}", f"-Wl,-rpath,{libraries},--allow-shlib-undefined"]
    source = ROOT / "tests/programs/hostile_host.c"
    run("musl-gcc", source, *flags, libraries / AGENT.name, "-o", directory / "host")
    return directory / "host"


@pytest.mark.parametrize("built_with", ["musl", "glibc"])
@pytest.mark.extended
def test_runs_with_musl(tmp_path, built_with):
    require(shutil.which("musl-gcc"), "musl-gcc")
    libraries = BUILD / ("musl/lib" if built_with == "musl" else "lib")
    if built_with == "musl":
        run("make", "-s", "musl", f"BUILD={os.path.relpath(BUILD, ROOT)}", cwd=ROOT, timeout=1200)
        assert "GLIBC" not in run("nm", "-D", *libraries.iterdir()).stdout
    check_agent_works(tmp_path / "logs", musl_host(tmp_path, libraries))

    (tmp_path / "loader.c").write_text(LOADER)
    run("musl-gcc", tmp_path / "loader.c", "-o", tmp_path / "loader")
    for library in libraries.glob("libjitagent-[!l]*.so"):
        for settings in ({}, {"LD_PRELOAD": libraries / AGENT.name}):
            assert run(tmp_path / "loader", library, env=settings).stderr == ""


@pytest.mark.parametrize("sampler", ["perf", "timer"])
@pytest.mark.extended
def test_musl_program_is_recorded(tmp_path, record, sampler):
    require(shutil.which("musl-gcc"), "musl-gcc")
    host = musl_host(tmp_path, AGENT.parent)
    trace = record([host, "outgrow"], "--sampler", sampler, status=STATUS)
    assert trace.result.stdout == "done\n" and trace.stacks().ending_in("new0")
