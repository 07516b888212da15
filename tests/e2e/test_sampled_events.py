"""record -e, its periods and call graphs, and kernel symbols from a vmlinux."""

import os
import re
import shutil
import struct
from pathlib import Path

import pytest

from tests import support
from tests.e2e.conftest import ON_X86_64, require
from tests.scheduler import KERNEL_SOURCE, PERF_RECORD, SWITCHES, parse_script
from tests.support import JITAGENT, MERGE, Trace, run, start

GETPPID = "syscalls:sys_enter_getppid"
# Nothing is lost with these, however late the recorder gets to run.
ROOMY = ["--stack-size", 1024]


@pytest.fixture(scope="module")
def two_events(extended, tmp_path_factory):
    require(os.geteuid() == 0, "root")
    options = ["-e", "page-faults", "-e", GETPPID, "--period", 1, *ROOMY]
    path = tmp_path_factory.mktemp("events") / "trace"
    return support.record(path, [SWITCHES, "faults", 2000], *options)


def test_page_faults_are_charged_to_the_managed_method(runtime, mono, record, tmp_path):
    program = support.mcs(KERNEL_SOURCE, tmp_path / "kernel.exe")
    trace = record(runtime.command(program, "faults", 20000), "-e", "page-faults", "--period", 100)
    assert trace.stacks().ending_in("Kernel.TouchPages(int)").whole().total() == pytest.approx(
        200, abs=5
    )
    assert " of page-faults " in trace.result.stderr


def test_events_are_never_added_up(two_events):
    assert "showing page-faults" in two_events.report().stderr
    assert two_events.stacks().ending_in("touch_pages").total() == pytest.approx(2000, abs=2)
    calls = two_events.stacks("--event", GETPPID)
    assert calls.total() == calls.through("ask_for_parent").whole().total() == 200


def test_stock_perf_tells_the_events_apart(two_events):
    samples = parse_script(run("perf", "script", "-i", two_events.path / "perf.data").stdout)
    calls = [sample for sample in samples if sample.event == GETPPID]
    assert len(calls) == 200 and all("ask_for_parent" in "".join(each.frames) for each in calls)
    assert len(samples) - 200 == two_events.stacks().total()


@pytest.mark.extended
def test_fields_from_a_pipe_of_stock_perf(tmp_path):
    require(os.geteuid() == 0, "root")
    events = "sched:sched_process_exec,timer:hrtimer_start"
    piped = run(*PERF_RECORD, "-e", events, "-o", "-", "sleep", 0.01, text=False).stdout
    (tmp_path / "perf.data").write_bytes(piped)
    text = Trace(tmp_path / "perf.data").report("--format", "perf-script").stdout
    assert re.search(r"sched:sched_process_exec: filename=\S*/sleep pid=\d+", text)
    assert re.search(r"timer:hrtimer_start: .* function=hrtimer_wakeup ", text)


@pytest.mark.extended
def test_several_events_in_a_running_process(tmp_path):
    require(os.geteuid() == 0, "root")
    with start(SWITCHES, "share", 10**6) as program:
        try:
            while len(tids := set(map(int, os.listdir(f"/proc/{program.pid}/task")))) < 4:
                assert program.poll() is None
            options = ["-o", tmp_path / "trace", "-d", 1, "-p", program.pid, *ROOMY]
            run(JITAGENT, "record", "-e", "cpu-clock,sched:sched_switch", *options)
        finally:
            program.kill()
    samples = parse_script(Trace(tmp_path / "trace").report("--format", "perf-script").stdout)
    assert {s.tid for s in samples if s.event == "sched:sched_switch"} >= tids - {program.pid}
    assert {s.name for s in samples if s.event == "cpu-clock"} >= {"spinner-a", "spinner-b"}


@pytest.mark.parametrize(
    "old, new, message",
    [
        (b"\x17\x08\x44tracing", b"\x17\x08\x44trading", "missing or damaged"),
        (b'"", REC->next_comm, REC->next_pid', b'"", REC->next_comm, REC->prev_pid/0', "failed on"),
    ],
)
@pytest.mark.extended
def test_damaged_tracing_data_costs_only_the_fields(record, old, new, message):
    require(os.geteuid() == 0, "root")
    trace = record([SWITCHES, "rally", 10], "-e", "sched:sched_switch")
    before, data = trace.stacks(), (trace.path / "perf.data").read_bytes()
    assert old in data
    # The format keeps its length by losing its first letters.
    damaged = data.replace(old, new).replace(
        b'"prev_comm=', b'"prev_comm='[: 11 + len(old) - len(new)]
    )
    (trace.path / "perf.data").write_bytes(damaged)
    assert message in run(MERGE, trace.path).stderr
    assert trace.stacks() == before


@pytest.mark.parametrize(
    "options, period",
    [([], 13), (["--sample-factor", 10], 130), (["--period", 20, "--sample-factor", 2.5], 50)],
)
def test_period(record, options, period):
    trace = record([SWITCHES, "faults", 13000], "-e", "page-faults", *ROOMY, *options)
    touching = trace.stacks().ending_in("touch_pages").total()
    assert touching == pytest.approx(13000 / period, abs=os.cpu_count() + 1)
    samples = parse_script(trace.report("--format", "perf-script").stdout)
    assert {sample.period for sample in samples} == {period}


@pytest.mark.parametrize("kind", ["full", "fp", "none"])
def test_call_graph(record, kind):
    """The leaf has no frame, so frame pointers pass over its caller, unless a link register has
    it. On x86-64 libc has no frame pointers, so that chain must not pass for whole."""
    is_whole = kind == "full" or kind == "fp" and not ON_X86_64
    caller = "faults" if is_whole else "main" if kind == "fp" else "[truncated]"
    trace = record([SWITCHES, "faults", 2000], "-e", "page-faults", "--call-graph", kind)
    stacks = trace.stacks().ending_in("touch_pages")
    assert stacks.total() > 100
    assert {stack[-2] for stack in stacks} == {caller}
    assert stacks.whole().total() == (stacks.total() if is_whole else 0)
    assert "touch_pages" in run("perf", "script", "-i", trace.path / "perf.data").stdout


def test_event_that_never_comes(record):
    said = record(["true"], "-e", "emulation-faults").result.stderr
    assert "0 of emulation-faults" in said and "lower --period" in said and "-F" not in said


def test_hardware_event_or_a_clear_refusal(record):
    has_counters = "<not " not in run("perf", "stat", "-e", "cycles", "true").stderr
    trace = record([SWITCHES, "share", 20], "-e", "cycles", status=0 if has_counters else 1)
    if has_counters:
        assert trace.stacks().through("spin").total() > 0
        return
    assert "-e page-faults" in trace.result.stderr and not trace.path.exists()
    trace = record([SWITCHES, "faults", 500], "-e", "dtlb_miss,page-faults", "--skip-missing")
    assert "this machine lacks: dtlb_miss" in trace.result.stderr and trace.stacks()


def test_ordinary_user(unprivileged):
    directory, as_user = unprivileged
    command = ["--", shutil.copy(SWITCHES, directory), "faults", 2000]
    run(directory / "bin/jitagent", "record", "-e", "page-faults", *ROOMY, *command, **as_user)
    assert Trace(directory / "jitagent.trace").stacks().ending_in("touch_pages").total() > 100
    if int(Path("/proc/sys/kernel/perf_event_paranoid").read_text()) >= 2:
        # These happen only in the kernel, so the recording would be empty.
        refused = run(
            directory / "bin/jitagent", "record", "-e", "cs", *command, status=1, **as_user
        )
        assert "perf_event_paranoid=1" in refused.stderr


@pytest.mark.parametrize(
    "options, message",
    [
        (["-e", "page-fault"], "did you mean page-faults"),
        (["-F", 99, "--period", 5], "not both"),
        (["--period", 0], "--period takes a number"),
        (["--period", 2.5], "--period takes a whole number"),
        (["--sample-factor", "-1"], "--sample-factor takes a number"),
        (["--call-graph", "ful"], "did you mean full"),
        (["--sched"], "add -a"),
        (["--off-cpu", "--call-graph", "none"], "needs stacks"),
        (["--realtime", 100], "from 1 to 99"),
        (["--buffer-size", 5000], "to 1024"),
    ],
)
def test_wrong_usage(record, options, message):
    trace = record(["true"], *options, status=2)
    assert message in trace.result.stderr and not trace.path.exists()


def running_kernel_id():
    notes = Path("/sys/kernel/notes").read_bytes()
    at = notes.index(struct.pack("<III", 4, 20, 3) + b"GNU\0") + 16
    return notes[at : at + 20].hex()


def make_vmlinux(path, build_id):
    """The running kernel's do_syscall_64 under another name, linked at another address."""
    text = Path("/proc/kallsyms").read_text()
    loaded = int(re.search(r"(\w+) T _text\n", text).group(1), 16)
    function, end = re.search(r"(\w+) T do_syscall_64\n(\w+) ", text).groups()
    size = int(end, 16) - int(function, 16)
    path.with_suffix(".s").write_text(
        f".globl _text, from_vmlinux\n_text: nop\n.size _text, 1\n"
        f'.section .far, "ax"\nfrom_vmlinux: .skip {size}\n.size from_vmlinux, {size}\n'
    )
    run("as", path.with_suffix(".s"), "-o", path.with_suffix(".o"))
    base = 0xFFFFFFFF40000000
    places = [f"-Ttext={base:#x}", f"--section-start=.far={base + int(function, 16) - loaded:#x}"]
    run("ld", "-e_text", *places, f"--build-id=0x{build_id}", path.with_suffix(".o"), "-o", path)
    return path


@pytest.mark.extended
def test_vmlinux(record, tmp_path):
    require(os.geteuid() == 0, "root")
    vmlinux = make_vmlinux(tmp_path / "vmlinux", running_kernel_id())
    options = ["-e", "sched:sched_process_fork"]
    forking = ["sh", "-c", "(exit); (exit); exit"]
    plain, merged = record(forking, *options), Trace(tmp_path / "merged")
    run(MERGE, plain.path, "--vmlinux", vmlinux, "-o", merged.path)
    recorded = support.record(tmp_path / "recorded", forking, *options, "--vmlinux", vmlinux)
    recorded.merge_anew()  # the trace keeps the names
    for trace in merged, recorded:
        assert trace.stacks().through("from_vmlinux_[k]").total() == 2

    other = make_vmlinux(tmp_path / "other", "11" * 20)
    result = run(MERGE, plain.path, "--vmlinux", other, "-o", merged.path)
    assert f"is another, with the build id {running_kernel_id()}" in result.stderr
    assert merged.stacks().through("do_syscall_64_[k]").total() == 2


@pytest.mark.parametrize(
    "path, message",
    [("missing", "cannot read"), (KERNEL_SOURCE, "not a vmlinuz"), (JITAGENT, "no symbol _text")],
)
def test_file_that_is_no_vmlinux(record, small_trace, tmp_path, path, message):
    assert message in record(["true"], "--vmlinux", path, status=1).result.stderr
    merging = [MERGE, small_trace.path, "-o", tmp_path / "merged", "--vmlinux", path]
    assert message in run(*merging, status=1).stderr
