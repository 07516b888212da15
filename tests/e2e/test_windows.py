"""`record --every`: rolling windows."""

import os
import re
import shutil
import time
from pathlib import Path

import pytest

from tests.code_log import EVENT, logs_in
from tests.e2e.test_attach import check_named_and_whole, serving
from tests.support import AGENT_HOST, JITAGENT, MERGE, NATIVE, Trace, run, start


def windows_of(trace):
    return [Trace(path, trace.result) for path in sorted(trace.path.glob("window-*"))]


def fact(window, key):
    return int(re.search(rf"^{key} (\d+)$", (window.path / "manifest").read_text(), re.M)[1])


def test_no_gap_and_no_sample_twice(record):
    """The program spins for 1.5 s of CPU time, and its own clock samples that at an even rate."""
    options = ["--every", 0.2, "--keep", 1000, "-F", 500, "-e", "cpu-clock"]
    trace = record([NATIVE, "spin", 1.5], *options)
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
        window.path = Path(shutil.move(window.path, tmp_path))
    shutil.rmtree(tmp_path / "all")
    for window in windows:
        before = window.stacks()
        window.merge_anew()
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


def merged_alone(trace, directory):
    """Its windows, after they were moved away from all else and merged again."""
    windows = [Trace(shutil.move(window.path, directory)) for window in windows_of(trace)]
    shutil.rmtree(trace.path)
    for window in windows:
        before = window.stacks(), run(JITAGENT, "events", window.path, "--json", status=None).stdout
        window.merge_anew()
        after = window.stacks(), run(JITAGENT, "events", window.path, "--json", status=None).stdout
        assert after == before
    return windows


@pytest.mark.parametrize("own_log", [[], ["(elsewhere)"]], ids=["no log", "own log"])
def test_a_daemon_keeps_the_code_of_its_parent(record, tmp_path, own_log):
    command = [AGENT_HOST, "run", "inherited", "(daemon)", *own_log, "(again)", "(again)"]
    trace = record(["sh", "-c", '"$@" | cat', "sh", *command], "--every", 0.15, "--keep", 1000)
    stacks = [window.stacks() for window in merged_alone(trace, tmp_path)]
    assert sum(bool(each.ending_in("inherited")) for each in stacks) >= 3
    assert not any(each.ending_in("[unknown]") for each in stacks)


def test_a_window_holds_only_its_own_events(record, mono, workloads, tmp_path):
    options = ["--every", 0.3, "--keep", 1000, "--events", "exceptions", "--off-cpu"]
    windows = merged_alone(record(mono.command(workloads, "throw", 0.8), *options), tmp_path)
    counts = [window.stacks("--view", "exceptions").total() for window in windows[1:-1]]
    assert any(counts)
    for window in windows[1:]:
        (log,) = logs_in(window.path / "logs")
        times = [record.time for record in log.of_type(EVENT)]
        outside = [t for t in times if not fact(window, "start") <= t <= fact(window, "end")]
        assert len(outside) <= 1, "the one that says which groups are on"


def test_files_of_ended_programs_are_let_go(tmp_path):
    program = shutil.copy(NATIVE, tmp_path / "passing")
    command = ["sh", "-c", f"{program} spin 0.3; echo ended; read line"]
    options = ["-q", "-o", tmp_path / "trace", "--every", 0.1]
    with start(JITAGENT, "record", *options, "--", *command) as recorder:
        while recorder.stdout.readline() not in ("ended\n", ""):
            pass
        deadline = time.monotonic() + 30
        while is_held := os.fspath(program) in Path(f"/proc/{recorder.pid}/maps").read_text():
            if time.monotonic() > deadline:
                break
            time.sleep(0.05)
        recorder.communicate("\n", timeout=60)
    assert not is_held and recorder.returncode == 0
