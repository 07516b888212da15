"""JITs that write a perf map or a jitdump by themselves, recorded without the agent."""

import re
from pathlib import Path

import pytest

from tests import jits
from tests.e2e.conftest import require
from tests.other_jits import PYTHON_PROGRAM, find_python
from tests.support import BUILD, JITAGENT, MERGE, Trace, run, start, take_perf_map


def remove_originals(directory):
    """Of the copies in a trace."""
    copies = [path.name for path in directory.glob("logs/*")]
    assert copies
    for name in copies:
        Path("/tmp", name).unlink(missing_ok=True)


def check(trace, names, caller):
    remove_originals(trace.path)
    trace.merge_anew()
    stacks = trace.stacks()
    jits.check_shares(stacks, names)
    assert stacks.share(lambda s: s[1] != "[truncated]") >= 0.95
    pattern = f"{re.escape(caller)}[^;]*;(_?Py[^;]*;)*[^;]*{re.escape(names[0])}"
    assert stacks.through(names[0]).share(lambda s: re.search(pattern, ";".join(s))) >= 0.9


@pytest.mark.parametrize("option", ["--perf-prof", "--perf-basic-prof"])
@pytest.mark.extended
def test_node(tmp_path, record, option):
    require(jits.find_node("node"), "node")
    options = [option, "--interpreted-frames-native-stack", "--no-turbo-inlining"]
    command = ["node", *options, jits.NODE_PROGRAM, "shares", 1400]
    trace = record(command, "--no-agent", "-F", 2999, cwd=tmp_path)
    check(trace, ["six /", "three /", "one /"], "shares /")


def test_mono_whose_methods_have_no_frame_pointer(mono, workloads, record):
    trace = record(["mono", "--jitmap", workloads, "split", 1.4], "--no-agent", "-F", 1999)
    check(trace, ["Split:Six ", "Split:Three ", "Split:One "], "<Run>")


@pytest.mark.parametrize("version, option", [("3.12", "perf"), ("3.15", "perf_jit")])
@pytest.mark.extended
def test_python(record, version, option):
    require(find_python(version), f"CPython {version}")
    command = [find_python(version), "-X", option, PYTHON_PROGRAM, "shares", 0.7]
    trace = record(command, "-F", 1999)
    assert "--python" not in trace.result.stderr
    check(trace, ["py::six:", "py::three:", "py::one:"], "py::shares:")


@pytest.mark.extended
def test_pythons_unwind_records_serve_a_recording_of_stock_perf(tmp_path):
    require(find_python("3.15"), "CPython 3.15")
    command = [find_python("3.15"), "-X", "perf_jit", PYTHON_PROGRAM, "shares", 0.3]
    options = ["-N", "-k", "mono", "-e", "cpu-clock", "-F", 499, "--call-graph", "dwarf,16384"]
    run("perf", "record", *options, "-o", tmp_path / "perf.data", *command)
    run(MERGE, tmp_path / "perf.data", "-o", tmp_path / "trace")
    remove_originals(tmp_path / "trace")
    stacks = Trace(tmp_path / "trace").stacks().through("py::spin:")
    assert stacks.share(lambda s: s[1] == "_start") >= 0.95


def test_a_growing_jitdump_with_unwind_records_and_a_move(tmp_path, record):
    trace = record([BUILD / "tests/dumping_jit"], "--no-agent", cwd=tmp_path)
    assert "jitagent:" not in trace.result.stderr.removeprefix("jitagent: sampling with")
    first, second = (trace.stacks().ending_in(name) for name in ("first", "second"))
    assert 1.5 <= first.total() / second.total() <= 2.7
    for stacks in (first, second):
        assert stacks.share(lambda s: s[1] == "_start" and s[-2] == "run") >= 0.95


@pytest.mark.extended
def test_a_process_that_is_running_already(tmp_path):
    require(find_python("3.12"), "CPython 3.12")
    script = "def busy():\n print(flush=True)\n while True: pass\nbusy()"
    with start(find_python("3.12"), "-X", "perf", "-c", script) as process:
        try:
            process.stdout.readline()
            run(JITAGENT, "record", "-o", tmp_path / "trace", "-p", process.pid, "-d", 1)
        finally:
            process.kill()
            take_perf_map(process.pid)
    stacks = Trace(tmp_path / "trace").stacks()
    assert stacks.share(lambda s: s[1] == "_start" and "py::busy:<string>" in s, least=20) >= 0.95
