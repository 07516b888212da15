"""How much `hist` slows a program that does nothing but read, beside bpftrace."""

import signal

from tests.bench.measure import lower_quartile, report
from tests.counting import running, waiting, with_own_mounts
from tests.support import JITAGENT

READS = 300000
ROUNDS = 5
TRACEPOINT = "syscalls:sys_exit_read"


def nanoseconds_of_a_read(tracer=None):
    """The tracer watches this one process, and says when it is ready."""
    with waiting(f"wait time {READS} time {READS} time {READS} wait") as process:

        def measure():
            process.go()
            return min(float(process.stdout.readline()) for _ in range(3))

        if not tracer:
            return measure()
        command, stream = tracer(process.pid)
        with running(*command) as tool:
            getattr(tool, stream).readline()
            nanoseconds = measure()
            tool.send_signal(signal.SIGINT)
            counts = [word for word in tool.stdout.read().split() if word.isdigit()]
            assert tool.wait() == 0 and max(map(int, counts)) >= 3 * READS // 10
            return nanoseconds


def hist(*options):
    return lambda pid: ([JITAGENT, "hist", *options, "-p", pid, TRACEPOINT, "ret"], "stderr")


def bpftrace(pid):
    """Its intervals start when all probes are attached."""
    program = f"tracepoint:{TRACEPOINT} /pid == {pid}/ {{ @ = hist(args->ret); }}"
    program += ' interval:ms:100 /!@said/ { @said = 1; printf("ready\\n"); }'
    return with_own_mounts("bpftrace", "-q", "-B", "line", "-e", program), "stdout"


def bench_hist(directory):
    ours = {
        "13 buckets": hist(),
        "23 buckets": hist("-P", 2),
        "1001 buckets": hist("-b", " ".join(map(str, range(1000)))),
    }
    tracers = {"alone": None, "bpftrace": bpftrace, **ours}
    rounds = [
        {name: nanoseconds_of_a_read(tracer) for name, tracer in tracers.items()}
        for _ in range(ROUNDS)
    ]
    time = {name: lower_quartile([times[name] for times in rounds]) for name in tracers}
    time["counters"] = nanoseconds_of_a_read(hist("-P", 2, "--method", "counters"))
    slowdown = {name: value / time["alone"] for name, value in time.items()}
    for name in ours:
        detail = f"{slowdown[name]:.2f}x against {slowdown['bpftrace']:.2f}x"
        detail += f" of {time['alone']:.0f} ns a read"
        detail += f"; filtered counters {slowdown['counters']:.2f}x" * (name == "23 buckets")
        ratio = time[name] / time["bpftrace"]
        report(f"slowdown by hist with {name} / by bpftrace", ratio, "x", detail, at_most=1)
