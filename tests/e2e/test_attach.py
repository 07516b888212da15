"""`jitagent record -p`, on processes that the tests start."""

import contextlib
import os
import shutil
import signal
import subprocess
import tempfile
import time
from pathlib import Path

import pytest

from tests.code_log import logs_in
from tests.e2e.conftest import require
from tests.support import AGENT, JITAGENT, NATIVE, Trace, run, start, take_perf_map


@contextlib.contextmanager
def serving(runtime, program, **options):
    """The program has to come through unharmed."""
    with start(*runtime.command(program, "serve"), **options) as server:
        try:
            assert server.stdout.readline() == "ready\n"
            yield server
            assert server.communicate("\n", timeout=60) == ("done\n", "") and server.returncode == 0
        finally:
            server.kill()


def attach(server, path, seconds=1):
    return Trace(path, run(JITAGENT, "record", "-o", path, "-p", server.pid, "-d", seconds))


def check_named_and_whole(trace):
    worker = trace.stacks("--thread", "worker")
    assert worker.ending_in("Early(") and worker.ending_in("Shop.Names.Lines(int)")
    assert worker.through("Stacks.Compare").through("Shop.Stacks.Sort(int)")
    assert worker.share(lambda s: s[1] != "[truncated]" and "Shop.Server.Work()" in s) >= 0.97
    assert trace.stacks("--thread", "passing").ending_in("Passing(int)")
    assert trace.figure(r"([\d.]+)% of managed frames") >= 99
    assert "warning:" not in trace.result.stderr


def traces_of_agent(pid):
    descriptors = []
    for path in Path(f"/proc/{pid}/fd").iterdir():
        with contextlib.suppress(FileNotFoundError):
            descriptors.append(os.readlink(path))
    lines = descriptors + Path(f"/proc/{pid}/maps").read_text().splitlines()
    return [line for line in lines if line.endswith(".log")]


def test_attach_again_and_idle_in_between(coreclr, workloads, tmp_path):
    with serving(coreclr, workloads) as server:
        for name in ("first", "second"):
            trace = attach(server, tmp_path / name)
            check_named_and_whole(trace)
            assert traces_of_agent(server.pid) == [] and len(logs_in(trace.path / "logs")) == 1


def test_ready_to_run_code_is_named(coreclr, workloads, tmp_path):
    """Without tiering, precompiled code is never replaced."""
    with serving(coreclr, workloads, env={"DOTNET_TieredCompilation": 0}) as server:
        frames = attach(server, tmp_path / "t").stacks("--tiers").frames()
    assert any(name.startswith("System.") and "[ReadyToRun]" in name for name in frames)


def test_more_attaches_than_the_runtime_has_slots(coreclr, workloads, tmp_path):
    with serving(coreclr, workloads) as server:
        for _ in range(20):
            assert "warning:" not in attach(server, tmp_path / "trace", 0.01).result.stderr
        check_named_and_whole(attach(server, tmp_path / "trace"))


def test_killed_recorder_harms_nothing(coreclr, workloads, tmp_path):
    with serving(coreclr, workloads) as server:
        with start(JITAGENT, "record", "-o", tmp_path / "killed", "-p", server.pid) as recorder:
            assert "recording process" in recorder.stderr.readline()
            recorder.kill()
        check_named_and_whole(attach(server, tmp_path / "trace"))
        assert traces_of_agent(server.pid) == []


def test_a_second_recorder_takes_nothing_from_the_first(net10, workloads, tmp_path):
    with serving(net10, workloads) as server:
        with start(JITAGENT, "record", "-o", tmp_path / "first", "-p", server.pid) as recorder:
            try:
                assert "recording process" in recorder.stderr.readline()
                log = set(traces_of_agent(server.pid)[:1])
                second = attach(server, tmp_path / "second", 0.5)
                assert log and log <= set(traces_of_agent(server.pid))
                time.sleep(0.5)
            finally:
                recorder.terminate()
            first = subprocess.CompletedProcess([], 0, *recorder.communicate(timeout=60))
        assert traces_of_agent(server.pid) == []
    check_named_and_whole(Trace(tmp_path / "first", first))
    assert "warning:" not in second.result.stderr
    assert second.stacks().whole().through("Shop.Server.Work()")


def test_the_id_of_a_thread_stands_for_its_process(net10, workloads, tmp_path):
    with serving(net10, workloads) as server:
        thread = os.listdir(f"/proc/{server.pid}/task")[1]  # one of the runtime's own
        result = run(JITAGENT, "record", "-o", tmp_path / "t", "-p", thread, "-d", 0.5)
    assert f"all of process {server.pid}" in result.stderr
    assert Trace(tmp_path / "t").stacks().whole().through("Shop.Server.Work()")


def test_a_stopped_process_is_not_waited_for(net10, workloads, tmp_path):
    with serving(net10, workloads) as server:
        server.send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, server.pid, os.WSTOPPED)
        errors = attach(server, tmp_path / "t", 0.01).result.stderr
        server.send_signal(signal.SIGCONT)
    assert "it is stopped" in errors


def test_preloaded_agent_is_picked_up(runtime, workloads, tmp_path):
    settings = {"LD_PRELOAD": AGENT, "JITAGENT_DIR": tmp_path / "logs", "JITAGENT_OUTPUT": "none"}
    with serving(runtime, workloads, env=settings) as server:
        check_named_and_whole(attach(server, tmp_path / "trace"))
        assert traces_of_agent(server.pid) and len(logs_in(tmp_path / "logs")) == 1


def test_root_attaches_to_another_user(unprivileged, mono, workloads):
    directory, as_user = unprivileged
    require("user" in as_user, "root")
    settings = {"LD_PRELOAD": directory / "lib/libjitagent.so", "JITAGENT_OUTPUT": "none"}
    settings["JITAGENT_DIR"] = directory / "logs"
    with serving(mono, shutil.copy(workloads, directory), env=settings, **as_user) as server:
        check_named_and_whole(attach(server, directory / "trace"))


def test_mono_without_the_agent(mono, workloads, tmp_path):
    with serving(mono, workloads) as server:
        assert (
            f"start it as 'LD_PRELOAD={AGENT} " in attach(server, tmp_path / "t", 0.2).result.stderr
        )
    with serving(mono, workloads, env={"MONO_ENV_OPTIONS": "--jitmap"}) as server:
        trace = attach(server, tmp_path / "t")
    take_perf_map(server.pid)
    assert trace.stacks().ending_in("Shop.Names:Lines")


def test_events_cannot_be_turned_on_in_mono(mono, workloads, tmp_path):
    with serving(mono, workloads) as server:
        options = ["-o", tmp_path / "t", "-p", server.pid, "-d", 0.1, "--events", "gc"]
        assert "start it with JITAGENT_EVENTS=gc" in run(JITAGENT, "record", *options).stderr


def test_socket_whose_name_was_cut(coreclr, workloads, tmp_path):
    with tempfile.TemporaryDirectory(prefix="x" * 70, dir="/tmp") as directory:
        with serving(coreclr, workloads, env={"TMPDIR": directory}) as server:
            assert "warning:" not in attach(server, tmp_path / "t", 0.01).result.stderr


def test_socket_that_is_turned_off(coreclr, workloads, tmp_path):
    with serving(coreclr, workloads, env={"DOTNET_EnableDiagnostics": 0}) as server:
        assert "DOTNET_EnableDiagnostics=0" in attach(server, tmp_path / "t", 0.1).result.stderr


@pytest.mark.parametrize("ending", ["exit", "interrupt"])
def test_ends_with_the_process_or_on_a_signal(tmp_path, ending):
    with start(NATIVE, "family", 1.5 if ending == "exit" else 60, process_group=0) as program:
        with start(JITAGENT, "record", "-o", tmp_path / "t", "-p", program.pid) as recorder:
            assert "recording process" in recorder.stderr.readline()
            if ending == "interrupt":
                with pytest.raises(Exception, match="timed out"):
                    recorder.wait(0.5)
                recorder.send_signal(signal.SIGINT)
            assert recorder.wait(60) == 0
        assert (program.poll() is None) == (ending == "interrupt")
        with contextlib.suppress(ProcessLookupError):
            os.killpg(program.pid, signal.SIGKILL)
    stacks = Trace(tmp_path / "t").stacks().through("in_thread")
    assert stacks.share(lambda stack: stack[1] != "[truncated]") >= 0.99 and stacks.total() < 1600


def test_no_such_process(tmp_path):
    result = run(JITAGENT, "record", "-p", 2**31 - 2, cwd=tmp_path, status=1)
    assert "no process" in result.stderr and list(tmp_path.iterdir()) == []
    assert "not both" in run(JITAGENT, "record", "-p", 2**31 - 2, "true", status=2).stderr


def test_a_process_that_has_ended(tmp_path):
    with start("true") as zombie:
        os.waitid(os.P_PID, zombie.pid, os.WEXITED | os.WNOWAIT)
        for sampler in ("perf", "timer"):
            command = [JITAGENT, "record", "--sampler", sampler, "-p", zombie.pid]
            errors = run(*command, cwd=tmp_path, status=1).stderr
            assert errors == f"jitagent: error: process {zombie.pid} has ended\n"


def wait_for_log(pid):
    """Until it has one, and then for some samples."""
    deadline = time.monotonic() + 60
    while not traces_of_agent(pid):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    time.sleep(0.7)


def attach_at_once(command, path, *options):
    """As `server & jitagent record -p $!` does, before the runtime is ready for it."""
    with start(*command) as server:
        try:
            with start(JITAGENT, "record", "-o", path, "-p", server.pid, *options) as recorder:
                try:
                    assert "recording process" in recorder.stderr.readline()
                    assert server.stdout.readline() == "ready\n"
                    wait_for_log(server.pid)
                finally:
                    recorder.terminate()
                assert "warning:" not in recorder.stderr.read() and recorder.wait(60) == 0
            assert server.communicate("\n", timeout=60)[0] == "done\n" and server.returncode == 0
        finally:
            server.kill()
    return Trace(path).stacks().whole()


@pytest.mark.parametrize("sampler", ["perf", "timer"])
def test_a_process_that_was_only_just_started(coreclr, workloads, tmp_path, sampler):
    command = coreclr.command(workloads, "serve")
    stacks = attach_at_once(command, tmp_path / "t", "--sampler", sampler)
    assert stacks.through("Shop.Server.Work()")


@pytest.mark.parametrize("kind", ["bare .NET", "Mono with a directory of its own"])
def test_a_runtime_that_starts_meanwhile_is_named(net10, mono, workloads, tmp_path, kind):
    command = net10.command(workloads, "serve")
    if kind != "bare .NET":
        plugin = ["mono", "--profile=jitagent:dir=relative,output=none"]
        command = ["env", f"LD_LIBRARY_PATH={AGENT.parent}", *plugin, workloads, "serve"]
    with start("sh", "-c", 'read line; "$@"; exit', "sh", *command, cwd=tmp_path) as shell:
        with start(JITAGENT, "record", "-o", tmp_path / "t", "-p", shell.pid) as recorder:
            assert "recording process" in recorder.stderr.readline()
            print(file=shell.stdin, flush=True)
            assert shell.stdout.readline() == "ready\n"
            (child,) = Path(f"/proc/{shell.pid}/task/{shell.pid}/children").read_text().split()
            wait_for_log(child)
            recorder.terminate()
            assert recorder.wait(60) == 0
        assert bool(traces_of_agent(child)) == (kind != "bare .NET")
        assert shell.communicate("\n", timeout=60) == ("done\n", "") and shell.returncode == 0
    assert Trace(tmp_path / "t").stacks().whole().through("Shop.Server.Work()")
