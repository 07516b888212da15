"""`record --every`: rolling windows."""

import re
import shutil

from tests.code_log import logs_in
from tests.e2e.test_attach import check_named_and_whole, serving
from tests.support import AGENT_HOST, JITAGENT, MERGE, NATIVE, Trace, run


def windows_of(trace):
    return [Trace(path, trace.result) for path in sorted(trace.path.glob("window-*"))]


def fact(window, key):
    return int(re.search(rf"^{key} (\d+)$", (window.path / "manifest").read_text(), re.M)[1])


def test_no_gap_and_no_sample_twice(record):
    """The program spins for 1.5 s of CPU time, and the kernel samples that at an even rate."""
    trace = record([NATIVE, "spin", 1.5], "--every", 0.2, "--keep", 1000, "-F", 500)
    windows = windows_of(trace)
    assert len(windows) >= 3
    assert [fact(w, "end") for w in windows[:-1]] == [fact(w, "start") for w in windows[1:]]
    stacks = [window.stacks().through("spin") for window in windows]
    lost = sum(window.figure(r"(\d+) lost") for window in windows)
    assert 750 * 0.95 <= sum(each.total() for each in stacks) + lost <= 750 * 1.15
    assert all(each == each.whole() for each in stacks)
    assert trace.stacks() == windows[-1].stacks()


def test_each_window_stands_alone(net10, workloads, tmp_path):
    options = ["-o", tmp_path / "all", "--every", 1, "--keep", 2, "-d", 4]
    with serving(net10, workloads) as server:
        trace = Trace(tmp_path / "all", run(JITAGENT, "record", *options, "-p", server.pid))
    windows = windows_of(trace)
    assert len(windows) == 2 and windows[0].path.name > "window-000001"
    for window in windows:
        window.path = shutil.move(window.path, tmp_path)
    shutil.rmtree(tmp_path / "all")
    for window in windows:
        before = window.stacks()
        run(MERGE, window.path)
        assert window.stacks() == before
    check_named_and_whole(windows[0])


def test_logs_of_ended_processes_do_not_pile_up(record):
    script = f"for i in $(seq 12); do {AGENT_HOST} run code$i; done; sleep 1.5"
    trace = record(["sh", "-c", script], "--every", 0.3, "--keep", 1000)
    assert logs_in(trace.path / "logs") == []
    frames = set().union(*(window.stacks().frames() for window in windows_of(trace)))
    assert {f"code{i}" for i in range(1, 13)} <= frames
    assert not any(window.stacks().ending_in("[unknown]") for window in windows_of(trace))


def test_merge_points_to_the_windows(record):
    trace = record(["true"], "--every", 10)
    assert "one of its windows" in run(MERGE, trace.path, status=1).stderr
