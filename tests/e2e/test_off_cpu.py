"""record --off-cpu, with and without the privilege to sample the scheduler's switches."""

import os
import shutil
import signal
import time
from pathlib import Path

import pytest

from tests import support
from tests.e2e.conftest import require
from tests.scheduler import (
    KERNEL_SOURCE,
    PERF_RECORD,
    SWITCHES,
    accounts_in,
    check_against_switches,
    parse_script,
    schedule_of,
)
from tests.support import JITAGENT, ROOT, Trace, run, start

OFF_CPU = ["--view", "off-cpu"]
# On two CPUs the threads of a rally may keep in step, and hardly ever block.
ONE_CPU = ["taskset", "-c", min(os.sched_getaffinity(0))]


@pytest.fixture(scope="module")
def programs(tmp_path_factory, mono):
    directory = tmp_path_factory.mktemp("programs")
    events = support.mcs(ROOT / "tests/programs/Events.cs", directory / "events.exe")
    return events, support.mcs(KERNEL_SOURCE, directory / "kernel.exe")


@pytest.fixture
def record_as_user(unprivileged):
    directory, as_user = unprivileged
    require(int(Path("/proc/sys/kernel/perf_event_paranoid").read_text()) == 2, "paranoia of 2")

    def record(command):
        # The user may be unable to reach the tests' own directories.
        is_ours = (".exe", ".json", "switches")
        command = [
            shutil.copy(word, directory) if str(word).endswith(is_ours) else word
            for word in command
        ]
        result = run(directory / "bin/jitagent", "record", "--off-cpu", "--", *command, **as_user)
        return Trace(directory / "jitagent.trace", result)

    return record


def check_known_waits(trace):
    """A loaded machine makes a sleep longer, and a thread late for the lock. It can also make a
    wait shorter, since a thread may be preempted between setting its timer and blocking."""
    waits = trace.stacks(*OFF_CPU)
    sleeping = waits.through("Events.SleepOneSecond()")
    assert 950_000 <= sleeping.whole().through("Events.Main").total() < 1_300_000
    assert 250_000 < waits.through("Events.WaitForLock()").total() < 800_000
    assert 450_000 <= waits.through("Events.HoldLock()").total() < 800_000
    assert trace.stacks().through("Events.SleepOneSecond()").total() < 50
    return sleeping


@pytest.mark.extended
def test_sleeping_method(runtime, programs, record):
    require(os.geteuid() == 0, "root")
    trace = record(runtime.command(programs[0], "known"), "--off-cpu")
    sleeping = check_known_waits(trace)
    assert "futex" in max(sleeping, key=sleeping.get)[-1]
    assert all(stack[-1].endswith("_[k]") for stack in sleeping)
    assert "switches were not sampled" not in trace.result.stderr
    assert "choose another" not in trace.report().stderr


def test_sleeping_method_without_privilege(runtime, programs, record_as_user):
    trace = record_as_user(runtime.command(programs[0], "known"))
    check_known_waits(trace)
    for text in trace.result.stderr, trace.report(*OFF_CPU).stderr:
        assert "have no kernel frames, and short waits" in text


def test_frame_pointer_that_nothing_saved(runtime, programs, record_as_user):
    waits = record_as_user(runtime.command(programs[1], "poll", 400)).stacks(*OFF_CPU)
    assert waits.through("Kernel.WaitInPoll").through("Kernel.Main").whole().total() >= 350_000


def test_short_waits_without_privilege_are_counted_but_not_guessed(record_as_user):
    trace = record_as_user([*ONE_CPU, SWITCHES, "rally", 500])
    waits = trace.stacks(*OFF_CPU)
    unseen = waits[("switches", "[truncated]", "[unknown]")]
    assert unseen > 0 and "not-seen" in trace.report(*OFF_CPU).stdout
    blocked = sum(row.blocked for row in schedule_of(trace).values())
    assert waits.total() == pytest.approx(blocked * 1000, abs=600)  # each wait is rounded


@pytest.mark.extended
def test_privilege_without_tracefs_gives_every_stack(unprivileged):
    require(os.geteuid() == 0, "root")
    directory, _ = unprivileged
    user = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
    capability = ["--inh-caps=+perfmon", "--ambient-caps=+perfmon"]
    options = ["--off-cpu", "--stack-size", 1024, "--", shutil.copy(SWITCHES, directory)]
    recording = [directory / "bin/jitagent", "record", *options, "rally", 100]
    run(*ONE_CPU, *user, *capability, *recording, cwd=directory)
    waits = Trace(directory / "jitagent.trace").stacks(*OFF_CPU)
    assert waits.through("bounce") and all(stack[-1].endswith("_[k]") for stack in waits)


@pytest.mark.kernel
def test_whole_machine(record):
    require(os.geteuid() == 0, "root")
    trace = record([SWITCHES, "share", 10], "-a", "--off-cpu", "--stack-size", 1024)
    tid = accounts_in(trace.result.stdout)["napper"][0]
    assert trace.stacks(*OFF_CPU, "--thread", tid).through("usleep").total() >= 75_000


@pytest.mark.extended
def test_preemption_is_not_blocking(record):
    require(os.geteuid() == 0, "root")
    trace = record([SWITCHES, "share", 40], "--off-cpu")
    accounts, rows = accounts_in(trace.result.stdout), schedule_of(trace)
    tid, running, waiting = accounts["spinner-a"]
    assert waiting > 100 and trace.stacks(*OFF_CPU, "--thread", tid).total() < 50_000
    check_against_switches(rows[tid], trace.path / "perf.data")
    # The kernel's account ends before the thread does.
    assert rows[tid].running >= 0.95 * running
    tid = accounts["napper"][0]
    naps = trace.stacks(*OFF_CPU, "--thread", tid)
    assert naps.through("usleep").total() >= 350_000
    assert naps.total() == pytest.approx(rows[tid].blocked * 1000, rel=0.001)


@pytest.mark.kernel
def test_waits_are_chosen_in_the_guest_too(record):
    """Its kernel is older, and has to be probed in another way."""
    require(os.geteuid() == 0, "root")
    trace = record([*ONE_CPU, SWITCHES, "rally", 5000], "--off-cpu")
    assert "waits by their length" in trace.result.stderr
    waits = trace.stacks(*OFF_CPU).through("bounce")
    assert waits.whole().share(lambda stack: "pipe_read" in stack[-1]) > 0.8


@pytest.mark.extended
def test_frequent_waits_are_sampled_by_their_length(tmp_path, record):
    require(os.geteuid() == 0, "root")
    program = tmp_path / "program"
    run("gcc", "-O1", "-pthread", ROOT / "tests/programs/many_waits.c", "-o", program)
    trace = record([program], "--off-cpu")
    often, seldom = map(int, trace.result.stdout.split())
    waits = trace.stacks(*OFF_CPU)
    sampled = [waits.whole().through(f"wait_{kind}").total() for kind in ("often", "seldom")]
    assert sampled[0] / sum(sampled) == pytest.approx(often / (often + seldom), abs=0.1)
    blocked = 1000 * sum(row.blocked for row in schedule_of(trace).values())
    assert waits.total() == pytest.approx(blocked, rel=0.1)
    assert waits.through("wait_for_good").total() > 0.5 * sum(sampled)
    assert all("nanosleep" in stack[-1] for stack in waits.through("wait_often")), waits
    listed = parse_script(trace.report(*OFF_CPU, "--format", "perf-script").stdout)
    assert len(listed) < 500 * 41 / 3


def test_wait_that_began_before_the_recording_and_outlasts_it(tmp_path):
    with start(SWITCHES, "input", 0) as program:
        assert program.stdout.readline() == "ready\n"
        run(JITAGENT, "record", "-o", tmp_path / "trace", "--off-cpu", "-p", program.pid, "-d", 1)
        program.communicate(timeout=60)
    waits = Trace(tmp_path / "trace").stacks(*OFF_CPU)
    assert 600_000 < waits.through("wait_for_input").whole().total() == waits.total() < 2_000_000


@pytest.mark.parametrize("ending", ["", "read line"], ids=["exits", "goes on"])
def test_lost_switches_make_no_wait(tmp_path, ending):
    """The shell blocks before the loss and is next seen after its sleep, but ran in between."""
    script = f'echo $$; read line; "$0" rally 2000; sleep 0.6; echo done; {ending}'
    options = ["-o", tmp_path / "trace", "--off-cpu", "--buffer-size", 0.125, "--stack-size", 512]
    with start(*ONE_CPU, JITAGENT, "record", *options, "sh", "-c", script, SWITCHES) as recorder:
        shell = int(recorder.stdout.readline())
        recorder.send_signal(signal.SIGSTOP)
        try:
            print(file=recorder.stdin, flush=True)
            assert recorder.stdout.readline() == "done\n"
            in_sleep = time.monotonic() - 0.3
        finally:
            recorder.send_signal(signal.SIGCONT)
        said = recorder.communicate("\n", timeout=60)[1]
    assert "context switches were lost" in said
    text = Trace(tmp_path / "trace").report(*OFF_CPU, "--format", "perf-script").stdout
    spans = [(float(w.time), w.period / 1e9) for w in parse_script(text) if w.tid == shell]
    assert not [length for start, length in spans if start < in_sleep < start + length]


@pytest.mark.extended
def test_lost_samples_cost_only_stacks(record):
    require(os.geteuid() == 0, "root")
    script = 'kill -STOP $PPID; "$0" rally 100; kill -CONT $PPID'  # of the recorder
    trace = record([*ONE_CPU, "sh", "-c", script, SWITCHES], "--off-cpu", "--buffer-size", 0.125)
    assert trace.figure(r"(\d+) lost") > 0 and "switches were lost" not in trace.result.stderr
    assert sum(row.switches for row in schedule_of(trace).values()) >= 90


@pytest.mark.parametrize("event", ["sched:sched_switch", "context-switches"])
@pytest.mark.extended
def test_recording_of_stock_perf(tmp_path, event):
    require(os.geteuid() == 0, "root")
    options = ["-e", event, "-c", 1, "--switch-events", "--call-graph", "dwarf,1024"]
    run(*PERF_RECORD, *options, "-o", tmp_path / "perf.data", SWITCHES, "share", 10)
    assert Trace(tmp_path / "perf.data").stacks(*OFF_CPU).through("usleep").total() >= 75_000


@pytest.mark.extended
def test_switches_that_show_no_return_make_no_view(record):
    """Not even if most do, as when two threads hand one CPU to each other."""
    require(os.geteuid() == 0, "root")
    command = [*ONE_CPU, "sh", "-c", '"$0" rally 100; sleep 0.01', SWITCHES]
    trace = record(command, "-e", "sched:sched_switch", "--call-graph", "none")
    assert trace.stacks().total() >= 3
    assert "that takes record --off-cpu" in trace.report(*OFF_CPU, status=1).stderr
    assert "--sched" in trace.report("--format", "sched", status=1).stderr
