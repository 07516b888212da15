"""`jitagent hist`: known events must give exactly the known buckets, by eBPF and by counters."""

import bisect
import json
import operator
import os
import random
import signal

import pytest

from tests.counting import COUNTED, counted, pretending, running, waiting, with_own_mounts
from tests.support import JITAGENT, run

pytestmark = pytest.mark.kernel

RESULTS = ["syscalls:sys_exit_read", "ret"]
SIZES = ["syscalls:sys_enter_read", "count"]
DEFAULT_POINTS = [0] + [4**power for power in range(11)]
READS = {-1: 3, 0: 2, 1: 5, 3: 1, 4: 7, 1023: 11, 1024: 13, 1048575: 1, 1048576: 2, 3000000: 1}
READ_STEPS = " ".join(f"read {size} {times}" for size, times in READS.items())
READ_RESULTS = [-9 if size < 0 else size for size, times in READS.items() for _ in range(times)]


@pytest.fixture(params=["bpf", "counters"])
def method(request):
    return request.param


def hist_command(method, *arguments):
    return [JITAGENT, "hist", "--json", "--method", method, *arguments]


def hist(method, *arguments, steps):
    result = json.loads(run(*hist_command(method, *arguments, "--", *counted(steps))).stdout)
    assert result["method"] == method
    return result["buckets"]


def expected(values, points=DEFAULT_POINTS):
    lows, highs = [None, *points], [point - 1 for point in points] + [None]
    buckets = [{"low": low, "high": high, "count": 0} for low, high in zip(lows, highs)]
    for value in values:
        buckets[bisect.bisect_right(points, value)]["count"] += 1
    return buckets


def test_known_reads(method):
    assert hist(method, *RESULTS, steps=READ_STEPS) == expected(READ_RESULTS)


@pytest.mark.parametrize(
    "options, points",
    [
        (["-b", "10 50 100"], [10, 50, 100]),
        (["-b", "-9,-8, 0x400 5000000000"], [-9, -8, 1024, 5000000000]),
        (["-b", "1 2 3", "-m", "2"], [1, 2]),
        (["-P", "10", "-m", "1500"], [0, 1, 10, 100, 1000]),
        (["-P", "2", "-m", 2**63 - 1], [0] + [2**power for power in range(63)]),
        (["-b", " ".join(map(str, range(100, 1100)))], list(range(100, 1100))),
    ],
    ids=lambda value: str(value)[:20],
)
def test_chosen_buckets(method, options, points):
    assert hist(method, *options, *RESULTS, steps=READ_STEPS) == expected(READ_RESULTS, points)


def test_table():
    command = counted("read -1 1 read 10 40 read 11 10 read 100 20")
    text = run(JITAGENT, "hist", *RESULTS, "-b", "10 11 100", "--", *command).stdout
    assert [line.replace("|", "").split() for line in text.splitlines()] == [
        ["ret", "count"],
        ["<", "10", "1", "#"],
        ["10", "40", "#" * 40],
        ["11", "..", "99", "10", "#" * 10],
        [">=", "100", "20", "#" * 20],
        ["total", "71"],
    ]


def test_points_beyond_what_a_field_holds(method):
    """The kernel would cut them down to the field's 32 bits."""
    points = [-(2**32), 0, 1, 2**32, 2**32 + 1]
    options = ["-b", " ".join(map(str, points)), SIZES[0], "__syscall_nr"]
    assert hist(method, *options, steps="read 1 5") == expected([0] * 5, points)


def test_signed_arguments_of_system_calls(method):
    points = [-100, -99, 0, 10]
    options = ["-b", " ".join(map(str, points))]
    steps = "seek -101 seek -100 seek -1 seek 0 seek 4294967295"
    assert hist(method, *options, "syscalls:sys_enter_lseek", "offset", steps=steps) == expected(
        [-101, -100, -1, 0, 2**32 - 1], points
    )
    steps = "openat -100 openat 0xffffff9c openat 0xffffffff openat 5 openat 0x7fffffff"
    opening_zeros = -100
    assert hist(method, *options, "syscalls:sys_enter_openat", "dfd", steps=steps) == expected(
        [opening_zeros, -100, -100, -1, 5, 2**31 - 1], points
    )


def test_threads_and_children_count_and_strangers_do_not(method):
    steps = "read 1 1 sleep 50 thread read 4 2 fork read 16 3 thread exec read 64 4 fork read 256 5"
    with running("sh", "-c", f"while :; do {COUNTED} read 1 5; sleep 0.01; done"):
        buckets = hist(method, *RESULTS, steps=steps)
    assert buckets == expected([1] + [4] * 2 + [16] * 3 + [64] * 4 + [256] * 5)


@pytest.mark.parametrize(
    "tracepoint, field",
    [
        ("raw_syscalls:sys_enter", "id"),
        ("task:task_rename", "oom_score_adj"),
        ("task:task_newtask", "clone_flags"),
        ("sched:sched_process_exit", "prio"),
        ("signal:signal_generate", "sig"),
    ],
)
def test_methods_agree_at_exec_fork_and_exit(tracepoint, field):
    steps = "read 1 1 fork exec fork read 1 1"
    by_bpf = hist("bpf", tracepoint, field, steps=steps)
    by_counters = hist("counters", tracepoint, field, steps=steps)
    if by_counters != by_bpf and tracepoint == "sched:sched_process_exit":
        # Some kernels take a task's counters away before this tracepoint, for perf as well.
        perf = with_own_mounts("perf", "stat", "-x;", "-e", tracepoint, "--", *counted(steps))
        assert run(*perf).stderr.startswith("0;") and by_counters == expected([])
    else:
        assert by_counters == by_bpf
    assert any(bucket["count"] for bucket in by_bpf) != (tracepoint == "signal:signal_generate")


def test_running_process(method):
    with waiting("read 1 9 thread wait read 4 2 fork read 16 3") as process:
        with running(*hist_command(method, "-p", process.pid, *RESULTS)) as tool:
            assert f"in process {process.pid}" in tool.stderr.readline()
            process.go()
            assert json.loads(tool.stdout.read())["buckets"] == expected([4] * 2 + [16] * 3)
            assert tool.wait() == 0


def test_inside_a_pid_namespace(tmp_path):
    inside = ["unshare", "--pid", "--fork", "--mount-proc"]
    command = hist_command("bpf", *RESULTS, "--", *counted("read 4 2 fork read 16 3"))
    assert json.loads(run(*inside, *command).stdout)["buckets"] == expected([4] * 2 + [16] * 3)
    script = f"""mkfifo ready started
        {COUNTED} wait read 4 2 fork read 16 3 >ready & target=$!
        read line <ready; "$@" -p $target 2>started & exec 3<started
        read line <&3; kill -USR1 $target; wait"""
    result = run(*inside, "sh", "-c", script, "sh", *hist_command("bpf", *RESULTS), cwd=tmp_path)
    assert json.loads(result.stdout)["buckets"] == expected([4] * 2 + [16] * 3)


def test_whole_machine_until_interrupted(method):
    size = 2000000 + os.getpid() % 1000000
    options = ["-b", f"{size} {size + 1}", "-f", f"fd == 100 && count == {size}"]
    with running(*hist_command(method, *options, *SIZES)) as tool:
        assert "whole machine until Ctrl-C" in tool.stderr.readline()
        for cpu in os.sched_getaffinity(0):
            run("taskset", "-c", cpu, *counted(f"read {size} 3"))
        tool.send_signal(signal.SIGINT)
        buckets = json.loads(tool.stdout.read())["buckets"]
        assert tool.wait() == 0
    assert buckets == expected([size] * 3 * len(os.sched_getaffinity(0)), [size, size + 1])


def test_seconds_output_file_and_status(tmp_path):
    assert json.loads(run(*hist_command("auto", *RESULTS, 0.05)).stdout)["seconds"] >= 0.05
    run(*hist_command("counters", *RESULTS, 0.05, "--", *counted("wait")), timeout=60)
    options = ["-o", tmp_path / "out", *RESULTS, "--", *counted("read 1 2 exit 7")]
    assert run(*hist_command("counters", *options), status=7).stdout == ""
    assert json.loads((tmp_path / "out").read_text())["buckets"] == expected([1, 1])


RELATIONS = {"==": operator.eq, "!=": operator.ne, "<": operator.lt, "<=": operator.le}
RELATIONS |= {">": operator.gt, ">=": operator.ge, "&": operator.and_}


def random_filter(chance, depth):
    """Its text, and what it means for the result of a read."""
    if depth == 0:
        relation, number = chance.choice(list(RELATIONS)), chance.randrange(-10, 32)
        text = f"ret{chance.choice(['', ' '])}{relation} {chance.choice([str, hex])(number)}"
        return text, lambda value: RELATIONS[relation](value, number)
    terms = [
        [random_filter(chance, chance.randrange(depth)) for _ in range(chance.randint(1, 2))]
        for _ in range(2)
    ]
    text = " || ".join(" && ".join(part for part, _ in term) for term in terms)
    negated = chance.random() < 0.3
    return f"{'!' * negated}({text})", lambda value: negated != any(
        all(matches(value) for _, matches in term) for term in terms
    )


@pytest.mark.parametrize("seed", range(10))
def test_random_filters(method, seed):
    text, matches = random_filter(random.Random(seed), 3)
    steps = " ".join(f"read {size} 1" for size in range(-1, 32))
    points = list(range(32))
    buckets = hist(method, "-b", " ".join(map(str, points)), "-f", text, *RESULTS, steps=steps)
    assert buckets == expected(filter(matches, [-9, *points]), points), text


def test_filter_on_the_shared_pid_field(method):
    buckets = hist(method, "-f", "common_pid > 1 && fd != 101", *SIZES, steps="read -1 2 read 4 3")
    assert buckets == expected([4] * 3)


@pytest.mark.parametrize(
    "options, pretence, reason",
    [(["-f", 'comm == "counted"'], "", "numbers"), ([], "no-bpf", "refused")],
)
def test_fallback(options, pretence, reason):
    arguments = [*options, *RESULTS, "--", *counted(READ_STEPS)]
    result = run(*hist_command("auto", *arguments), env=pretending(pretence))
    assert "using filtered counters" in result.stderr and reason in result.stderr
    assert json.loads(result.stdout)["buckets"] == expected(READ_RESULTS)
    assert (
        reason in run(*hist_command("bpf", *arguments), env=pretending(pretence), status=1).stderr
    )


def test_other_users_of_the_tracepoint_still_see_it():
    inner = [JITAGENT, "stat", "--json", "-e", RESULTS[0], "--", *counted("read 1 50")]
    lines = run(*hist_command("bpf", *RESULTS, "--", *inner)).stdout.splitlines()
    assert json.loads(lines[-2])["count"] == 50


def test_tracefs_is_mounted_for_nobody_else():
    command = hist_command("counters", *RESULTS, "--", "cat", "/proc/self/mountinfo")
    script = '"$@"; ls /sys/kernel/tracing'
    lines = run(*with_own_mounts("sh", "-c", script, "sh", *command, tracefs=False)).stdout
    assert " /sys/kernel/tracing " not in lines
    assert any(bucket["count"] for bucket in json.loads(lines.splitlines()[-1])["buckets"])


@pytest.mark.parametrize(
    "arguments, status, message",
    [
        (["-b", "1 2", "-P", "2", *RESULTS], 2, "not both"),
        (["-P", "1", *RESULTS], 2, "at least 2"),
        (["-P", "2.5", *RESULTS], 2, "whole number"),
        (["-b", "10 50 50", *RESULTS], 2, "must rise"),
        (["-b", "10 fifty", *RESULTS], 2, "'fifty' is not a whole number"),
        (["-b", "", *RESULTS], 2, "no points"),
        ([*RESULTS, "soon"], 2, "SECONDS"),
        (["syscalls:sys_exit_raed", "ret"], 2, "did you mean syscalls:sys_exit_read"),
        (["sys_exit_read", "ret"], 2, "did you mean syscalls:sys_exit_read?"),
        (["page-faults", "ret"], 2, "unknown tracepoint"),
        ([SIZES[0], "cuont"], 2, "did you mean count? There are: __syscall_nr, fd, buf"),
        (["sched:sched_switch", "prev_comm"], 2, "not a number"),
        (["-f", "rte > 0", *RESULTS], 2, "unknown field 'rte'; did you mean ret?"),
        (["-f", "ret = 1", *RESULTS], 2, "expected one of == !="),
        (["-f", "ret > 1 &&", *RESULTS], 2, "expected a field at the end"),
        (["-f", "ret > 1) || (ret < 1", *RESULTS], 2, "bad filter"),
        (["-f", "comm == bash", *RESULTS], 2, "in quotes"),
        (["-f", "fd == -1", *SIZES], 2, "unsigned"),
        (["-f", "", *SIZES], 2, "bad filter"),
        (["--method", "counters", "sched:sched_stat_runtime", "runtime"], 1, "nanoseconds"),
        (["-p", 2**22 + 1, *RESULTS], 1, "no process"),
        ([*RESULTS, "--", "no-such-command"], 1, "command not found"),
        (["-o", "/dev/full", *RESULTS, 0.01], 1, "No space"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_errors(arguments, status, message):
    result = run(JITAGENT, "hist", *arguments, status=status, timeout=60)
    assert message in result.stderr and not result.stdout


def test_without_privilege(unprivileged):
    directory, as_user = unprivileged
    result = run(directory / "bin/jitagent", "hist", *RESULTS, 1, status=1, **as_user)
    assert "no permission" in result.stderr and "sudo" in result.stderr
