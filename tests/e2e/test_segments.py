"""The code log's segments: bounded, without loss, and proof against what is done to them."""

import contextlib
import os
import re
import shutil
import time
from pathlib import Path

import pytest

from tests.code_log import logs_in
from tests.e2e.conftest import require
from tests.hostile import HOSTILE_HOST, STATUS
from tests.support import AGENT, JITAGENT, ROOT, Trace, mcs, run, start, wait_until

LIMIT = 256 << 10


def settings_for(directory):
    sizes = {"JITAGENT_MAX_SIZE": LIMIT, "JITAGENT_EVENTS": "exceptions"}
    return {"JITAGENT_DIR": directory, "JITAGENT_OUTPUT": "none"} | sizes


@contextlib.contextmanager
def churning(directory, at_first, each_round, prefix=()):
    command = [*prefix, HOSTILE_HOST, "churn", at_first, each_round]
    with start(*command, env=settings_for(directory)) as host:
        try:
            assert host.stdout.readline() == "ready\n"
            yield host
            output, host.errors = host.communicate("\n", timeout=60)
            assert host.returncode == STATUS and output.endswith("\ndone\n")
        finally:
            host.kill()


@contextlib.contextmanager
def recording(path, pid, *options):
    trace = Trace(path)
    with start(JITAGENT, "record", "-o", path, "-p", pid, *options) as recorder:
        try:
            assert "recording process" in recorder.stderr.readline()
            yield trace
        finally:
            recorder.terminate()
        trace.errors = recorder.communicate(timeout=60)[1]
    assert recorder.returncode == 0, trace.errors


def newest_segment(directory):
    return max((int(path.stem.split("-")[-1]) for path in directory.glob("*.log")), default=-1)


def wait_for_segments(directory, count):
    wanted = newest_segment(directory) + count
    wait_until(lambda: newest_segment(directory) >= wanted)


def check_names(trace):
    stacks = trace.stacks()
    assert stacks.ending_in("lasting0") and not stacks.ending_in("[unknown]")
    for name in ("even", "odd"):
        named = stacks.ending_in(f"{name}0")
        assert named and named == named.through(f"run_{name}")


def size_of(directory):
    return sum(path.stat().st_size for path in directory.iterdir())


def test_discarding_code_for_ever_takes_bounded_disk(tmp_path):
    with churning(tmp_path, 50000, 0) as host:
        pass
    logs = logs_in(tmp_path)
    assert host.errors == "" and size_of(tmp_path) <= LIMIT and logs[0].segment.number > 100
    assert all(log.names[0] == "lasting0" and not log.header.dropped for log in logs)
    assert "discarded49999" in logs[-1].names
    machine = int.from_bytes(HOSTILE_HOST.read_bytes()[18:20], "little")
    assert {log.segment.machine for log in logs} == {machine}


def test_a_recording_loses_nothing_from_segment_to_segment(tmp_path):
    command = [JITAGENT, "record", "-o", tmp_path / "t", "--", HOSTILE_HOST, "churn", 0, 50]
    with start(*command, env=settings_for(tmp_path / "logs")) as recorder:
        assert recorder.stdout.readline() == "ready\n"
        wait_for_segments(tmp_path / "logs", 20)
        output, errors = recorder.communicate("\n", timeout=60)
    assert "warning:" not in errors
    shutil.rmtree(tmp_path / "logs")
    trace = Trace(tmp_path / "t")
    for _ in range(2):
        check_names(trace)
        assert trace.stacks("--view", "exceptions").total() == int(output.split()[0])
        assert "warning:" not in trace.merge_anew().stderr
    logs_in(trace.path / "logs")[5].path.unlink()
    assert "is gone" in trace.merge_anew().stderr
    for name in ("even", "odd"):
        named = trace.stacks().ending_in(f"{name}0")
        assert named == named.through(f"run_{name}")


def test_segments_stay_only_while_a_recorder_needs_them(tmp_path):
    logs = tmp_path / "logs"
    with churning(logs, 0, 50) as host:
        with recording(tmp_path / "t", host.pid) as trace:
            wait_for_segments(logs, 20)
            assert size_of(logs) > 2 * LIMIT
        wait_for_segments(logs, 2)
    assert "warning:" not in trace.errors and size_of(logs) <= LIMIT
    check_names(trace)


def test_a_window_has_only_the_code_that_is_alive(tmp_path):
    with churning(tmp_path / "logs", 20000, 0) as host:
        options = ["-o", tmp_path / "t", "-p", host.pid, "--every", 0.3, "-d", 0.9]
        run(JITAGENT, "record", *options)
    window = Trace(max((tmp_path / "t").glob("window-*")))
    log = logs_in(window.path / "logs")[0]
    assert len([name for name in log.names if name.startswith("discarded")]) == 64
    shutil.rmtree(tmp_path / "logs")
    window.merge_anew()
    check_names(window)


def test_a_rolling_recording_removes_its_old_segments(tmp_path):
    command = ["-o", tmp_path / "t", "--every", 0.2, "--", HOSTILE_HOST, "churn", 0, 50]
    settings = {"JITAGENT_MAX_SIZE": LIMIT}
    with start(JITAGENT, "record", *command, env=settings) as recorder:
        assert recorder.stdout.readline() == "ready\n"
        wait_until(lambda: (tmp_path / "t/window-000004").exists())
        wait_until(lambda: not list(tmp_path.glob("t/logs/*-0.log")))
        assert "warning:" not in recorder.communicate("\n", timeout=60)[1]
    check_names(Trace(tmp_path / "t/window-000003"))


DAMAGE = {
    "emptied": lambda path: os.truncate(path, 0),
    "removed": lambda path: shutil.rmtree(path.parent),
    "renamed": lambda path: path.rename(f"{path}.1"),
    "overwritten": lambda path: path.write_text("rotated\n"),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_logging_takes_up_again_and_the_gap_is_reported(tmp_path, damage):
    logs = tmp_path / "logs"
    with churning(logs, 0, 0) as host, recording(tmp_path / "t", host.pid) as trace:
        time.sleep(0.2)
        DAMAGE[damage](*logs.iterdir())
        wait_until(lambda: newest_segment(logs) > 0)
        time.sleep(0.2)
    assert "has a gap" in trace.errors and "removed or changed" in host.errors
    check_names(trace)


@pytest.mark.parametrize("damage", ["emptied", "removed"])
def test_a_program_that_compiles_no_more_gets_its_log_back(mono, tmp_path, damage):
    logs = tmp_path / "logs"
    settings = {"LD_PRELOAD": AGENT, "JITAGENT_DIR": logs, "JITAGENT_OUTPUT": "none"}
    source = tmp_path / "Steady.cs"
    source.write_text(
        "class Steady { static void Main() { System.Console.WriteLine(0); for (;;) {} } }"
    )
    with start(*mono.command(mcs(source, tmp_path / "steady.exe")), env=settings) as host:
        try:
            assert host.stdout.readline() == "0\n"
            time.sleep(0.1)
            DAMAGE[damage](*logs.iterdir())
            wait_until(lambda: newest_segment(logs) > 0)
            with recording(tmp_path / "t", host.pid) as trace:
                time.sleep(0.3)
        finally:
            host.kill()
    assert trace.stacks().ending_in("Steady.Main()") and "warning:" not in trace.errors


def test_emptying_a_busy_log_again_and_again(tmp_path):
    with churning(tmp_path, 0, 5000):
        for _ in range(200):
            for path in tmp_path.iterdir():
                with contextlib.suppress(FileNotFoundError):
                    os.truncate(path, 0)
            time.sleep(0.002)
    (*_, newest) = sorted(tmp_path.iterdir(), key=lambda path: int(path.stem.split("-")[-1]))
    assert b"lasting0" in newest.read_bytes() and newest.read_bytes().startswith(b"JITAGLOG")


def test_logging_takes_up_again_after_a_full_disk(tmp_path):
    require(shutil.which("bwrap"), "bubblewrap")
    (tmp_path / "logs").mkdir()
    disk = ["bwrap", "--dev-bind", "/", "/", "--size", 1 << 20, "--tmpfs", tmp_path / "logs"]
    with churning(tmp_path / "logs", 0, 10, prefix=[*disk, "--die-with-parent"]) as host:
        (pid,) = Path(f"/proc/{host.pid}/task/{host.pid}/children").read_text().split()
        logs = Path(f"/proc/{pid}/root{tmp_path}/logs")
        with open(logs / "filler", "wb", buffering=0) as filler:
            os.set_blocking(host.stderr.fileno(), False)
            while "No space left" not in host.stderr.readline():
                with contextlib.suppress(OSError):
                    filler.write(bytes(4096))
            os.set_blocking(host.stderr.fileno(), True)
        (logs / "filler").unlink()
        wait_for_segments(logs, 1)
        resumed = [log for log in logs_in(logs) if log.segment.resumed]
    assert resumed and resumed[-1].names[0] == "lasting0" and not resumed[-1].header.dropped


def test_logs_of_containers_differ_by_more_than_pid_and_start(tmp_path):
    """A test cannot choose start times, so it compares the names without them."""
    require(shutil.which("bwrap"), "bubblewrap")
    names = []
    with contextlib.ExitStack() as hosts:
        for directory in (tmp_path / "a", tmp_path / "b"):
            box = ["bwrap", "--dev-bind", "/", "/", "--unshare-pid", "--proc", "/proc"]
            hosts.enter_context(churning(directory, 0, 0, prefix=[*box, "--die-with-parent"]))
            (path,) = directory.iterdir()
            names.append(re.fullmatch(r"jit-(\d+)-\d+-(.*)", path.name).groups())
    assert names[0][0] == names[1][0] and names[0] != names[1]


def test_stored_log_of_version_2_opens(tmp_path):
    """Two segments, of which the second carries over the code of the first."""
    logs = ROOT / "tests/data/log-v2"
    events = run(JITAGENT, "events", logs)
    assert events.stdout.count('type="Trouble"') == 3 and "warning" not in events.stderr
    assert "wrote 66 methods" in run(JITAGENT, "image", logs, "-o", tmp_path).stderr
    assert all(name in (tmp_path / "jit.s").read_text() for name in ("lasting0", "discarded379"))
