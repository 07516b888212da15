"""Programs that embed Mono, and Mono's interpreter."""

import shutil

import pytest

from tests.code_log import logs_in
from tests.support import AGENT, ROOT, run

LIBRARY = "libmonosgen-2.0.so.1"


@pytest.fixture(scope="module")
def hosts(tmp_path_factory, mono):
    """The start of a command for each way to get Mono into a process."""
    directory = tmp_path_factory.mktemp("hosts")
    flags = run("pkg-config", "--cflags", "--libs", "mono-2").stdout.split()
    build = ["cc", "-std=gnu11", "-w", ROOT / "tests/programs/mono_host.c", "-ldl", "-o"]
    run(*build, directory / "linked", "-DLINKED", *flags)
    run(*build, directory / "loading")
    engine = directory / "engine.so"
    run("cc", "-shared", "-xc", "-", "-Wl,--no-as-needed", f"-l:{LIBRARY}", "-o", engine, input="")
    unity = shutil.copy(f"/usr/lib/{LIBRARY}", directory / "libmonobdwgc-2.0.so")
    return {
        "linked": [directory / "linked", ""],
        "dlopen": [directory / "loading", LIBRARY],
        "dependency": [directory / "loading", engine],
        "unity": [directory / "loading", unity],
    }


@pytest.mark.parametrize("way", ["linked", "dlopen", "dependency"])
@pytest.mark.parametrize("debugging", ["early", "late", "never"])
def test_a_host_runs_unchanged_and_is_logged(hosts, workloads, tmp_path, way, debugging):
    """The program prints a stack trace, which has lines only if the host asks for them."""
    command = [*hosts[way], debugging, workloads, "trace"]
    bare = run(*command, status=3)
    settings = {"LD_PRELOAD": AGENT, "JITAGENT_DIR": tmp_path, "JITAGENT_OUTPUT": "none"}
    profiled = run(*command, status=3, env=settings)
    assert (profiled.stdout, profiled.stderr) == (bare.stdout, bare.stderr)
    assert ("Workloads.cs:" in bare.stdout) == (debugging != "never")
    assert "Shop.Program.Main(string[])" in logs_in(tmp_path)[0].names


def test_unitys_library_is_known_and_its_code_has_lines(hosts, workloads, record):
    trace = record([*hosts["unity"], "never", workloads, "split", 0.2])
    assert trace.stacks("--lines").whole().through("Shop.Split.Six(int) (Workloads.cs:")
    assert " runtime " in trace.result.stderr and "warning:" not in trace.result.stderr


def test_bytecode_is_not_taken_for_machine_code(mono, workloads, tmp_path):
    settings = {"LD_PRELOAD": AGENT, "JITAGENT_DIR": tmp_path, "JITAGENT_OUTPUT": "none"}
    result = run("mono", "--interpreter", workloads, "split", 0, env=settings)
    (line,) = result.stderr.splitlines()
    assert "Mono interprets will have no names" in line
    names = logs_in(tmp_path)[0].names
    assert any("interp_in" in name for name in names)
    assert not any(name.startswith("Shop.") for name in names)
