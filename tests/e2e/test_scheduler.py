"""record -a --sched, the scheduler report, and perf script text for other tools.

Nothing here attaches, and of the whole machine only our own programs' threads are judged."""

import os
import re
import signal
import time
from collections import Counter
from itertools import pairwise
from pathlib import Path

import pytest

from tests import support
from tests.scheduler import (
    PERF_RECORD,
    SWITCHES,
    accounts_in,
    changes_of_state,
    check_against_switches,
    parse_script,
    schedule_of,
)
from tests.support import JITAGENT, MERGE, Trace, run, start

RATE = Path("/proc/sys/kernel/perf_event_max_sample_rate")


def start_recorder(path, *options, prefix=()):
    """Returns once it is recording, with what it has said so far."""
    recorder = start(*prefix, JITAGENT, "record", "-o", path, "-a", "-d", 60, *options)
    said = ""
    while "recording" not in said:
        line = recorder.stderr.readline()
        assert line, said
        said += line
    return recorder, said


def stop_recorder(recorder):
    recorder.send_signal(signal.SIGINT)
    said = recorder.communicate(timeout=200)[1]
    assert recorder.returncode == 0, said
    return said


def ring_megabytes(pid):
    spans = re.findall(r"(\w+)-(\w+) .*\[perf_event\]", Path(f"/proc/{pid}/maps").read_text())
    return max((int(end, 16) - int(begin, 16)) >> 20 for begin, end in spans)


@pytest.fixture(scope="module")
def shared_cpu(kernel, tmp_path_factory):
    trace = Trace(tmp_path_factory.mktemp("sched") / "trace")
    options = ["--sched", "--stack-size", 1024, "-e", "syscalls:sys_enter_getppid"]
    recorder, said = start_recorder(trace.path, *options)
    with recorder:
        try:
            trace.ring = ring_megabytes(recorder.pid)
            trace.policy = os.sched_getscheduler(recorder.pid)
            trace.accounts = accounts_in(run(SWITCHES, "share", 40).stdout)
            with start(SWITCHES, "faults", 70) as asking:
                trace.asking = asking.pid
        finally:
            trace.said = said + stop_recorder(recorder)
    return trace


def count_by_perf(samples, tid, event):
    lines = run("perf", "script", "-F", "tid,event", "-i", samples).stdout
    return len(re.findall(rf"(?m)^ *{tid} +{event}\b", lines))


def test_default_events_are_recorded_or_named(shared_cpu):
    recorded = (shared_cpu.path / "perf.data").read_bytes()[:20000].decode("latin-1")
    missing = "".join(re.findall(r"this machine lacks: (.*)", shared_cpu.said))
    kinds = """switch wakeup wakeup_new waking migrate_task move_numa stick_numa swap_numa
        pi_setprio kthread_stop kthread_stop_ret process_fork process_exec process_exit
        process_free"""
    for name in [f"sched:sched_{kind}" for kind in kinds.split()] + [
        "power:cpu_frequency",
        "power:cpu_idle",
        "cycles",
    ]:
        assert (f"{name}\0" in recorded) != bool(re.search(rf"{name}\b", missing)), name
    tid = shared_cpu.accounts["spinner-a"][0]
    spinning = shared_cpu.stacks("--thread", tid)
    assert spinning.total() == count_by_perf(shared_cpu.path / "perf.data", tid, "cpu-clock")
    assert spinning.through("spin")
    extra = shared_cpu.stacks("-p", shared_cpu.asking, "-e", "syscalls:sys_enter_getppid")
    assert extra.through("ask_for_parent").total() == 7
    assert shared_cpu.ring == 64 and shared_cpu.policy == os.SCHED_OTHER


def check_row(rows, accounts, samples, name):
    """The thread reads the kernel's account and goes on to its end, so that is a lower bound."""
    tid, running, waiting = accounts[name]
    assert rows[tid].name == name
    check_against_switches(rows[tid], samples)
    assert rows[tid].running >= 0.95 * running and rows[tid].waiting >= 0.95 * waiting


def test_report_agrees_with_the_kernels_own_account(shared_cpu):
    rows = schedule_of(shared_cpu)
    for name in ("spinner-a", "spinner-b"):
        check_row(rows, shared_cpu.accounts, shared_cpu.path / "perf.data", name)
    tid, _, _ = shared_cpu.accounts["napper"]
    check_against_switches(rows[tid], shared_cpu.path / "perf.data")
    napper = rows[shared_cpu.accounts["napper"][0]]
    assert napper.name == r"nap 1/2\x0a(x)"
    # A nap's timer is set before it blocks, and the thread may be preempted in between.
    assert napper.blocked >= 350 and napper.blocked + napper.waiting + napper.running >= 395
    assert 35 <= napper.wakeups <= 50 and 0 < napper.mean <= napper.most
    assert napper.mean * napper.wakeups / 1000 <= napper.waiting + 0.01
    assert set(schedule_of(shared_cpu, "--thread", int(napper.tid))) == {napper.tid}
    waits = shared_cpu.stacks("--view", "off-cpu", "--thread", int(napper.tid))
    assert waits.through("usleep").total() >= 350_000


def without_odd_names(text):
    """perf prints a thread's name as it is, line breaks and all."""
    return re.sub(r"comm=(?!spinner).*?(?= \w*pid=)", "comm=", text, flags=re.DOTALL)


def test_text_has_the_fields_that_stock_perf_decodes(shared_cpu):
    """traceshark reads what perf prints by default: a tid without a pid, and time never falling."""
    ours = parse_script(shared_cpu.report("--format", "perf-script").stdout)
    assert all(sample.pid is None for sample in ours)
    times = [float(sample.time) for sample in ours]
    assert times == sorted(times)

    fields = ["-F", "comm,tid,cpu,time,event,trace", "--ns", "-F", "sw:comm,tid,cpu,time,event"]
    tids = {tid for tid, _, _ in shared_cpu.accounts.values()}
    chosen = ["--tid", ",".join(map(str, tids)), "-i", shared_cpu.path / "perf.data"]
    stock = run("perf", "script", *fields, *chosen, errors="replace").stdout
    theirs = parse_script(without_odd_names(stock).replace("\n(x)", ""))
    ours, theirs = (
        Counter(
            (s.tid, s.cpu, s.time, s.event, without_odd_names(s.details))
            for s in samples
            if s.tid in tids
        )
        for samples in (ours, theirs)
    )
    assert ours == theirs and any("prev_comm=spinner-a prev_pid=" in key[-1] for key in ours)
    napping = rf"prev_pid={shared_cpu.accounts['napper'][0]} prev_prio=\d+ prev_state=S ==> next_"
    assert sum(bool(re.search(napping, key[-1])) for key in ours) >= 35


def test_file_form_for_perf_sched(shared_cpu, tmp_path):
    copy = tmp_path / "perf.data"
    run(MERGE, shared_cpu.path, "--perf-data", copy)
    tid = shared_cpu.accounts["spinner-a"][0]
    ours = schedule_of(shared_cpu)[tid]
    history = run("perf", "sched", "timehist", "-s", "-i", copy, errors="replace").stdout
    switches, running = re.search(rf"\[{tid}/\d+\] +\S+ +(\d+) +(\S+)", history).groups()
    # A thread that is ending has no number any more, so perf leaves out its last runs.
    known = count_by_perf(copy, tid, "sched:sched_switch")
    changes = [change for change in changes_of_state(ours, copy) if change[1] != "woken"]
    runs = [end - begin for (begin, state), (end, _) in pairwise(changes) if state == "running"]
    assert int(switches) == known > 0 and len(runs) == ours.switches
    assert float(running) == pytest.approx(sum(runs[:known]) * 1000, abs=0.003)
    chosen = ["--thread", tid]
    assert Trace(copy).stacks(*chosen) == shared_cpu.stacks(*chosen)


@pytest.mark.parametrize(
    "source, target, message",
    [("manifest", "copy", "no perf.data"), (".", "-", "to a file"), (".", "/dev/full", "No space")],
)
def test_file_form_that_cannot_be_made(small_trace, tmp_path, source, target, message):
    result = run(MERGE, small_trace.path / source, "--perf-data", target, status=1, cwd=tmp_path)
    assert message in result.stderr and not result.stdout and not list(tmp_path.iterdir())


def test_file_form_does_not_replace_the_recording(trace_copy):
    samples = trace_copy.path / "perf.data"
    before = samples.read_bytes()
    assert "itself" in run(MERGE, trace_copy.path, "--perf-data", samples, status=1).stderr
    assert samples.read_bytes() == before


@pytest.mark.kernel
def test_report_of_a_recording_of_stock_perf(tmp_path):
    events = ["-e", "sched:sched_switch", "-e", "sched:sched_waking", "-m", "16M"]
    output = run(
        *PERF_RECORD, "-a", *events, "-o", tmp_path / "perf.data", SWITCHES, "share", 20
    ).stdout
    samples = tmp_path / "perf.data"
    check_row(schedule_of(Trace(samples)), accounts_in(output), samples, "spinner-b")


@pytest.mark.kernel
def test_in_a_pid_namespace(tmp_path):
    """The tracepoints' fields have other numbers for the threads than the records."""
    script = """
        "$0" record -q -a --sched --call-graph none -o trace 2> said &
        until grep -q recording said; do kill -0 $! || exit 1; sleep 0.05; done
        "$1" share 20; kill -TERM $!; wait $!"""
    inside = ["unshare", "--pid", "--fork", "--kill-child", "--mount-proc"]
    output = run(*inside, "sh", "-c", script, JITAGENT, SWITCHES, cwd=tmp_path).stdout
    rows = schedule_of(Trace(tmp_path / "trace"), "--process", "switches")
    check_row(rows, accounts_in(output), tmp_path / "trace/perf.data", "spinner-a")


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
@pytest.mark.kernel
def test_settings_last_only_for_the_recording(tmp_path, ending):
    before = RATE.read_text()
    priority = ["--realtime"] if ending == signal.SIGINT else ["--realtime", 7]
    options = ["--max-sample-rate", int(before) + 1, "--buffer-size", 3, "--call-graph", "none"]
    recorder, said = start_recorder(tmp_path / "trace", *priority, *options)
    with recorder:
        try:
            assert int(RATE.read_text()) == int(before) + 1
            assert os.sched_getscheduler(recorder.pid) & ~os.SCHED_RESET_ON_FORK == os.SCHED_FIFO
            assert os.sched_getparam(recorder.pid).sched_priority == [99, 7][len(priority) - 1]
            assert ring_megabytes(recorder.pid) == 2 and "buffers of 2 MB" in said
            recorder.send_signal(ending)
            recorder.communicate(timeout=200)
            deadline = time.monotonic() + 20
            while RATE.read_text() != before and time.monotonic() < deadline:
                time.sleep(0.01)
            assert RATE.read_text() == before
        finally:
            recorder.kill()
            RATE.write_text(before)


@pytest.mark.parametrize(
    "options, message",
    [
        (["-a", "--sched", "-d", 0.1], "root"),
        (["--realtime", "true"], "CAP_SYS_NICE"),
        (["--max-sample-rate", 1000, "true"], "run as root"),
    ],
)
@pytest.mark.kernel
def test_missing_privilege(unprivileged, options, message):
    directory, as_user = unprivileged
    result = run(directory / "bin/jitagent", "record", *options, status=1, **as_user)
    assert message in result.stderr and not (directory / "jitagent.trace").exists()


def read_as_perfview(text):
    """By the rules of its LinuxPerfScriptEventParser: (name, pid, tid, [(module, symbol)])."""
    for block in text.split("\n\n")[:-1]:
        head, *lines = block.split("\n")
        name, pid, tid, rest = re.fullmatch(r"(.*?)(?:^|\s+)(\d+)/(\d+)(.*)", head).groups()
        assert re.match(r" +\[\d+\] +\d+\.\d+: +\d+ [^:]+:", rest), head
        frames = []
        for line in lines:
            symbol, module = re.fullmatch(r"\t *[0-9a-f]+ (.*) \(([^(]+)\)", line).groups()
            if module.endswith(".map"):
                module, symbol = re.fullmatch(r"\[(\S+)\] (.+)", symbol).groups()
            frames.append((module, symbol))
        yield name, int(pid), int(tid), frames


def test_perfview_is_not_misled_by_a_threads_name(shared_cpu):
    tid = shared_cpu.accounts["napper"][0]
    text = shared_cpu.report("--format", "perfview", "--thread", tid).stdout
    assert {sample[2] for sample in read_as_perfview(text)} == {tid}
    assert text.count(" sched:sched_switch: prev_comm=") >= 35


def test_perfview_finds_assembly_method_and_tier(runtime, workloads, record):
    trace = record(runtime.command(workloads, "split", 0.3))
    samples = list(read_as_perfview(trace.report("--format", "perfview").stdout))
    assert len(samples) == trace.stacks().total()
    mains = {frame for *_, frames in samples for frame in frames if "::Main(" in frame[1]}
    assert {module for module, _ in mains} == {"shop"}
    tier = "" if runtime.is_mono else r"\[(QuickJitted|Optimized\w*|InstrumentedTier)\]"
    assert all(re.fullmatch(rf"[\w.]+::Main\(string\[\]\){tier}", name) for _, name in mains), mains


def test_text_reads_back_as_the_same_stacks(mcs_trace, tmp_path):
    mcs_trace.report("--format", "perf-script", "-o", tmp_path / "script.txt")
    before, after = mcs_trace.stacks(), Trace(tmp_path / "script.txt").stacks()
    assert support.Stacks({stack[1:]: 1 for stack in after}).keys() == {s[1:] for s in before}
    assert after.total() == before.total()
