"""The default clock: on each CPU with privileges, and else on each thread, if need be in bursts."""

import contextlib
import os
import resource
import shutil
import signal
import time
from pathlib import Path

import pytest

from tests import support
from tests.support import BUILD, JITAGENT, NATIVE, Trace, run, start

PROGRAM = BUILD / "tests/busy_later"
WITHOUT_BPF = {"LD_PRELOAD": BUILD / "tests/pretend_kernel.so", "PRETEND": "no-bpf"}


@pytest.fixture(scope="module")
def on_each_cpu(tmp_path_factory):
    if os.geteuid() != 0:
        pytest.skip("only root samples on each CPU")
    said = support.record(tmp_path_factory.mktemp("choice") / "t", ["true"]).result.stderr
    assert "sampling with a clock on each CPU, filtered in the kernel\n" in said


@contextlib.contextmanager
def recorded(scenario, trace, env=None, options=()):
    with start(PROGRAM, scenario) as program:
        assert program.stdout.readline() == "ready\n"
        arguments = ["-o", trace, "-p", program.pid, *options]
        with start(JITAGENT, "record", *arguments, env=env) as recorder:
            try:
                assert "recording process" in recorder.stderr.readline()
                yield program, recorder
            finally:
                program.stdin.close()
            assert recorder.wait(60) == 0, recorder.stderr.read()


def work_on(program, cpu):
    print(cpu, file=program.stdin, flush=True)
    assert program.stdout.readline() == "ready\n"


def events_of(process):
    descriptors = Path(f"/proc/{process.pid}/fd").iterdir()
    count = 0
    for descriptor in descriptors:
        with contextlib.suppress(FileNotFoundError):  # a file that it has just read and closed
            count += "perf_event" in os.readlink(descriptor)
    return count


def wait_for_more_events(recorder, before):
    deadline = time.monotonic() + 30
    while events_of(recorder) <= before:
        assert time.monotonic() < deadline, "the new CPU got no events"
        time.sleep(0.02)


def cpus_in(trace):
    return run("perf", "script", "-GFcpu", "-i", trace / "perf.data").stdout.split()


def test_nothing_of_other_processes_is_stored(on_each_cpu, tmp_path):
    stranger = shutil.copy(NATIVE, tmp_path / "stranger")
    with recorded("move", tmp_path / "t") as (program, _):
        with start(stranger, "spin", 0.2):
            work_on(program, min(os.sched_getaffinity(0)))
    options = ["-GFpid", "--show-mmap-events", "--show-task-events"]
    records = run("perf", "script", *options, "-i", tmp_path / "t/perf.data").stdout
    assert "busy_later" in records and "stranger" not in records
    assert {int(line.split()[0]) for line in records.splitlines()} - {0} == {program.pid}


@pytest.mark.parametrize("env", [None, WITHOUT_BPF], ids=["as it chooses", "without eBPF"])
def test_a_child_is_recorded_after_its_parent_has_ended(tmp_path, env):
    with recorded("child", tmp_path / "t", env) as (program, _):
        print(file=program.stdin, flush=True)
    stacks = Trace(tmp_path / "t").stacks()
    assert stacks.share(lambda stack: {"main", "calm"} <= set(stack), least=100) > 0.8


def test_the_recorder_gives_way_and_the_command_keeps_its_policy(on_each_cpu, record):
    """It stops giving way in a crowd, where it takes a higher priority instead."""
    script = "cut -d' ' -f19,41 /proc/$PPID/stat /proc/$$/stat"
    recorder, command = record(["sh", "-c", script]).result.stdout.splitlines()
    nice = os.getpriority(os.PRIO_PROCESS, 0)
    assert command == f"{nice} {os.SCHED_OTHER}"
    assert recorder in ([command] if nice else [f"0 {os.SCHED_BATCH}", f"-20 {os.SCHED_OTHER}"])


def test_short_copies_cut_no_stack(on_each_cpu, tmp_path):
    """The program has no frame pointers to go on with."""
    trace = support.record(tmp_path / "t", [PROGRAM, "depths"])
    stacks = trace.stacks().ending_in("calm")
    assert stacks.share(lambda stack: "go_deep" in stack or "all_depths" in stack) == 1
    depths = {stack.count("descend") for stack in stacks}
    assert min(depths) < 4 and max(depths) > 50
    assert "weighed" not in trace.report().stdout


def test_shallow_stacks_take_little_of_a_ring(on_each_cpu, tmp_path):
    """The ring holds 15 whole copies, and nobody reads it while the program works."""
    with recorded("move", tmp_path / "t", options=("--buffer-size", 1)) as (program, recorder):
        recorder.send_signal(signal.SIGSTOP)
        try:
            work_on(program, min(os.sched_getaffinity(0)))
        finally:
            recorder.send_signal(signal.SIGCONT)
    assert Trace(tmp_path / "t").stacks().ending_in("calm").total() > 30


def test_a_program_that_begins_to_switch_is_sampled_in_bursts(unprivileged):
    directory, as_user = unprivileged
    command = ["record", "-o", "t", "--sampler", "perf", "--", shutil.copy(PROGRAM, directory)]
    said = run(directory / "bin/jitagent", *command, "switches", **as_user).stderr
    assert "each thread" in said and "sampled in bursts" in said
    trace = Trace(directory / "t")
    stacks = trace.stacks()
    assert trace.figure(r"Samples: +(\d+)") < 0.7 * stacks.total()
    assert 2.5 < stacks.ending_in("hectic").total() / stacks.ending_in("calm").total() < 6.5


def check_cycles(unprivileged, env):
    directory, as_user = unprivileged
    command = ["record", "-o", "t", "--sampler", "perf", "--", shutil.copy(PROGRAM, directory)]
    result = run(directory / "bin/jitagent", *command, "steady", env=env, **as_user)
    assert "sampling with each thread's cycles" in result.stderr
    trace = Trace(directory / "t")
    assert "of cpu-clock" in trace.report().stdout
    assert trace.stacks().ending_in("calm").total() == pytest.approx(1500, rel=0.15)


def test_cycles_are_weighed_by_the_speed_of_the_program(unprivileged):
    """It runs at two thirds of the speed that the recorder finds for itself."""
    pretender = shutil.copy(WITHOUT_BPF["LD_PRELOAD"], unprivileged[0])
    check_cycles(unprivileged, {"LD_PRELOAD": pretender, "PRETEND": "cycles"})


def test_real_cycles_stand_in_for_the_clock(unprivileged, tmp_path):
    probe = run("perf", "record", "-e", "cycles:u", "-o", tmp_path / "p", "true", check=False)
    if probe.returncode or "cycles" not in run("perf", "evlist", "-i", tmp_path / "p").stdout:
        pytest.skip("this machine has no hardware counters that can sample")
    if len(list(Path("/sys/bus/event_source/devices").glob("*/cpus"))) > 1:
        pytest.skip("this machine has no hardware counters that all of its cores share")
    check_cycles(unprivileged, None)


@pytest.mark.parametrize("threads", [300, pytest.param(2000, marks=pytest.mark.extended)])
def test_many_threads_on_many_cpus_need_few_descriptors(unprivileged, threads):
    """Only root may lock as much here as everybody may on 256 real CPUs."""
    directory, as_user = unprivileged
    if threads > 300 and os.geteuid() != 0:
        pytest.skip("only root may lock the buffers of so many threads")
    as_user = as_user if threads == 300 else {"cwd": directory}
    threads //= resource.getpagesize() // 4096  # each locks two pages or more
    (directory / "online").write_text("0-255\n")
    libraries = [
        shutil.copy(BUILD / f"tests/pretend_{n}.so", directory) for n in ("cpus", "kernel")
    ]
    env = {"LD_PRELOAD": " ".join(libraries), "ONLINE_CPUS": "online", "PRETEND": "no-bpf"}
    command = ["prlimit", "--nofile=4096", directory / "bin/jitagent", "record", "-p"]
    copy = shutil.copy(PROGRAM, directory)
    with start(copy, "threads", env={"THREADS": threads}, **as_user) as program:
        assert program.stdout.readline() == "ready\n"
        with start(*command, program.pid, env=env, **as_user) as recorder:
            assert "a buffer for each thread" in recorder.stderr.readline()
            work_on(program, min(os.sched_getaffinity(0)))
            program.stdin.close()
            assert "not sampled" not in recorder.stderr.read()
    stacks = Trace(directory / "jitagent.trace").stacks()
    assert stacks.ending_in("calm").whole().total() > 10
    assert stacks.through("work_in_newcomers").ending_in("hectic").total() > 10
    assert stacks.ending_in("hectic").total() > 10 + stacks.through("work_in_newcomers").total()


@pytest.mark.extended
def test_copies_are_lean_only_while_there_is_a_crowd(unprivileged):
    directory, as_user = unprivileged
    command = ["record", "-o", "t", "--sampler", "perf", "--", shutil.copy(PROGRAM, directory)]
    said = run(directory / "bin/jitagent", *command, "crowd", **as_user).stderr
    assert "very many threads were new or runnable" in said
    stacks = Trace(directory / "t").stacks()
    crowd, deep = stacks.ending_in("hectic"), stacks.ending_in("calm")
    assert crowd.whole().total() == crowd.total() > 100
    assert deep.whole().total() == deep.total() > 10


@pytest.mark.skipif(not {0, 1} <= os.sched_getaffinity(0), reason="it needs CPUs 0 and 1")
@pytest.mark.parametrize("words", ["", "no-bpf"], ids=["as it chooses", "without eBPF"])
def test_a_cpu_that_comes_later_is_sampled(tmp_path, words):
    online = tmp_path / "online"
    online.write_text("0\n")
    preloaded = f"{BUILD}/tests/pretend_cpus.so {WITHOUT_BPF['LD_PRELOAD']}"
    env = {"LD_PRELOAD": preloaded, "ONLINE_CPUS": online, "PRETEND": words}
    with recorded("move", tmp_path / "t", env) as (program, recorder):
        before = events_of(recorder)
        (tmp_path / "new").write_text("0-1\n")
        (tmp_path / "new").rename(online)
        wait_for_more_events(recorder, before)
        work_on(program, 1)
    assert cpus_in(tmp_path / "t").count("[001]") > 20
    assert Trace(tmp_path / "t").stacks().ending_in("calm").total() > 20


@pytest.mark.kernel
def test_a_cpu_that_goes_offline_and_returns_is_sampled(tmp_path):
    switch = Path("/sys/devices/system/cpu/cpu1/online")
    try:
        with recorded("move", tmp_path / "t") as (program, recorder):
            before = events_of(recorder)
            switch.write_text("0")
            time.sleep(2)
            switch.write_text("1")
            wait_for_more_events(recorder, before)
            work_on(program, 1)
    finally:
        switch.write_text("1")
    assert cpus_in(tmp_path / "t").count("[001]") > 20
