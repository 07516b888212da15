"""`jitagent record` as a command: how it starts, stops and treats what is already there."""

import os
import pty
import re
import resource
import shutil
import signal
import time
from pathlib import Path

import pytest

from tests.code_log import logs_in
from tests.e2e.conftest import require
from tests.support import AGENT_HOST, JITAGENT, NATIVE, Trace, environment, run, start


def paranoia():
    return int(Path("/proc/sys/kernel/perf_event_paranoid").read_text())


def test_command_keeps_its_streams_and_status(record):
    script = "cat; echo oops >&2; ls /proc/self/fd; exit 7"
    result = record(["sh", "-c", script], "-q", input="hello\n", status=7).result
    assert (result.stdout, result.stderr) == ("hello\n0\n1\n2\n3\n", "oops\n")


def test_command_keeps_its_signals_and_limits(record):
    command = ["sh", "-c", "grep -E 'Sig(Blk|Ign)' /proc/self/status; ulimit -n"]
    assert record(command).result.stdout == run(*command).stdout


def test_command_built_with_address_sanitizer(record, tmp_path):
    source = tmp_path / "seven.c"
    source.write_text("int main(void) { return 7; }")
    run("gcc", "-fsanitize=address", source, "-o", tmp_path / "seven")
    settings = {"ASAN_OPTIONS": "detect_leaks=0"}
    assert record([tmp_path / "seven"], "-q", env=settings, status=7).result.stderr == ""
    options = record(["printenv", "ASAN_OPTIONS"], env=settings).result.stdout
    assert options == "verify_asan_link_order=0:detect_leaks=0\n"


def test_command_killed_by_a_signal(record):
    assert record(["sh", "-c", "kill -KILL $$"], status=137).report().stdout


def test_summary(mono, workloads, record):
    trace = record(mono.command(workloads, "split", 0.5))
    summary = trace.result.stderr
    assert re.search(r"Samples: +\d{3,} of cpu-clock at 999 Hz in [\d.]+ s, 0 lost", summary)
    assert re.search(r"Named: +[\d.]+% of samples", summary) and "% whole" in summary
    assert re.search(r"Method\n.*Shop\.Split\.Six\(int\)", summary)
    assert f"Next: jitagent report {trace.path}" in summary and trace.result.stdout == ""
    (log,) = logs_in(trace.path / "logs")
    assert not Path(f"/tmp/perf-{log.header.pid}.map").exists()


# A thread's own clock counts its time exactly. That of a shared CPU hits it by chance, so its
# bounds are four standard deviations from 200.
@pytest.mark.parametrize("clock, least, most", [(["-e", "cpu-clock"], 190, 250), ([], 143, 257)])
def test_frequency(record, clock, least, most):
    trace = record([NATIVE, "spin", 1], "-F", 200, *clock)
    periods = run("perf", "script", "-G", "-F", "period", "-i", trace.path / "perf.data").stdout
    assert periods.split() == ["5000000"] * trace.stacks().total()
    # What a hypervisor takes away is sampled too, but is not the program's CPU time.
    assert least <= trace.stacks().total() <= most


def test_kernel_frames(record):
    require(os.geteuid() == 0 or paranoia() < 2, "the right to sample the kernel")
    stacks = record([NATIVE, "syscalls"]).stacks().through("vfs_read_[k]")
    order = re.compile(r";main;make_system_calls;[^;]*read(;[^;]*_\[k\])+$")
    assert stacks.share(lambda stack: order.search(";".join(stack))) >= 0.99


@pytest.mark.parametrize("form", ["pprof", "perf-script"])
def test_frames_of_a_kernel_module_stay_the_kernels_in_an_export(record, tmp_path, form):
    require(os.geteuid() == 0 or paranoia() < 2, "the right to sample the kernel")
    trace = record([NATIVE, "syscalls", 0.1])
    symbols = trace.path / "kallsyms"
    symbols.write_text(symbols.read_text().replace("[kernel]", "[ext4]"))
    trace.merge_anew()
    assert " in ext4" in trace.report("-f", "top").stdout
    trace.report("-f", form, "-o", tmp_path / "export")
    assert Trace(tmp_path / "export").stacks().through("vfs_read_[k]")


@pytest.mark.parametrize("locked_memory", [8 << 20, 0])
def test_without_root(unprivileged, mono, workloads, locked_memory):
    require(paranoia() <= 2, "a kernel.perf_event_paranoid of at most 2")
    directory, as_user = unprivileged
    program = shutil.copy(workloads, directory)
    limit = ["prlimit", f"--memlock={min(locked_memory, resource.getrlimit(8)[1] % 2**63)}"]
    recorder = [directory / "bin/jitagent", "record", "--"]
    run(*limit, *recorder, *mono.command(program, "sort"), **as_user)
    stacks = Trace(directory / "jitagent.trace").stacks()
    assert stacks.share(lambda stack: "Shop.Program.Main(string[])" in stack, least=300) > 0.9


def test_duration_ends_the_command(record):
    began = time.monotonic()
    trace = record([NATIVE, "spin", 60], "-d", 0.5)
    assert time.monotonic() - began < 30
    assert 100 < trace.stacks().through("spin").total() < 600


@pytest.mark.parametrize("ending, options", [("", []), ("wait", ["-d", 1])])
def test_children_left_running_are_named(record, ending, options):
    script = f"sleep 0; for i in 1 2; do sleep 60 >/dev/null 2>&1 & echo $!; done; {ending}"
    result = record(["sh", "-c", script], "-q", *options).result
    pids = result.stdout.split()
    states = [Path(f"/proc/{pid}/stat").read_text().split()[2] for pid in pids]
    for pid in pids:
        os.kill(int(pid), signal.SIGKILL)
    (warning,) = result.stderr.splitlines()
    assert "2 processes that the command started are still running" in warning
    assert sorted(re.findall(r"sleep \(pid (\d+)\)", warning)) == sorted(pids)
    assert "Z" not in states


def test_children_that_end_with_the_command_are_not_named(record):
    script = "sleep 60 & trap 'kill $!' TERM; wait"
    assert record(["sh", "-c", script], "-q", "-d", 0.5).result.stderr == ""


def wait_for_samples(trace):
    deadline = time.monotonic() + 60
    samples = trace / "perf.data"
    while not (samples.exists() and samples.stat().st_size > 2000):
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_signal_to_the_recorder(tmp_path, number):
    with start(JITAGENT, "record", "-o", tmp_path / "t", "--", NATIVE, "spin", 60) as recorder:
        wait_for_samples(tmp_path / "t")
        recorder.send_signal(number)
        summary = recorder.communicate(timeout=30)[1]
    assert recorder.returncode in (128 + number, 128 + signal.SIGTERM)
    assert "warning:" not in summary and Trace(tmp_path / "t").stacks().through("spin").total() > 50


def test_control_c_on_a_terminal(tmp_path):
    pid, terminal = pty.fork()
    if pid == 0:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        arguments = [JITAGENT, "record", "-o", tmp_path / "t", "--", NATIVE, "spin", "60"]
        os.execve(JITAGENT, arguments, environment())
    wait_for_samples(tmp_path / "t")
    os.write(terminal, b"\x03")
    assert os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]) == 130
    assert b"Samples:" in os.read(terminal, 65536)
    os.close(terminal)
    assert (tmp_path / "t/profile").exists()


def test_lost_samples_are_counted(tmp_path):
    script = f"echo started; {NATIVE} spin 1; echo done; read line"
    options = ["-o", tmp_path / "t", "--buffer-size", 0.25]
    with start(JITAGENT, "record", *options, "--", "sh", "-c", script) as recorder:
        assert recorder.stdout.readline() == "started\n"
        recorder.send_signal(signal.SIGSTOP)
        assert recorder.stdout.readline() == "done\n"
        recorder.send_signal(signal.SIGCONT)
        summary = recorder.communicate("\n")[1]
    kept, lost = map(int, re.search(r"Samples: +(\d+) .* (\d+) lost", summary).groups())
    assert lost > 300 and kept + lost == pytest.approx(1000, rel=0.2)


def test_killed_recorder_leaves_a_trace(tmp_path):
    command = [AGENT_HOST, "run", *["loop"] * 10]
    with start(JITAGENT, "record", "-o", tmp_path / "t", "--", *command) as recorder:
        wait_for_samples(tmp_path / "t")
        recorder.kill()
        assert re.fullmatch("(jitagent: sampling with .*\n)?", recorder.communicate()[1])
    assert Trace(tmp_path / "t").stacks().ending_in("loop").total() > 50


@pytest.mark.parametrize(
    "command, cause", [("no-such-program", "command not found"), ("/etc/passwd", "denied")]
)
def test_command_that_cannot_run_changes_nothing(record, tmp_path, command, cause):
    assert cause in record([command], status=1).result.stderr
    assert list(tmp_path.iterdir()) == []
    record(["echo", "older"])
    record(["echo", "newer"])
    record([command], status=1)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["trace", "trace.old"]
    assert "echo newer" in Trace(tmp_path / "trace").report().stdout
    assert "echo older" in Trace(tmp_path / "trace.old").report().stdout


def test_previous_trace_is_kept(record, tmp_path):
    for word in ("one", "two", "three"):
        trace = record(["echo", word])
    assert "echo three" in trace.report().stdout
    assert "echo two" in Trace(tmp_path / "trace.old").report().stdout


def test_a_trace_that_is_being_recorded_is_not_replaced(tmp_path):
    with start(JITAGENT, "record", "--", "sh", "-c", "echo first; read x", cwd=tmp_path) as first:
        assert first.stdout.readline() == "first\n"
        second = run(JITAGENT, "record", "--", "echo", "second", cwd=tmp_path, status=1)
        assert "another jitagent is writing" in second.stderr and second.stdout == ""
        assert "echo first" in first.communicate("\n", timeout=60)[1]
    assert os.listdir(tmp_path) == ["jitagent.trace"]


@pytest.mark.parametrize("victim", ["trace", "trace/notes", "trace.old/notes"])
def test_what_is_not_a_trace_is_never_overwritten(record, tmp_path, victim):
    if victim.startswith("trace.old"):
        record(["true"])
    (tmp_path / victim).parent.mkdir(exist_ok=True)
    (tmp_path / victim).write_text("precious")
    result = record(["echo", "ran"], status=1).result
    assert "is not a trace" in result.stderr and result.stdout == ""
    assert (tmp_path / victim).read_text() == "precious"


def test_empty_directory_may_be_used(tmp_path):
    run(JITAGENT, "record", "-o", tmp_path, "true")
    assert Trace(tmp_path).report().stdout


def test_users_log_directory_is_honoured(record, tmp_path):
    trace = record([AGENT_HOST, "run", "loop"], env={"JITAGENT_DIR": tmp_path / "mine"})
    assert len(logs_in(tmp_path / "mine")) == len(logs_in(trace.path / "logs")) == 1
    assert trace.stacks().ending_in("loop").whole().total() > 50


@pytest.mark.parametrize(
    "blocker", ["DOTNET_EnableDiagnostics", "DOTNET_EnableDiagnostics_Profiler"]
)
def test_blocked_plugin_is_explained(coreclr, workloads, record, blocker):
    trace = record(["env", f"{blocker}=0", *coreclr.command(workloads, "split", 0.6)])
    assert re.search(rf"\.NET ran in .* never came up .*{blocker}=0", trace.result.stderr)
    assert trace.stacks().share(lambda stack: stack[-1] == "[unknown]") > 0.5


def test_dropped_preload_is_explained(mono, workloads, record):
    trace = record(["env", "-i", *mono.command(workloads, "split", 0.1)])
    assert re.search(r"never came up .* LD_PRELOAD", trace.result.stderr)


def test_no_agent_is_not_taken_for_a_dropped_preload(mono, workloads, record):
    errors = record(mono.command(workloads, "split", 0.1), "--no-agent").result.stderr
    assert re.search(r"never came up .* --no-agent", errors) and "LD_PRELOAD" not in errors


def test_runtime_that_is_still_starting_needs_no_explanation(record, tmp_path):
    slow_starter = shutil.copy(NATIVE, tmp_path / "mono")
    assert record([slow_starter, "spin", 60], "-q", "-d", 0.3).result.stderr == ""


def test_dropped_preload_is_explained_when_time_is_up(mono, workloads, record):
    trace = record(["env", "-i", *mono.command(workloads, "split", 60)], "-d", 1.5)
    assert re.search(r"never came up .* LD_PRELOAD", trace.result.stderr)


def test_runtime_that_compiles_nothing_needs_no_explanation(mono, record):
    assert "warning:" not in record(["mono", "--version"]).result.stderr


@pytest.mark.parametrize(
    "arguments, message",
    [
        ([], "too few arguments"),
        (["-F", "fast", "true"], "-F takes a number"),
        (["-d", "-1", "true"], "-d takes a number"),
        (["--stack-size", "999999", "true"], "65536"),
        (["--frequenzy", "9", "true"], "did you mean --frequency"),
        (["-o"], "needs a value"),
    ],
)
def test_wrong_usage(tmp_path, arguments, message):
    assert message in run(JITAGENT, "record", *arguments, status=2, cwd=tmp_path).stderr
    assert list(tmp_path.iterdir()) == []


def test_a_pid_is_a_whole_number(tmp_path):
    assert "-p" in run(JITAGENT, "record", "-p", 2**30 + 0.5, cwd=tmp_path, status=2).stderr


def test_a_perf_map_of_holes_is_not_copied(record):
    trace = record(["sh", "-c", "echo $$; truncate -s 2G /tmp/perf-$$.map"])
    os.unlink(f"/tmp/perf-{int(trace.result.stdout)}.map")
    assert "larger than 1024 MB" in trace.result.stderr and not list(trace.path.glob("logs/*"))
