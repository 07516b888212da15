"""What the timer sampler costs, beside the perf sampler."""

from tests import support
from tests.bench.measure import cost_of, in_turns, report
from tests.support import JITAGENT, NATIVE


def compare(directory, rounds, name, command, *options):
    """The CPU time is that of the program, the recorder and the merge together."""

    def recording(sampler):
        arguments = ["record", "--sampler", sampler, *options, "--", *command]
        return lambda: cost_of(JITAGENT, *arguments, cwd=directory)

    costs = in_turns(rounds, perf=recording("perf"), timer=recording("timer"))
    timer, perf = costs["timer"].cpu, costs["perf"].cpu
    detail = f"{timer:.2f} s against {perf:.2f} s"
    report(f"CPU of the timer sampler on {name} / perf's", timer / perf, "x", detail, at_most=1.05)


def bench_timer_on_roslyn(directory):
    compare(directory, 4, "csc.dll", support.roslyn_compile(directory, 100))


def bench_timer_on_mcs(directory):
    compare(directory, 7, "mcs.exe", support.mcs_compile(directory, 1200))


def bench_timer_at_equal_rates(directory):
    """Above the kernel's tick the timer takes fewer samples, which would flatter it."""
    workloads = support.mcs(support.WORKLOADS, directory / "shop.exe")
    loop = support.Runtime("net10").command(workloads, "osr", 2)
    compare(directory, 5, "a steady loop on .NET 10 at 100 Hz", loop, "-F", 100)


def bench_timer_on_short_processes(directory):
    """The worst case: loading one more library is much of the life of such a process."""
    script = f"for i in $(seq 500); do {NATIVE} spin 0; done"
    compare(directory, 5, "500 short processes", ["sh", "-c", script])
