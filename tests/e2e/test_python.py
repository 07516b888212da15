"""The CPython plugin, on the oldest and the newest version with perf support."""

import re
from pathlib import Path

import pytest

from tests import support
from tests.code_log import logs_in
from tests.e2e.conftest import require
from tests.jits import check_shares
from tests.other_jits import PYTHON_PROGRAM, find_python
from tests.support import AGENT, JITAGENT, run, start, take_perf_map

pytestmark = pytest.mark.extended

NAMES = [f"py::{name}:{PYTHON_PROGRAM}" for name in ("six", "three", "one")]


@pytest.fixture(scope="module", params=["3.12", "3.15"])
def python(request):
    require(find_python(request.param), f"CPython {request.param}")
    return find_python(request.param)


def functions_of(stack):
    return [frame.split(":")[2] for frame in stack if frame.startswith("py::")]


def check_no_files(trace):
    for pid in trace.result.stdout.split():
        assert not list(Path("/tmp").glob(f"perf-{pid}.*")) + list(
            Path("/tmp").glob(f"jit-{pid}.*")
        )


def test_six_three_one_with_whole_stacks_and_no_file(python, tmp_path, record):
    trace = record([python, "-I", PYTHON_PROGRAM, "shares", 1.3], "--python", cwd=tmp_path)
    stacks = trace.stacks()
    check_shares(stacks, NAMES)
    assert stacks.share(lambda s: s[1] != "[truncated]") >= 0.95
    expected = ["<module>", "shares", "six", "spin"]
    assert stacks.through(NAMES[0]).share(lambda s: functions_of(s) == expected) >= 0.98
    assert "jitagent:" not in trace.result.stderr.removeprefix("jitagent: sampling with")
    assert trace.figure(r"interpreter ([\d.]+)%") > 15
    assert [path.name for path in tmp_path.iterdir()] == ["trace"]
    check_no_files(trace)


@pytest.mark.parametrize("way, caller", [("forks", "py::forks:"), ("threads", "py::Thread.run:")])
def test_a_killed_child_and_a_thread(python, record, way, caller):
    trace = record([python, PYTHON_PROGRAM, way, 0.25], "--python")
    stacks = trace.stacks().through(NAMES[0])
    assert stacks.share(lambda s: s[1] != "[truncated]" and caller in ";".join(s)) >= 0.95
    check_no_files(trace)


DEEP = """import gc, os, sys, threading
sys.setrecursionlimit(10**7)
def down(n, then): return down(n - 1, then) + 1 if n else then()
def dive(): print(down(200000, int), flush=True)
def fork_and_wait(): return os.fork() and os.wait()[1]
def named_again(): pass
dive()
threading.stack_size(256 << 10)
thread = threading.Thread(target=dive); thread.start(); thread.join()
if sys.is_stack_trampoline_active(): sys.activate_stack_trampoline("perf")
parent = os.getpid()
down(20000, fork_and_wait)
for _ in range(3): exec("def short_lived(): pass\\nshort_lived()", {}); gc.collect()
dive()
named_again()
print(sys.is_stack_trampoline_active(), flush=True)"""


def test_deep_recursion_runs_as_it_does_without_us(python, record):
    """On the main thread, on a small stack, and in a child that was forked at the bottom."""
    trace = record([python, "-c", DEEP], "--python")
    bare = run(python, "-c", DEEP).stdout
    assert bare.count("200000") == 4 and trace.result.stdout == bare.replace("False", "True")
    logs = logs_in(trace.path / "logs")
    assert ["py::named_again:<string>" in log.names for log in logs] == [True, True]


def test_libpython_that_is_loaded_with_dlopen(record, tmp_path):
    require(find_python("3.12"), "CPython 3.12")
    home = Path(find_python("3.12")).resolve().parent.parent
    source = """#include <dlfcn.h>
        int main(int count, char **words) {
            void *run = dlsym(dlopen(words[1], RTLD_NOW), "Py_BytesMain");
            return ((int (*)(int, char **))run)(count - 1, words + 1); }"""
    run("cc", "-xc", "-", "-ldl", "-o", tmp_path / "host", input=source)
    command = [tmp_path / "host", home / "lib/libpython3.12.so", "-c", "def f(): pass\nf()"]
    trace = record(command, "--python", env={"PYTHONHOME": home})
    assert "py::f:<string>" in logs_in(trace.path / "logs")[0].names


def test_a_child_that_would_copy_its_parents_map(record):
    require(find_python("3.15"), "CPython 3.15")
    script = """import ctypes, os
ctypes.pythonapi.PyUnstable_PerfTrampoline_SetPersistAfterFork(1)
if os.fork(): print(os.wait()[1])"""
    assert record([find_python("3.15"), "-c", script], "--python").result.stdout == "0\n"


def test_it_is_off_without_the_flag_and_the_summary_says_so(python, record):
    script = "import sys; print(sys.is_stack_trampoline_active())"
    trace = record(["sh", "-c", f"'{python}' -c '{script}'; '{python}' -c '{script}'"])
    assert trace.result.stdout == "False\nFalse\n" and not logs_in(trace.path / "logs")
    (line,) = re.findall("jitagent: (?!sampling with).*", trace.result.stderr)
    assert "record --python" in line


def test_preloading_writes_the_map_and_leaves_the_environment_alone(python, tmp_path):
    script = "import os\ndef größe(): print([v for v in os.environ if 'PERF' in v])\ngröße()"
    settings = {"LD_PRELOAD": AGENT, "JITAGENT_DIR": tmp_path, "JITAGENT_PYTHON": 1}
    result = run(python, "-c", script, env=settings)
    assert (result.stdout, result.stderr) == (run(python, "-c", script).stdout, "")
    assert take_perf_map(logs_in(tmp_path)[0].header.pid).count(" py::größe:<string>\n") == 1


def test_doctor_tells_how_to_start_it_and_then_it_can_be_attached_to(python, tmp_path):
    script = "def busy():\n print(flush=True)\n while True: pass\nbusy()"
    with start(python, "-c", "print(flush=True); input()") as process:
        process.stdout.readline()
        advice = run(JITAGENT, "doctor", "-p", process.pid, status=None).stdout
    settings = dict(re.findall(r"(\w+)=(\S+)", re.search("start it as: .*", advice, re.S)[0]))
    settings |= {"JITAGENT_DIR": tmp_path, "JITAGENT_OUTPUT": "none"}
    with start(python, "-c", script, env=settings) as process:
        try:
            process.stdout.readline()
            run(JITAGENT, "record", "-o", tmp_path / "trace", "-p", process.pid, "-d", 0.6)
        finally:
            process.kill()
    stacks = support.Trace(tmp_path / "trace").stacks()
    assert stacks.share(lambda s: s[1] == "_start" and "py::busy:<string>" in s, least=20) >= 0.95


@pytest.mark.parametrize("version", ["3.11.2", "4.0.0"])
def test_another_version_is_left_alone_with_one_line(tmp_path, version):
    source = f'const char *Py_GetVersion(void) {{ return "{version} (main)"; }} int main() {{}}'
    run("gcc", "-rdynamic", "-xc", "-", "-o", tmp_path / "python", input=source)
    trace = support.record(tmp_path / "trace", [tmp_path / "python"], "--python", "-q")
    assert re.fullmatch(f"jitagent: staying off: Python {version} .*\n", trace.result.stderr)


@pytest.mark.parametrize("rest", [["--no-agent", "true"], ["-p", 2**31 - 1]])
def test_the_flag_is_refused_where_it_cannot_work(tmp_path, rest):
    result = run(JITAGENT, "record", "--python", *rest, status=2, cwd=tmp_path)
    assert "--python" in result.stderr and "unknown" not in result.stderr
