"""libjitagent.so by itself, in hosts that do awkward things."""

import os
import random
import re
import signal
import struct
import time
from pathlib import Path

import pytest

from tests.code_log import logs_in
from tests.e2e.conftest import require
from tests.support import AGENT, AGENT_HOST, BUILD, run, start, take_perf_map


def host(directory, *arguments, output="perfmap", **options):
    settings = {"JITAGENT_DIR": directory, "JITAGENT_OUTPUT": output}
    result = run(AGENT_HOST, *arguments, env=settings, **options)
    return result, take_perf_map(result.stdout.split()[0])


def map_names(text):
    return [line.split(" ", 2)[2] for line in text.splitlines()]


def exports(library):
    lines = run("nm", "-D", "--defined-only", library).stdout.splitlines()
    return {line.split()[2].split("@")[0] for line in lines if line.split()[1] != "A"}


def test_exports_are_exactly_the_public_functions():
    header = "".join(map(Path.read_text, (BUILD.parent / "agent/include").glob("*.h")))
    public = set(re.findall(r"JITAGENT_API \w+ (jitagent_\w+)\(", header))
    assert exports(AGENT) == public | {"__gmon_start__"}
    assert exports(BUILD / "lib/libjitagent-coreclr.so") == {"DllGetClassObject"}
    assert exports(BUILD / "lib/libmono-profiler-jitagent.so") == {
        "mono_profiler_init_jitagent",
        "jitagent_plugin_preload",
    }


def test_needs_only_libc():
    assert re.findall(r"NEEDED.*\[(.*)\]", run("readelf", "-d", AGENT).stdout) == ["libc.so.6"]


def test_does_nothing_in_a_process_without_a_jit(tmp_path):
    settings = {"LD_PRELOAD": AGENT, "JITAGENT_DIR": tmp_path / "logs", "LD_BIND_NOW": 1}
    script = "echo $$ /proc/$$/task/* /proc/$$/fd/*; /bin/true"
    result = run("bash", "-c", script, env=settings)
    pid, *entries = result.stdout.split()
    bare = run("bash", "-c", script).stdout.split()
    assert len(entries) == len(bare) - 1
    assert (result.stderr, list(tmp_path.iterdir()), take_perf_map(pid)) == ("", [], None)


def test_preload_adds_its_entry_once_and_keeps_the_users():
    theirs = "/opt/other.so={11111111-1111-1111-1111-111111111111}"
    settings = {"LD_PRELOAD": AGENT, "CORECLR_NOTIFICATION_PROFILERS": theirs}
    value = run("bash", "-c", "sh -c 'printenv CORECLR_NOTIFICATION_PROFILERS'", env=settings)
    first, second, end = value.stdout.strip().split(";")
    assert (first, end) == (theirs, "") and "libjitagent-coreclr.so={" in second


def test_threads_lose_nothing(tmp_path):
    result, perf_map = host(tmp_path, "threads")
    (log,) = logs_in(tmp_path)
    expected = sorted(f"method{number}" for number in range(64 * 200))
    assert sorted(log.names) == sorted(map_names(perf_map)) == expected
    assert [record.time for record in log.records] == sorted(record.time for record in log.records)
    assert result.stderr == ""


def test_a_pause_of_the_whole_process_is_not_taken_for_a_stuck_thread(tmp_path):
    settings = {"JITAGENT_DIR": tmp_path, "JITAGENT_OUTPUT": "none"}
    with start(AGENT_HOST, "threads", "stop", env=settings) as paused:
        os.waitpid(paused.pid, os.WUNTRACED)
        time.sleep(2.1)
        paused.send_signal(signal.SIGCONT)
        assert paused.communicate(timeout=60)[1] == ""
    assert len(logs_in(tmp_path)[0].names) == 64 * 200


@pytest.mark.parametrize("how", ["libc", "raw"])
def test_fork_child_has_its_own_log_and_inherits(tmp_path, how):
    _, parent_map = host(tmp_path, "fork", how)
    parent, child = logs_in(tmp_path)
    assert parent.names == map_names(parent_map) == ["before0", "after2"]
    assert child.names == ["child1"]
    assert child.header.parent_pid == parent.header.pid
    assert child.header.parent_committed == parent.loads[1].offset
    assert map_names(take_perf_map(child.header.pid)) == ["before0", "child1"]


def test_fork_while_other_threads_compile(tmp_path):
    result, _ = host(tmp_path, "fork-busy", output="none")
    _, *children = logs_in(tmp_path)
    assert [log.names for log in children] == [[f"child{number}"] for number in range(40)]
    assert result.stderr == ""


def test_exec_starts_another_log_and_a_fresh_map(tmp_path):
    _, perf_map = host(tmp_path, "exec")
    found = [(log.header.exec_count, log.names) for log in logs_in(tmp_path)]
    assert found == [(0, ["old image0"]), (1, ["method0"])]
    assert map_names(perf_map) == ["method0"]


@pytest.mark.parametrize("seed", range(5))
def test_sigkill_loses_no_committed_record(tmp_path, seed):
    counter = tmp_path / "counter"
    counter.write_bytes(bytes(8))
    settings = {"JITAGENT_DIR": tmp_path, "JITAGENT_OUTPUT": "none"}
    with start(AGENT_HOST, "killed", counter, env=settings) as process:
        while counter.read_bytes() == bytes(8):
            assert process.poll() is None
        time.sleep(random.Random(seed).uniform(0, 0.02))
        process.kill()
    (returned,) = struct.unpack("<q", counter.read_bytes())
    (log,) = logs_in(tmp_path)
    assert len(log.names) - returned in (0, 1)
    assert log.names == [f"method{number}" for number in range(len(log.names))]


def test_reused_descriptors_stay_the_hosts(tmp_path):
    _, perf_map = host(tmp_path, "descriptors", tmp_path / "own")
    parent, child = logs_in(tmp_path)
    take_perf_map(child.header.pid)
    assert len(parent.names) == len(map_names(perf_map)) == 3000
    assert (tmp_path / "own").read_bytes() == b""


@pytest.fixture
def waiting_host(tmp_path):
    """A host that logs a method for each of two lines, and the path of its perf map."""
    with start(AGENT_HOST, "told", env={"JITAGENT_DIR": tmp_path}) as process:
        path = Path(f"/tmp/perf-{process.stdout.readline().strip()}.map")
        path.unlink(missing_ok=True)
        yield process, path
        process.kill()
        path.unlink(missing_ok=True)


def finish(process):
    errors = process.communicate("\n\n")[1]
    assert process.returncode == 0
    return errors


def load_first(process):
    process.stdin.write("\n")
    process.stdin.flush()
    assert process.stdout.readline() == "loaded\n"


def test_map_line_is_visible_at_once(waiting_host):
    process, path = waiting_host
    load_first(process)
    assert re.fullmatch(r"[0-9a-f]+ 40 method0\n", path.read_text())


@pytest.mark.parametrize("trap", ["symlink", "dangling", "hardlink", "fifo", "foreign"])
def test_map_follows_nothing_in_tmp(waiting_host, tmp_path, trap):
    process, path = waiting_host
    victim = tmp_path / "victim"
    victim.write_text("precious")
    os.utime(victim, (0, 0))
    if trap == "foreign":
        require(os.geteuid() == 0, "the right to give a file away")
        victim = victim.rename(path)
        os.chown(path, 65534, 65534)
    elif trap == "fifo":
        os.mkfifo(path)
    elif trap == "hardlink":
        os.link(victim, path)
    else:
        path.symlink_to(victim if trap == "symlink" else tmp_path / "absent")
    assert finish(process).splitlines() == [
        f"jitagent: cannot write {path}: it is a link or another user's file"
    ]
    assert victim.read_text() == "precious" and not (tmp_path / "absent").exists()
    assert logs_in(tmp_path)[0].names == ["method0", "method1"]


def test_map_of_a_dead_process_is_replaced(waiting_host):
    process, path = waiting_host
    path.write_text("1000 10 stale\n")
    os.utime(path, (0, 0))
    assert finish(process) == ""
    assert map_names(path.read_text()) == ["method0", "method1"]


@pytest.mark.parametrize("when", ["before", "after"])
def test_map_that_the_runtime_writes_is_left_alone(waiting_host, when):
    process, path = waiting_host
    if when == "after":
        load_first(process)
    path.write_text("1000 10 the runtime's own\n")
    assert finish(process) == ""
    assert path.read_text() == "1000 10 the runtime's own\n"


def test_default_directory_is_private_and_never_a_link(unprivileged):
    directory, as_user = unprivileged
    require("user" in as_user, "the right to act as a user with no directory yet")
    as_user["user"] = 60000 + os.getpid() % 5000
    default = Path(f"/tmp/jitagent-{as_user['user']}")
    command = [directory / "tests/agent_host", "load", 1]
    default.symlink_to(directory)
    try:
        result = run(*command, env={"JITAGENT_OUTPUT": "none"}, **as_user)
    finally:
        default.unlink()
    assert "only this user can write" in result.stderr and not logs_in(directory)
    run(*command, env={"JITAGENT_OUTPUT": "none"}, **as_user)
    mode = default.stat().st_mode & 0o777
    (log,) = logs_in(default)
    log.path.unlink()
    default.rmdir()
    assert mode == 0o700


def test_unwritable_directory_is_one_line():
    result, perf_map = host("/proc/no/such/place", "load", 500)
    (line,) = result.stderr.splitlines()
    assert "/proc/no/such/place" in line and "JITAGENT_DIR" in line
    assert len(map_names(perf_map)) == 500


@pytest.mark.parametrize("output, has_map", [("prefmap", True), ("none,prefmap", False)])
def test_misspelt_output_is_one_line(tmp_path, output, has_map):
    result, perf_map = host(tmp_path, "load", 5, output=output)
    (line,) = result.stderr.splitlines()
    assert "'prefmap'" in line and "perfmap" in line
    assert (perf_map is not None) == has_map and len(logs_in(tmp_path)[0].names) == 5


@pytest.mark.parametrize("output", ["perfmap,", " PerfMap ", "none, perfmap", "perfmap\r", ""])
def test_output_as_people_type_it(tmp_path, output):
    result, perf_map = host(tmp_path / "made/on/demand", "load", 1, output=output)
    assert (result.stderr, map_names(perf_map)) == ("", ["method0"])


def test_odd_arguments(tmp_path):
    result, perf_map = host(tmp_path, "odd")
    (log,) = logs_in(tmp_path)
    unreadable, two_lines, long, older = log.loads
    assert (unreadable.code, len(two_lines.code), len(long.name)) == (b"", 64, 16384)
    assert (older.name, older.tier, log.header.dropped) == ("older header", "", 3)
    assert map_names(perf_map)[:2] == ["unreadable", "two?lines"]
    assert len(result.stderr.splitlines()) == 1


def test_file_size_limit_drops_and_counts(tmp_path):
    result, _ = host(tmp_path, "size-limit", 5000, output="none")
    (log,) = logs_in(tmp_path)
    assert log.names and len(log.names) + log.header.dropped == 5000
    assert len(result.stderr.splitlines()) == 1 and "File too large" in result.stderr


def test_warning_into_a_closed_pipe_raises_no_signal():
    with start(AGENT_HOST, "closed-pipe") as process:
        process.stderr.close()
        process.stdin.write("\n")
        process.stdin.close()
        assert process.wait() == 0
