"""`--events heap`: what stays among all that is allocated. A sample stands for about 100 KB, so
100 MB are known to 3% or so."""

import contextlib
import json
import re
import shutil
import signal
from pathlib import Path

import pytest

from tests import consumers, jits, support
from tests.e2e.conftest import get_runtime, require
from tests.e2e.pages import chromium, number_in, page  # noqa: F401
from tests.e2e.test_attach import traces_of_agent
from tests.e2e.test_events import events_of
from tests.e2e.test_jvm import get_java
from tests.e2e.test_windows import windows_of
from tests.support import JITAGENT, ROOT, Trace, line_of, run, start, wait_until

MEGABYTE = 1_000_000
JAVA_PROGRAM = ROOT / "tests/programs/Leaks.java"
GCDUMP = ROOT / ".deps/dotnet-gcdump/dotnet-gcdump"
NET8, JAVA17, JAVA25 = (
    pytest.param(name, marks=pytest.mark.extended) for name in ("net8", "java17", "java25")
)


@pytest.fixture(scope="module")
def leaks(once, mono):
    """The command that runs the steps of the program on a runtime."""

    def command(name, *steps):
        if name.startswith("java"):
            java = get_java(int(name.removeprefix("java")))
            classes = once("leaks-java", lambda place: jits.compile_java(place, JAVA_PROGRAM))
            return [java, "-Xmx600m", "-cp", classes, "Leaks", *steps]
        source = ROOT / "tests/programs/Leaks.cs"
        program = once("leaks", lambda place: support.mcs(source, place / "leaks.exe"))
        return get_runtime(name).command(program, *steps)

    return command


def heap_of(trace, *options):
    return trace.stacks("--view", "heap", *options)


def kept_in(trace):
    return heap_of(trace).through("Leaks.Keep(").ending_in("byte[]").total() / MEGABYTE


def tell(process, *steps):
    for step in steps:
        print(step, file=process.stdin, flush=True)
        assert process.stdout.readline() == "done\n"


@contextlib.contextmanager
def waiting(command, **options):
    """The program has to come through unharmed."""
    with start(*command, **options) as process:
        try:
            tell(process, "clear")
            yield process
            assert process.communicate("", timeout=60) == ("", "") and process.returncode == 0
        finally:
            process.kill()


@contextlib.contextmanager
def attached(process, path):
    with start(JITAGENT, "record", "--events", "heap", "-o", path, "-p", process.pid) as recorder:
        try:
            assert any("recording" in line for line in recorder.stderr)
            yield Trace(path)
        finally:
            recorder.send_signal(signal.SIGINT)
        assert "warning:" not in recorder.stderr.read() and recorder.wait() == 0


@pytest.mark.parametrize("name", ["mono", NET8, "net10", JAVA17, JAVA25])
def test_100_megabytes_are_found_among_4_gigabytes(name, leaks, record):
    trace = record(leaks(name, "leak:100:40", "collect"), "--events", "heap,alloc,gc")
    heap = heap_of(trace)
    assert kept_in(trace) == pytest.approx(100, rel=0.15)
    assert heap.through("Leaks.Drop(").total() < 2 * MEGABYTE and heap.total() < 125 * MEGABYTE
    assert heap.through("Leaks.Keep(").share(lambda s: "Leaks.Leak(int, int)" in s) == 1
    assert heap.share(lambda s: s[1] != "[truncated]") > 0.97
    assert trace.stacks("--view", "alloc").total() == pytest.approx(4100 * MEGABYTE, rel=0.1)
    assert "warning:" not in trace.result.stderr
    if name.startswith("java"):
        frame = f"Leaks.Make() (Leaks.java:{line_of(JAVA_PROGRAM, 'the allocation')})"
        assert heap_of(trace, "--lines").through(frame).total() >= kept_in(trace) * MEGABYTE - 1
        assert any("Leaks.Drop()" in x.get("stack", ()) for x in events_of(trace, "-e", "alloc"))
    else:
        assert sum(gc["reason"] == "induced" for gc in events_of(trace, "-e", "gc")) == 1


@pytest.mark.parametrize("name", ["mono", "net10", JAVA17])
def test_following_keeps_nothing_alive(name, leaks, record):
    trace = record(leaks(name, "leak:30:0", "collect", "clear", "collect"), "--events", "heap")
    assert kept_in(trace) < 0.5


def test_all_leaves_it_out(leaks, record):
    trace = record(leaks("net10", "collect"), "--events", "all")
    assert "takes record --events heap" in trace.report("--view", "heap", status=1).stderr


@pytest.mark.parametrize("server", [0, pytest.param(1, marks=pytest.mark.extended)])
def test_threads_and_large_objects_beside_background_collections(coreclr, leaks, record, server):
    command = leaks(coreclr.name, "leak:100:0", "crowd:300", "collect")
    trace = record(command, "--events", "heap,gc", env={"DOTNET_gcServer": server})
    assert kept_in(trace) == pytest.approx(100, rel=0.15)
    assert heap_of(trace).through("Leaks.Crowd").total() < 10 * MEGABYTE
    assert any(gc["kind"] == "background" for gc in events_of(trace, "-e", "gc"))


def test_an_unloaded_domain_takes_its_objects_and_no_handle_of_the_program(leaks, record):
    assert kept_in(record(leaks("mono", "domain"), "--events", "heap")) == 0


@pytest.mark.parametrize("name", [NET8, "net10", JAVA17])
def test_attach_twice_and_leave_nothing(name, leaks, tmp_path):
    with waiting(leaks(name)) as process:
        for attempt in "first", "second":
            with attached(process, tmp_path / attempt) as trace:
                tell(process, "leak:80:2", "collect", "collect", "collect")
            assert kept_in(trace) == pytest.approx(80, rel=0.2)
            threads = [
                path.read_text() for path in Path(f"/proc/{process.pid}").glob("task/*/comm")
            ]
            assert not traces_of_agent(process.pid) and "jitagent heap\n" not in threads
            tell(process, "leak:5:2", "collect")


def test_no_handle_outlasts_the_recording(leaks, tmp_path):
    def count_handles():
        print("handles", file=process.stdin, flush=True)
        count, _ = process.stdout.readline(), process.stdout.readline()
        return int(count)

    with waiting(leaks("net10")) as process:
        before = count_handles()
        with attached(process, tmp_path / "trace"):
            tell(process, "leak:100:0")
            assert count_handles() > before + 700
        assert count_handles() < before + 100


@pytest.mark.extended
def test_dotnet_gcdump_agrees(leaks, tmp_path):
    require(GCDUMP.exists(), "dotnet-gcdump")
    with waiting(leaks("net10")) as process:
        with attached(process, tmp_path / "trace") as trace:
            tell(process, "parcels:20", "leak:80:10", "collect")
        root = {"DOTNET_ROOT": support.dotnet(10).parent}
        dumped = run(GCDUMP, "report", "-p", process.pid, env=root).stdout.replace(",", "")
    total = int(re.search(r"(\d+) +GC Heap bytes", dumped)[1])
    size, count = map(int, re.search(r"(\d+) +(\d+) +Parcel ", dumped).groups())
    assert heap_of(trace).total() == pytest.approx(total, rel=0.15)
    assert heap_of(trace).ending_in("Parcel").total() == pytest.approx(size * count, rel=0.15)


@pytest.fixture(scope="module", params=["mono", "net10", JAVA17])
def three_windows(request, leaks, tmp_path_factory):
    """With 60 MB, with 120 MB and with none, each from a time when the program only waited."""
    path = tmp_path_factory.mktemp("windows") / "trace"
    options = ["--events", "heap", "--every", 0.2, "--keep", 1000, "-o", path]
    chosen = []
    with start(JITAGENT, "record", *options, "--", *leaks(request.param), stderr=None) as recorder:
        if request.param == "mono":  # a stale word on a stack would keep an outgrown array alive
            tell(recorder, "reserve:120000")
        for step in "leak:60:2", "leak:60:2", "clear":
            tell(recorder, step, "collect")
            number = len(windows_of(Trace(path))) + 1
            wait_until((path / f"window-{number + 1:06}/profile").exists)
            chosen.append(windows_of(Trace(path))[number])
    return chosen


def test_a_window_knows_the_survivors_of_earlier_ones(three_windows, tmp_path):
    assert [kept_in(window) for window in three_windows] == pytest.approx([60, 120, 0], 0.2, 0.5)
    moved = Trace(shutil.copytree(three_windows[1].path, tmp_path / "moved"))
    moved.merge_anew()
    assert heap_of(moved) == heap_of(three_windows[1])


def test_diff_shows_what_grows(three_windows):
    paths = [window.path for window in three_windows[:2]]
    lines = run(JITAGENT, "diff", "--view", "heap", "--total", "--json", *paths).stdout.splitlines()
    (change,) = [x for x in map(json.loads, lines) if x["method"] == "Leaks.Keep()"]
    assert change["verdict"] == "changed" and 60 < change["change"] < 140


@pytest.fixture(scope="module")
def small(leaks, tmp_path_factory):
    path = tmp_path_factory.mktemp("small") / "trace"
    return support.record(path, leaks("mono", "leak:20:1", "collect"), "--events", "heap")


def test_every_format_has_the_view(small, tmp_path):
    expected = heap_of(small)
    for name in "top", "callers", "callees":
        assert "byte[]" in small.report("--view", "heap", "--format", name).stdout
    for name, read in ("speedscope", consumers.speedscope_stacks), (
        "firefox",
        consumers.firefox_stacks,
    ):
        small.report("--view", "heap", "--format", name, "-o", tmp_path / name)
        assert read(consumers.read_json(tmp_path / name)).total() == expected.total()


@pytest.mark.extended
def test_pprof_and_the_page_have_the_view(small, page, tmp_path):  # noqa: F811
    total = heap_of(small).total()
    small.report("--view", "heap", "-o", tmp_path / "heap.pb.gz")
    read = consumers.Pprof(tmp_path / "heap.pb.gz")
    assert read.types[1] == "inuse_space/bytes" and read.stacks().total() == total
    small.report("-o", tmp_path / "page.html")
    page.open(tmp_path / "page.html")
    page.click("#views button", "Heap")
    assert number_in(page.text("#selection")) == pytest.approx(total / 2**20, rel=0.01)
