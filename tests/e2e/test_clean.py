"""The size limit of the agent's files, and `jitagent clean`."""

import contextlib
import os
import shutil

import pytest

from tests.code_log import logs_in
from tests.e2e.conftest import require
from tests.hostile import EVERYTHING, HOSTILE_HOST, STATUS, Box, complaints
from tests.support import JITAGENT, record, run, start


@pytest.fixture
def box(tmp_path):
    require(shutil.which("bwrap"), "bubblewrap")
    return Box(tmp_path)


def files_of(box):
    found = [*box.tmp.glob("jitagent-*/**/*"), *box.tmp.glob("perf-*")]
    return {path.name for path in found}


def clean(box, *arguments, status=0, **options):
    return run(*box.command(JITAGENT, "clean", *arguments, **options), status=status)


def test_every_file_stops_at_the_limit_and_says_so(box):
    settings = {"JITAGENT_OUTPUT": "perfmap,jitdump", "JITAGENT_MAX_SIZE": "100K"}
    result = box.run(HOSTILE_HOST, "compile", 20000, env=settings)
    (log,) = box.logs()
    pid = log.header.pid
    for path in log.path, log.path.with_name(f"jit-{pid}.dump"), box.tmp / f"perf-{pid}.map":
        assert 90 << 10 < path.stat().st_size <= 100 << 10
        assert f"{path.name}: it has reached its size limit (JITAGENT_MAX_SIZE)" in result.stderr
    assert complaints(result) and log.header.dropped >= 20000 - len(log.names)
    assert box.map_names(pid)


@pytest.mark.parametrize(
    "text, size",
    [("65536", 64), ("128k", 128), (" 128 KB\r", 128), ("128KiB", 128), ("1M", 1024)]
    + [(text, None) for text in ("0", "None", "", "2G", "1t")],
)
def test_limit_as_people_type_it(box, text, size):
    result = box.run(HOSTILE_HOST, "compile", 5000, env={"JITAGENT_MAX_SIZE": text})
    (log,) = box.logs()
    assert "ignoring" not in result.stderr and bool(log.header.dropped) == bool(size)
    assert not size or 0 <= (size << 10) - log.path.stat().st_size < 512


@pytest.mark.parametrize("text", ["100", "1.5G", "-1", "big", "M", "5X", "9" * 30, "99999999T"])
def test_limit_that_makes_no_sense(box, text):
    result = box.run(HOSTILE_HOST, "compile", 1000, env={"JITAGENT_MAX_SIZE": text})
    assert f"ignoring the size limit '{text}'" in complaints(result, 1)
    assert len(box.logs()[0].names) == 1000


def test_limit_as_a_mono_option(box, mono, workloads):
    command = ["mono", "--profile=jitagent:max-size=64K,output=none", workloads, "trace"]
    settings = {"LD_LIBRARY_PATH": JITAGENT.parent.parent / "lib"}
    assert "size limit" in run(*box.command(*command, env=settings), status=3).stderr


def test_events_never_crowd_out_code(box):
    settings = {"JITAGENT_EVENTS": "all", "JITAGENT_MAX_SIZE": "128K"}
    assert box.run(HOSTILE_HOST, "flood", env=settings).stderr == ""
    logs = box.logs()
    assert (logs[-1].names, logs[-1].header.dropped) == (["last0"], 0)
    assert logs[0].segment.number > 0 and sum(x.path.stat().st_size for x in logs) <= 128 << 10


def test_full_log_gives_no_wrong_name(tmp_path):
    settings = {"JITAGENT_MAX_SIZE": "64K"}
    trace = record(tmp_path / "t", [HOSTILE_HOST, "outgrow"], env=settings, status=STATUS)
    stacks = trace.stacks()
    assert 0 < 2 * stacks.ending_in("old0").total() < stacks.ending_in("[unknown]").total()
    assert "the agent dropped" in run(JITAGENT, "merge", trace.path).stderr


@contextlib.contextmanager
def living(box, *prefix):
    with start(*box.command(*prefix, HOSTILE_HOST, "pause", env=EVERYTHING)) as process:
        assert process.stdout.readline() == "paused\n"
        yield
        assert process.communicate("\n", timeout=60) == ("done\n", "")


def test_removes_the_dead_and_keeps_the_living(box):
    with living(box):
        needed = files_of(box)
        box.run(HOSTILE_HOST, "compile", 10, env=EVERYTHING)
        everything = files_of(box)
        listed = clean(box, "--dry-run").stdout.splitlines()
        assert len(listed) == 5 and files_of(box) == everything
        result = clean(box, "-v")
        assert result.stdout.splitlines() == listed and "removed 5 files" in result.stderr
        assert files_of(box) == needed and len(needed) == 3
    clean(box)
    assert files_of(box) == set()


def test_sees_into_another_pid_namespace(box):
    with living(box, "unshare", "--user", "--map-current-user", "--pid", "--fork", "--mount-proc"):
        needed = files_of(box)
        assert "perf-1.map" in needed and "removed 0 files" in clean(box).stderr
    clean(box)
    assert not box.logs()


def test_keeps_what_a_fork_child_inherits(box):
    gate = box.directory / "gate"
    os.mkfifo(gate)
    command = box.command(HOSTILE_HOST, "daemon", gate, env={"JITAGENT_OUTPUT": "none"})
    command.remove("--die-with-parent")
    with start(*command) as process:
        assert process.wait(60) == STATUS
        with gate.open("r+b", buffering=0):
            assert process.stdout.readline() == "waiting\n"
            assert "removed 0 files" in clean(box).stderr and len(box.logs()) == 2


def test_reused_pid_does_not_keep_a_log(tmp_path):
    (tmp_path / f"jit-{os.getpid()}-1-0.log").touch()
    run(JITAGENT, "clean", env={"JITAGENT_DIR": tmp_path})
    assert os.listdir(tmp_path) == []


def test_touches_nothing_else(box):
    box.run(HOSTILE_HOST, "compile", 10, env=EVERYTHING)
    (image,) = box.agent_directory.glob("image-*")
    precious = box.directory / "precious"
    precious.mkdir()
    dead = 2**31 - 2
    others = [precious / "jit.s", image / "notes", box.tmp / f"perf-{dead}.map"]
    others += [box.agent_directory / name for name in ("notes", "jit-1-2.log", f"jit-{dead}.dump~")]
    for path in others:
        path.touch()
    (box.agent_directory / f"image-{dead}-1-0").symlink_to(precious)
    (box.agent_directory / f"jit-{dead}-1-0.log").symlink_to(precious / "jit.s")
    os.mkfifo(box.agent_directory / f"jit-{dead}-2-0.log")
    assert "removed 5 files" in clean(box).stderr
    assert all(path.exists() for path in others)


def test_refuses_a_link_in_place_of_the_default_directory(box):
    box.run(HOSTILE_HOST, "compile", 1, env={"JITAGENT_DIR": box.directory / "logs"})
    assert "removed 0 files" in clean(box).stderr
    box.agent_directory.symlink_to(box.directory / "logs")
    assert "cannot read /tmp/jitagent-" in clean(box, status=1).stderr
    assert logs_in(box.directory / "logs")


def test_refuses_a_trace_and_a_wrong_name(trace_copy):
    for path in trace_copy.path, trace_copy.path / "logs":
        assert "belongs to a trace" in run(JITAGENT, "clean", path, status=1).stderr
    assert logs_in(trace_copy.path / "logs")
    assert "No such file" in run(JITAGENT, "clean", trace_copy.path / "typo", status=1).stderr
