"""The timer sampler: without perf_event, on the runtimes, and in programs that it could harm."""

import contextlib
import os
import re
import shutil
import signal
import time
from pathlib import Path

import pytest

from tests.e2e.conftest import require
from tests.e2e.test_attach import check_named_and_whole, serving
from tests.support import BUILD, CORECLR_PLUGIN, JITAGENT, NATIVE, Runtime, Trace, mcs, run, start

HOST = BUILD / "tests/timer_host"
REFUSING = BUILD / "tests/without_perf_event"
TIMER = ("--sampler", "timer")
COARSE_CLOCK = 6  # its resolution is the kernel's tick


def is_whole(stack):
    return stack[1] != "[truncated]"


def has_timer(pid):
    return "signal/tid" in Path(f"/proc/{pid}/timers").read_text()


def has_ring(pid):
    return "/SYSV" in Path(f"/proc/{pid}/maps").read_text()


@pytest.fixture(scope="module")
def libraries(tmp_path_factory):
    """Alike but for the name of the function that does their work."""
    paths = []
    for name in ("first", "other"):
        paths.append(tmp_path_factory.mktemp("library") / f"{name}.so")
        source = f"""__attribute__((noinline)) void in_{name}(void) {{
                       for (volatile int i = 0; i < 100000; i++); }}
                     void work(void) {{ in_{name}(); }}"""
        run("cc", "-O1", "-shared", "-fPIC", "-xc", "-", "-o", paths[-1], input=source)
    return paths


@pytest.fixture
def locked_down(unprivileged):
    """Runs jitagent as an ordinary user to whom perf_event is refused."""
    directory, as_user = unprivileged
    refusing = shutil.copy(REFUSING, directory)

    def run_there(*arguments, filter_options=(), **options):
        command = [refusing, *filter_options, directory / "bin/jitagent", *arguments]
        return run(*command, **as_user, **options)

    return directory, run_there


def check_seconds(weighed, spun, slack=0.02):
    """No more is weighed than was used, but for `slack` around the loop. What a thread uses after
    the last tick that it meets is not seen, and on a busy machine that can be many ticks."""
    assert 0.8 * spun <= weighed <= spun + slack


@pytest.mark.parametrize("filter_options", [[], ["--kill"]])
def test_auto_falls_back_and_says_so(locked_down, filter_options):
    directory, jitagent = locked_down
    result = jitagent("record", "--", "tests/native", "family", 0.3, filter_options=filter_options)
    assert "perf_event is refused" in result.stderr and "timer sampler" in result.stderr
    assert "warning:" not in result.stderr
    stacks = Trace(directory / "jitagent.trace").stacks()
    assert stacks.share(is_whole) >= 0.98
    check_seconds(stacks.through("in_thread").total() / 999, 0.3)
    check_seconds(stacks.through("in_child").total() / 999, 0.3)


def test_auto_prefers_perf_event(record):
    summary = record([NATIVE, "spin", 0.05]).result.stderr
    assert "cpu-clock" in summary and "refused" not in summary


@pytest.mark.parametrize("option", [["--no-agent"], ["--off-cpu"], ["-e", "page-faults"]])
def test_options_that_need_perf_event(locked_down, option):
    directory, jitagent = locked_down
    command = ["--", "touch", "ran"]
    error = jitagent("record", *option, *command, status=1).stderr
    assert f"{option[0]} needs perf_event, which is refused here" in error
    error = jitagent("record", *TIMER, *option, *command, status=2).stderr
    assert f"{option[0]} needs perf_event" in error
    assert not (directory / "ran").exists() and not (directory / "jitagent.trace").exists()


def test_sampler_is_chosen_by_name(locked_down):
    _, jitagent = locked_down
    assert "refused" in jitagent("record", "--sampler", "perf", "--", "true", status=1).stderr
    assert "auto, perf or timer" in jitagent("record", "--sampler", "x", "true", status=2).stderr


def test_runtimes_without_perf_event(locked_down, runtime, workloads):
    directory, jitagent = locked_down
    command = runtime.command(shutil.copy(workloads, directory), "threads", 1)
    command = [shutil.copy(word, directory) if ".json" in str(word) else word for word in command]
    assert "warning:" not in jitagent("record", "--", *command).stderr
    trace = Trace(directory / "jitagent.trace")
    for thread, method in (("first", "Shop.Split.Run("), ("second", "Shop.Stacks.Leaves(")):
        stacks = trace.stacks("--thread", thread)
        assert stacks.share(is_whole) >= 0.95
        assert stacks.share(lambda stack: any(method in frame for frame in stack)) >= 0.8
    assert trace.figure(r"([\d.]+)% of managed frames") >= 99
    assert not any(frame.endswith("_[k]") for frame in trace.stacks().frames())


def test_stacks_are_those_of_the_perf_sampler(record, runtime, workloads):
    def hottest(*options):
        stacks = record(runtime.command(workloads, "recurse600", 0.4), *options).stacks()
        return stacks.through("Recurse").most_common(1)[0][0]

    ours = hottest(*TIMER)
    assert ours == hottest("--sampler", "perf") and len(ours) > 600


def test_runtimes_still_handle_faults(record, runtime, workloads):
    """CoreCLR's alternate stack has no room for a second signal."""
    trace = record(runtime.command(workloads, "faults", 1.5), *TIMER)
    assert trace.stacks().share(lambda stack: "Shop.Faults.Catcher()" in stack) >= 0.3
    assert "warning:" not in trace.result.stderr


@pytest.mark.parametrize("frequency", [50, 5000])
def test_samples_weigh_their_overruns(record, frequency):
    """No kernel ticks as fast as the second, so that one must be reported as lower."""
    trace = record([NATIVE, "spin", 0.6], *TIMER, "-F", frequency)
    weighed = trace.stacks().total() / frequency
    check_seconds(weighed, 0.6, slack=0.02 + 1 / frequency)
    taken = trace.figure(r"Samples: +(\d+)")
    assert trace.figure(r"cpu-timer at (\d+) Hz") == pytest.approx(taken / weighed, abs=1)
    assert frequency < 100 or f"at {frequency} Hz)" in trace.result.stderr


def test_threads_shorter_than_a_tick_get_their_share(record):
    """How many of them meet a tick depends on the load, but each that does stands for one."""
    trace = record([HOST, "short-threads"], *TIMER, "-F", 10000)
    assert trace.stacks().through("in_short_thread")
    sampled = trace.stacks().where(lambda stack: stack[-1] != "[unsampled]")
    each = sampled.total() / trace.figure(r"Samples: +(\d+)") / 10000
    assert each == pytest.approx(time.clock_getres(COARSE_CLOCK), rel=0.25)


def test_stock_perf_reads_the_trace(record):
    trace = record([NATIVE, "family", 0.2], *TIMER)
    result = run("perf", "script", "-F", "period,ip,sym", "-i", trace.path / "perf.data")
    periods = map(int, re.findall(r"^ *(\d+) *$", result.stdout, re.MULTILINE))
    assert sum(periods) == trace.stacks().total() * (10**9 // 999) > 0
    assert "in_thread" in result.stdout and "in_child" in result.stdout


@pytest.mark.parametrize(
    "program, frame, milliseconds",
    [
        ("own-signals", "own_signals", 250),
        ("raw-reset", "raw_reset", 100),
        ("blocked-signals", "in_thread", 200),
        ("sleeps", "sleeps", 300),
        ("small-stack", "fill_stack", 300),
        ("small-signal-stack", "small_signal_stack", 200),
        ("given-stacks", "fill_stack", 300),
        ("forgotten-signal-stack", "forgotten_signal_stack", 100),
        ("open-handler", "open_handler", 200),
        ("secret", "in_thread", 200),
        ("cancellation", "in_thread", 200),
    ],
)
def test_program_is_unharmed_and_sampled(record, program, frame, milliseconds):
    run(HOST, program)
    trace = record([HOST, program], *TIMER)
    assert trace.stacks().whole().through(frame).total() >= 0.7 * milliseconds
    assert "warning:" not in trace.result.stderr


@pytest.mark.parametrize(
    "program, frame", [("coroutines", "in_coroutine"), ("moving-handler", "away_from_signal_stack")]
)
def test_stacks_that_the_program_switches_to_are_unharmed(record, program, frame):
    run(HOST, program)
    assert record([HOST, program], *TIMER).stacks().share(lambda stack: frame in stack) >= 0.8


def segments_made_by(pid):
    rows = Path("/proc/sysvipc/shm").read_text().splitlines()
    return [row for row in rows if row.split()[4] == str(pid)]


@pytest.mark.parametrize("is_killed", [False, True])
def test_no_shared_memory_is_left(tmp_path, is_killed):
    with recording(tmp_path / "t", HOST, "obey") as (recorder, line):
        recorder.send_signal(signal.SIGSTOP)
        assert tell(recorder, 50) == line and segments_made_by(int(line))
        recorder.send_signal(signal.SIGKILL if is_killed else signal.SIGCONT)
        if is_killed:
            recorder.wait()
        assert recorder.communicate(timeout=60)[0] == "done\n"
    assert not segments_made_by(int(line))


def test_alternate_stack_is_read_to_its_end(record):
    trace = record([HOST, "signal-stack"], *TIMER)
    assert trace.stacks().share(lambda stack: "in_handler" in stack) >= 0.9
    assert "signal-stack:" in trace.result.stderr


def test_threads_forks_and_execs_are_followed(record):
    trace = record(["sh", "-c", f"{HOST} children; exit 5"], *TIMER, status=5)
    stacks = trace.stacks().whole().where(lambda stack: stack[0] == "timer_host")
    for frame in ("in_thread", "fork_and_spin", "in_standard_thread", "children", "sleeps"):
        assert stacks.where(lambda stack: frame in stack).total() >= 140, frame
    assert trace.stacks("--thread", "renamed").share(lambda s: "in_standard_thread" in s) >= 0.9
    assert not any("run_standard_thread" in frame for frame in stacks.frames())


def test_timers_do_not_outlive_exec_and_the_gap_is_told(record):
    trace = record(["env", "-i", NATIVE, "spin", 0.5], *TIMER)
    assert re.search(r"saw 0\.\d s of 0\.[56] s of CPU time.*LD_PRELOAD", trace.result.stderr)


def test_windows_stand_alone(tmp_path):
    options = ["-o", tmp_path / "t", "--every", 0.5, "--keep", 1000, *TIMER]
    assert "warning:" not in run(JITAGENT, "record", *options, "--", NATIVE, "spin", 1).stderr
    windows = [Trace(path.parent).stacks() for path in tmp_path.glob("t/*/perf.data")]
    assert len(windows) >= 2
    spun = sum(each.whole().through("spin").total() for each in windows) / 999
    assert 0.85 <= spun <= 1.02


def test_static_program_is_explained(record, tmp_path):
    run("cc", "-static", "-xc", "-", "-o", tmp_path / "static", input="int main() { return 4; }")
    assert "never loaded" in record([tmp_path / "static"], *TIMER, status=4).result.stderr


def test_other_pid_namespace_is_explained(record):
    unshare = ["unshare", "--user", "--map-root-user", "--pid", "--fork"]
    require(run(*unshare, "true", status=None).returncode == 0, "user namespaces")
    trace = record([*unshare, NATIVE, "spin", 0.05], *TIMER)
    assert "another PID namespace" in trace.result.stderr and not trace.stacks().through("spin")


def test_libraries_that_share_an_address(record, libraries):
    stacks = record([HOST, "swap-libraries", *libraries], *TIMER).stacks()
    for user, own, wrong in (("use_first", "first", "other"), ("use_second", "other", "first")):
        assert stacks.through(user).share(lambda stack: stack[-1] == f"in_{own}") >= 0.7
        assert not stacks.through(user).through(f"in_{wrong}")
    assert stacks.share(is_whole) >= 0.9


def test_killed_program_keeps_its_names(record, libraries):
    trace = record([HOST, "killed", libraries[0]], *TIMER, status=128 + signal.SIGKILL)
    assert trace.stacks().whole().ending_in("in_first").total() >= 350


@contextlib.contextmanager
def recording(path, *command):
    """On few CPUs, for which the ring has its smallest size."""
    few = ["taskset", "-c", ",".join(map(str, sorted(os.sched_getaffinity(0))[:4]))]
    with start(*few, JITAGENT, "record", "-o", path, *TIMER, "--", *command) as recorder:
        try:
            yield recorder, recorder.stdout.readline()
        finally:
            recorder.kill()


def tell(recorder, line):
    recorder.stdin.write(f"{line}\n")
    recorder.stdin.flush()
    return recorder.stdout.readline()


def test_process_that_ends_unseen_leaves_its_mappings(tmp_path, libraries):
    command = ["sh", "-c", '"$@" && echo ended', "sh", HOST, "many-mappings", *libraries]
    with recording(tmp_path / "t", *command) as (recorder, _):
        recorder.send_signal(signal.SIGSTOP)
        assert tell(recorder, "") == "ended\n"
        recorder.send_signal(signal.SIGCONT)
        assert recorder.wait(60) == 0
    assert Trace(tmp_path / "t").stacks().whole().ending_in("in_other").total() >= 200


def time_to_fill_ring():
    """In milliseconds of one thread, with a margin."""
    slots = 512
    return int(1300 * slots * time.clock_getres(COARSE_CLOCK))


def test_full_ring_is_counted_as_lost_samples(tmp_path):
    with recording(tmp_path / "t", HOST, "obey") as (recorder, line):
        recorder.send_signal(signal.SIGSTOP)
        # A thread that shares its CPU is found running by fewer of the kernel's ticks.
        assert tell(recorder, 2 * time_to_fill_ring()) == line
        recorder.send_signal(signal.SIGCONT)
        assert recorder.communicate(timeout=60)[0] == "done\n"
    trace = Trace(tmp_path / "t")
    assert trace.figure(r"(\d+) lost") > 0 and trace.stacks().share(is_whole) >= 0.98


def test_killed_recorder_leaves_the_program_alone(tmp_path):
    with recording(tmp_path / "t", HOST, "obey") as (recorder, line):
        pid = int(line)
        assert has_timer(pid)
        recorder.kill()
        recorder.wait()
        for _ in range(20):
            assert not has_timer(pid) or tell(recorder, time_to_fill_ring() // 4) == line
        assert not has_timer(pid)
        recorder.stdin.close()
        assert recorder.stdout.read() == "done\n"


def attach(server, path, seconds=1, **options):
    command = [JITAGENT, "record", "-o", path, "-p", server.pid, "-d", seconds]
    return Trace(path, run(REFUSING, *command, **options))


@contextlib.contextmanager
def attached(server, path):
    with start(JITAGENT, "record", *TIMER, "-o", path, "-p", server.pid) as recorder:
        try:
            assert "recording process" in recorder.stderr.readline()
            yield recorder
        finally:
            recorder.kill()


def test_attach_to_dotnet_again_and_again(coreclr, workloads, tmp_path):
    with serving(coreclr, workloads) as server:
        for _ in range(3):
            attach(server, tmp_path / "trace", 0.01)
        with attached(server, tmp_path / "killed"):
            assert has_timer(server.pid) and has_ring(server.pid)
        trace = attach(server, tmp_path / "trace", 1.5)
        assert "timer sampler is used" in trace.result.stderr
        # The server is all short threads, whose first moments are missed.
        trace.result.stderr = trace.result.stderr.replace("warning: the timer sampler saw", "")
        check_named_and_whole(trace)
        assert not has_timer(server.pid) and not has_ring(server.pid)


def test_a_process_with_foreign_code_gets_the_timer_only_by_name(libraries, workloads, tmp_path):
    with serving(Runtime("net10"), workloads, env={"LD_PRELOAD": libraries[0]}) as server:
        said = attach(server, tmp_path / "trace", status=1).result.stderr
        assert "first.so" in said and "--sampler timer" in said
        assert "libjitagent-timer" not in Path(f"/proc/{server.pid}/maps").read_text()
        with attached(server, tmp_path / "trace"):
            assert has_timer(server.pid)


def test_a_library_that_resets_every_signal_is_unharmed(tmp_path):
    source = """#include <sys/syscall.h>
                #include <unistd.h>
                void reset(void) {
                  const long default_action[4] = {0};
                  for (int number = 1; number <= 64; number++)
                    syscall(SYS_rt_sigaction, number, default_action, 0, 8); }"""
    run("cc", "-shared", "-fPIC", "-xc", "-", "-o", tmp_path / "reset.so", input=source)
    source = """#include <dlfcn.h>
                #include <time.h>
                int main(int count, char **words) {
                  ((void (*)(void))dlsym(dlopen(words[1], RTLD_NOW), "reset"))();
                  while (clock() < CLOCKS_PER_SEC / 5); }"""
    run("cc", "-xc", "-", "-ldl", "-o", tmp_path / "host", input=source)
    command = ["--", tmp_path / "host", tmp_path / "reset.so"]
    run(JITAGENT, "record", *TIMER, "-o", tmp_path / "trace", *command)
    assert Trace(tmp_path / "trace").stacks().through("main").total() > 100


def test_attach_while_faults_are_handled(coreclr, workloads, tmp_path):
    with start(*coreclr.command(workloads, "faults", 600)) as program:
        try:
            while len(os.listdir(f"/proc/{program.pid}/task")) < 7 and program.poll() is None:
                time.sleep(0.05)
            time.sleep(0.3)
            trace = attach(program, tmp_path / "trace", 2)
            assert program.poll() is None
        finally:
            program.kill()
    assert trace.stacks().share(lambda stack: "Shop.Faults.Catcher()" in stack) >= 0.3


def test_attach_leaves_the_main_profiler_and_another_recording_alone(net10, workloads, tmp_path):
    settings = {
        "CORECLR_ENABLE_PROFILING": 1,
        "CORECLR_PROFILER": "{6A17A6E7-52C4-4B0D-9E3B-7F1D0C5A8E21}",
        "CORECLR_PROFILER_PATH": CORECLR_PLUGIN,
        "JITAGENT_DIR": tmp_path,
        "JITAGENT_OUTPUT": "none",
    }
    with serving(net10, workloads, env=settings) as server:
        with attached(server, tmp_path / "first") as recorder:
            error = attach(server, tmp_path / "second", status=1).result.stderr
            recorder.terminate()
            assert "already" in error and recorder.wait(60) == 0
    assert Trace(tmp_path / "first").stacks().whole().through("Shop.Server.Work()")


def test_attach_as_and_to_an_ordinary_user(unprivileged, locked_down, net10, workloads):
    (directory, as_user), (_, jitagent) = unprivileged, locked_down
    with serving(net10, shutil.copy(workloads, directory), **as_user) as server:
        jitagent("record", "-p", server.pid, "-d", 0.7)
        own = Trace(directory / "jitagent.trace")
        for trace in (own, attach(server, directory / "by-root", 0.7)):
            assert trace.stacks().whole().through("Shop.Server.Work()")


def test_attach_to_anything_else_is_refused(tmp_path):
    with start(HOST, "obey") as program:
        program.stdout.readline()
        error = attach(program, tmp_path / "trace", status=1).result.stderr
        assert program.communicate()[0] == "done\n"
    assert "only on .NET" in error and "--sampler timer -- COMMAND" in error
    assert not (tmp_path / "trace").exists()


def test_a_runtime_that_aborts_dies_of_its_own_signal(coreclr, tmp_path):
    """CoreCLR first gives up the signal that the timers share; here that moment is made long."""
    (tmp_path / "Abort.cs").write_text(
        """using System; class P { static void Main() {
        Console.WriteLine("ready"); Console.ReadLine(); Environment.FailFast("told to"); } }"""
    )
    program = mcs(tmp_path / "Abort.cs", tmp_path / "abort.exe")
    source = """#include <signal.h>\n#include <time.h>
        void abort(void) { for (clock_t end = clock() + 50000; clock() < end;) {}
                           signal(SIGABRT, SIG_DFL); for (;;) raise(SIGABRT); }"""
    run("cc", "-shared", "-fPIC", "-xc", "-", "-o", tmp_path / "slow.so", input=source)
    settings = {"LD_PRELOAD": tmp_path / "slow.so", "TMPDIR": tmp_path}
    with start("prlimit", "--core=0", *coreclr.command(program), env=settings) as server:
        assert server.stdout.readline() == "ready\n"
        with attached(server, tmp_path / "trace"):
            server.communicate("\n", timeout=60)
    assert server.returncode == -signal.SIGABRT
