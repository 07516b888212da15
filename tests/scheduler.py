"""What the tests of events, waits and the scheduler share."""

import re
from collections import namedtuple

from tests.counting import with_own_mounts
from tests.support import BUILD, ROOT

SWITCHES = BUILD / "tests/switches"
PERF_RECORD = with_own_mounts("perf", "record", "-N")
KERNEL_SOURCE = ROOT / "tests/programs/Kernel.cs"

Sample = namedtuple("Sample", "name pid tid cpu time period event details frames")
HEAD = re.compile(
    r" *(.*?) +(?:(-?\d+)/)?(-?\d+) +\[(\d+)\] +(\d+\.\d+): +(?:(\d+) +)?(\S+):(?: (.*))?"
)
Row = namedtuple("Row", "running waiting blocked switches moves wakeups mean most at pid tid name")


def parse_script(text):
    """The samples of `perf script` text. Every line has to be a sample's or a frame's."""
    samples = []
    for line in filter(None, text.split("\n")):
        if line.startswith("\t"):
            samples[-1].frames.append(line.strip())
            continue
        name, pid, tid, cpu, time, period, event, details = HEAD.fullmatch(line).groups()
        numbers = pid and int(pid), int(tid), int(cpu), time, period and int(period)
        samples.append(Sample(name, *numbers, event, (details or "").strip(), []))
    return samples


def schedule_of(trace, *options):
    """The rows of the scheduler report, by tid."""
    lines = trace.report("--format", "sched", "-n", 0, *options).stdout.splitlines()
    start = next(number for number, line in enumerate(lines) if line.endswith("Thread")) + 1
    rows = {}
    for line in lines[start:]:
        *numbers, name = line.split(None, 11)
        row = Row(*(None if word == "-" else float(word) for word in numbers), name)
        rows[int(row.tid)] = row
    return rows


def accounts_in(output):
    """What `switches share` read from the kernel: tid, then milliseconds running and waiting."""
    lines = (line.split() for line in output.splitlines())
    return {
        name: (int(tid), int(running) / 1e6, int(waiting) / 1e6)
        for name, tid, running, waiting, _ in lines
    }
