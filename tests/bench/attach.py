"""How long an attach holds up the threads of a process that has compiled a lot."""

import itertools
import time
from statistics import median

from tests.bench.measure import report
from tests.code_log import logs_in
from tests.support import JITAGENT, ROOT, Runtime, mcs, run, start

METHODS = 20000
PROCESSES = 3
LIVE_OBJECTS = (1000000, 0)  # a small server's heap, and next to none


def build(directory):
    def filler(number):
        methods = (
            f"public static int M{i}(int x) {{ return x * {i} + {number}; }}" for i in range(100)
        )
        return f"public static class Filler{number} {{ {' '.join(methods)} }}\n"

    fillers = directory / "fillers.cs"
    fillers.write_text("".join(map(filler, range(METHODS // 100))))
    return mcs(ROOT / "tests/programs/Stall.cs", directory / "stall.exe", fillers)


def stalls_of_one_process(command, trace):
    """The first attach is the dearest, so each process gets only one."""
    with start(*command) as process:

        def longest_stall(order=""):
            print(order, file=process.stdin, flush=True)
            return float(process.stdout.readline())

        methods, heap = map(int, process.stdout.readline().split())
        time.sleep(0.5)
        longest_stall()
        collection = median(longest_stall("gc") for _ in range(5))
        time.sleep(0.3)
        at_rest = longest_stall()
        run(JITAGENT, "record", "-o", trace, "-p", process.pid, "-d", 0.05)
        attach = longest_stall()
        process.communicate("")
    (log,) = logs_in(trace / "logs")
    assert sum(name.startswith("Filler") for name in log.names) >= methods == METHODS
    return attach, collection, at_rest, heap


def bench_attach_stall(directory):
    """All three times include the millisecond that the threads sleep between two beats."""
    program = build(directory)
    for objects, name in itertools.product(LIVE_OBJECTS, ("net8", "net10")):
        command = Runtime(name).command(program, objects)
        runs = [stalls_of_one_process(command, directory / "trace") for _ in range(PROCESSES)]
        attach, collection, at_rest, heap = map(median, zip(*runs))
        report(
            f"attach to {METHODS} methods, {heap / 1e6:.0f} MB heap, {name}: stall / full GC",
            attach / collection,
            "x",
            f"{attach:.1f} ms against {collection:.1f} ms; {at_rest:.1f} ms at rest",
            at_most=1,
        )
