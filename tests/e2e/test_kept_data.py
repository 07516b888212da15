"""What was recorded survives restarts, kills, a full disk and merging again."""

import os
import shutil
import signal
from pathlib import Path

import pytest

from tests.e2e.test_windows import fact, windows_of
from tests.support import AGENT_HOST, BUILD, JITAGENT, MERGE, NATIVE, Trace, run, start, wait_until


def numbers(trace):
    return [int(window.path.name.split("-")[1]) for window in windows_of(trace)]


def test_a_restart_goes_on_after_the_earlier_windows(record, tmp_path):
    for word in ("one", "two", "three", "four"):
        trace = record(["echo", word], "--every", 100, "--keep", 3)
    assert numbers(trace) == [2, 3, 4] and os.listdir(tmp_path) == ["trace"]
    assert "echo two" in windows_of(trace)[0].report().stdout
    record(["no-such-command"], "--every", 100, status=1)
    assert numbers(trace) == [2, 3, 4] and "echo four" in trace.report().stdout
    shutil.move(trace.path / "window-000004", tmp_path)
    assert numbers(record(["true"], "--every", 100, "--keep", 2)) == [3, 5]


def test_windows_do_not_go_into_a_trace_in_one_piece(record, tmp_path):
    record(["echo", "whole"])
    assert numbers(record(["true"], "--every", 100)) == [1]
    assert "echo whole" in Trace(tmp_path / "trace.old").report().stdout


def test_a_restart_merges_the_window_of_a_killed_recorder(record, tmp_path):
    window = Trace(tmp_path / "trace/window-000001")
    command = ["sh", "-c", f"{AGENT_HOST} run early; read line"]
    with start(JITAGENT, "record", "-o", tmp_path / "trace", "--every", 100, *command) as first:
        wait_until(lambda: "early" in window.report("-f", "folded", status=None).stdout)
        first.kill()
        trace = record(["true"], "--every", 100)
    shutil.rmtree(trace.path / "logs")
    assert window.stacks().ending_in("early")


def test_a_merge_that_outlives_its_recorder_does_not_block_the_name(record, tmp_path):
    """The merge is held by a pipe in the place of its report."""
    window = tmp_path / "trace/window-000001"
    options = ["-o", window.parent, "--every", 2, "--format", "folded"]
    with start(JITAGENT, "record", *options, "sh", "-c", "echo $$; read line") as first:
        command = first.stdout.readline().strip()
        os.mkfifo(window / "cpu.folded")
        wait_until((window / "profile").exists)
        children = Path(f"/proc/{first.pid}/task/{first.pid}/children").read_text()
        (merge,) = set(children.split()) - {command}
        first.kill()
        try:
            record(["true"], "--every", 100)
        finally:
            os.kill(int(merge), signal.SIGKILL)


def test_a_kill_while_traces_are_moved_loses_and_blocks_nothing(record, tmp_path):
    trace = record(["echo", "earlier"])
    trace.path.rename(tmp_path / "trace.1.previous")
    trace.path.mkdir()
    (trace.path / "manifest").write_text("jitagent-trace 1\n")
    (tmp_path / "trace.old").mkdir()
    record(["true"])
    assert sorted(os.listdir(tmp_path)) == ["trace", "trace.old"]
    assert "echo earlier" in Trace(tmp_path / "trace.old").report().stdout


@pytest.mark.parametrize("windows", [["--every", 0.2, "--keep", 999], []], ids=["windows", "whole"])
def test_a_moment_of_full_disk_loses_no_sample(tmp_path, windows):
    (tmp_path / "disk").mkdir()
    program = f"cat /dev/zero > disk/filler; {NATIVE} spin 1.2; rm disk/filler; sleep 0.5"
    script = 'mount -t tmpfs -o size=8m none disk && "$@" && cp -a disk/trace .'
    recorder = [JITAGENT, "record", "-o", "disk/trace", *windows, "sh", "-c", program]
    run("unshare", "-rm", "sh", "-c", script, "sh", *recorder, cwd=tmp_path)
    trace = Trace(tmp_path / "trace")
    parts = windows_of(trace) or [trace]
    assert all((part.path / "profile").exists() for part in parts)
    assert [fact(w, "end") for w in parts[:-1]] == [fact(w, "start") for w in parts[1:]]
    spun = sum(part.stacks().through("spin").total() for part in parts)
    assert spun + sum(part.figure(r"(\d+) lost") for part in parts) >= 1200 * 0.9
    assert len(parts) >= 2 or not windows


def test_merging_again_keeps_the_names_of_a_file_that_has_gone(record, tmp_path):
    program = shutil.copy(NATIVE, tmp_path / "passing")
    trace = record([program, "spin", 0.2])

    def everything():
        return trace.stacks("--lines"), run(JITAGENT, "annotate", trace.path, "spin").stdout

    before = everything()
    assert before[0].through("spin")
    os.unlink(program)
    for _ in range(2):
        assert "kept from the earlier profile" in run(MERGE, trace.path).stderr
        assert everything() == before
    run(MERGE, trace.path, "-o", tmp_path / "copy")
    assert Trace(tmp_path / "copy").stacks("--lines") == before[0]
    (trace.path / "profile").unlink()
    assert not trace.stacks().through("spin")


def test_merging_again_keeps_the_names_of_a_log_that_has_gone(trace_copy):
    before = trace_copy.stacks()
    shutil.rmtree(trace_copy.path / "logs")
    run(MERGE, trace_copy.path)
    assert trace_copy.stacks() == before and before.ending_in("second")


def test_names_are_not_taken_from_another_recording(record, small_trace):
    trace = record([AGENT_HOST, "run", "own"])
    shutil.rmtree(trace.path / "logs")
    shutil.copy(small_trace.path / "profile", trace.path)
    run(MERGE, trace.path)
    assert not trace.stacks().frames() & {"own", "first", "second", "third"}


def test_merge_takes_several_traces(small_trace, tmp_path):
    unmerged = shutil.ignore_patterns("profile")
    traces = [shutil.copytree(small_trace.path, tmp_path / n, ignore=unmerged) for n in "abc"]
    assert "leave out -o" in run(MERGE, *traces[:2], "-o", tmp_path / "out", status=2).stderr
    run(MERGE, *traces[:2])
    assert [(trace / "profile").exists() for trace in traces] == [True, True, False]
    assert "absent" in run(MERGE, tmp_path / "absent", traces[2], status=1).stderr
    assert (traces[2] / "profile").exists()
    assert "has no code log" in run(MERGE, traces[0], tmp_path).stderr


def test_a_repeated_option_is_not_dropped_silently(small_trace):
    assert "'5' is used and '4' is not" in small_trace.report("-n", 4, "-n", 5).stderr
    assert small_trace.stacks("-p", "agent_host", "--pid", "other") == small_trace.stacks()


def test_a_killed_collector_leaves_its_archive(tmp_path):
    with start(NATIVE, "spin", 60) as program:
        flags = ["-pid", program.pid, "-nolttng"]
        words = [BUILD / "bin/jitagent-perfcollect", "collect", tmp_path / "a", *flags]

        def has_samples():
            traces = map(Trace, tmp_path.glob("jitagent-*/trace"))
            return any("spin" in t.report("-f", "folded", status=None).stdout for t in traces)

        with start(*words, env={"TMPDIR": tmp_path}) as collector:
            try:
                wait_until(has_samples)
            finally:
                collector.kill()
                program.kill()
    wait_until(lambda: os.listdir(tmp_path) == ["a.trace.zip"])
    assert Trace(tmp_path / "a.trace.zip").stacks().through("spin")
