"""Several recorders on one process, which come and go in any order."""

import shutil
import signal
import time

import pytest

from tests.code_log import logs_in
from tests.e2e.test_attach import attach, serving, traces_of_agent
from tests.e2e import test_jvm
from tests.e2e.test_segments import recording
from tests.support import AGENT, JITAGENT, ROOT, Trace, run, start, wait_until


def groups_on(directory):
    return logs_in(directory)[-1].groups


def kill_a_recorder(path, pid, *options):
    with start(JITAGENT, "record", "-o", path, "-p", pid, *options) as recorder:
        assert "recording process" in recorder.stderr.readline()
        recorder.kill()


def test_the_second_outlives_the_first_and_its_trace(net10, workloads, tmp_path):
    def methods():
        return len(logs_in(tmp_path / "second/logs")[-1].loads)

    with serving(net10, workloads) as server:
        first = recording(tmp_path / "first", server.pid, "--events", "gc")
        first.__enter__()
        with recording(tmp_path / "second", server.pid, "--events", "exceptions") as second:
            both = groups_on(tmp_path / "second/logs")
            first.__exit__(None, None, None)
            shutil.rmtree(tmp_path / "first")
            assert 0 < groups_on(tmp_path / "second/logs") != both
            wanted = methods() + 20
            wait_until(lambda: methods() > wanted)
        assert traces_of_agent(server.pid) == [] and not (tmp_path / "first").exists()
    assert "warning:" not in second.errors
    assert second.stacks("--thread", "passing").ending_in("Passing(int)")
    assert second.stacks().whole().through("Shop.Server.Work()")
    assert second.figure(r"([\d.]+)% of managed frames") >= 99


def test_the_slower_of_two_has_its_own_log_of_a_later_runtime(net10, workloads, tmp_path):
    def methods(name):
        return sum(len(log.loads) for log in logs_in(tmp_path / name / "logs"))

    with start("sh", "-c", 'read line; "$@"; exit', "sh", *net10.command(workloads, "serve")) as sh:
        with start(JITAGENT, "record", "-o", tmp_path / "slow", "-p", sh.pid) as slow:
            try:
                assert "recording process" in slow.stderr.readline()
                slow.send_signal(signal.SIGSTOP)
                with recording(tmp_path / "fast", sh.pid):
                    print(file=sh.stdin, flush=True)
                    assert sh.stdout.readline() == "ready\n"
                    wait_until(lambda: methods("fast"))
                    slow.send_signal(signal.SIGCONT)
                    wait_until(lambda: methods("slow"))
                shutil.rmtree(tmp_path / "fast")
                alone = time.monotonic()
                time.sleep(0.5)
            finally:
                slow.send_signal(signal.SIGCONT)
                slow.terminate()
            assert slow.wait(60) == 0
        assert sh.communicate("\n", timeout=60) == ("done\n", "")
    script = Trace(tmp_path / "slow").report("--format", "perf-script", "--thread", "worker").stdout
    samples = [sample for sample in script.split("\n\n") if sample.startswith("worker")]
    late = [sample for sample in samples if float(sample.split()[3].rstrip(":")) > alone]
    assert sum("Shop.Server.Work()" in sample for sample in late) > 0.95 * len(late)


@pytest.mark.parametrize("has_company", [False, True])
def test_a_killed_recorder_is_noticed(net10, workloads, tmp_path, has_company):
    with serving(net10, workloads) as server:
        if has_company:
            with recording(tmp_path / "other", server.pid):
                kill_a_recorder(tmp_path / "killed", server.pid, "--events", "all")
                wait_until(lambda: "/killed/" not in " ".join(traces_of_agent(server.pid)))
                assert traces_of_agent(server.pid) and groups_on(tmp_path / "other/logs") == 0
        else:
            kill_a_recorder(tmp_path / "killed", server.pid, "--events", "all")
        wait_until(lambda: not traces_of_agent(server.pid))


def test_events_of_a_preloaded_agent_go_off_with_a_killed_recorder(net10, workloads, tmp_path):
    settings = {"LD_PRELOAD": AGENT, "JITAGENT_DIR": tmp_path / "logs", "JITAGENT_OUTPUT": "none"}
    with serving(net10, workloads, env=settings) as server:
        kill_a_recorder(tmp_path / "killed", server.pid, "--events", "all")
        wait_until(lambda: groups_on(tmp_path / "logs") == 0)
        assert traces_of_agent(server.pid)


@pytest.mark.extended
def test_a_jvm_with_a_second_recorder_and_a_killed_one(tmp_path):
    java = test_jvm.get_java(17)
    run("javac", "-d", tmp_path, ROOT / "tests/programs/Shares.java")
    with test_jvm.serving(java, tmp_path) as server:
        with recording(tmp_path / "first", server.pid):
            test_jvm.check_attached(attach(server, tmp_path / "second", 0.7))
        kill_a_recorder(tmp_path / "killed", server.pid)
        wait_until(lambda: not traces_of_agent(server.pid))
        test_jvm.check_attached(attach(server, tmp_path / "last", 0.7))
