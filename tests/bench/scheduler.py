"""How many of the scheduler's events are lost, beside perf record."""

import os
import re
import signal
from statistics import mean

from tests.bench.measure import report
from tests.scheduler import PERF_RECORD, SWITCHES
from tests.support import JITAGENT, MERGE, Trace, run, start


def storm(recorder, is_ready, rounds):
    """Runs two threads that wake each other, once the recorder has said that it is recording."""
    with recorder:
        try:
            assert any(is_ready(line) for line in recorder.stderr)
            run(SWITCHES, "rally", rounds)
        finally:
            recorder.send_signal(signal.SIGINT)
            recorder.communicate(timeout=120)


def lost_by_us(directory, megabytes, call_graph, rounds):
    options = ["--buffer-size", megabytes, "--call-graph", call_graph, "-o", directory / "trace"]
    recorder = start(JITAGENT, "record", "-q", "-a", "--sched", *options)
    storm(recorder, lambda line: "recording" in line, rounds)
    copy = directory / "copy.data"
    run(MERGE, directory / "trace", "--perf-data", copy)
    events = re.findall(r"(?m)^[^#\s]+$", run("perf", "evlist", "-i", copy).stdout)
    lost = Trace(directory / "trace").figure(r"(\d+) lost")
    return lost / (lost + counts_in(copy)[0]), events


def counts_in(path):
    """Samples taken, and samples that perf has noted as lost."""
    _, totals, each = run("perf", "report", "--stats", "-i", path).stdout.split(" stats:", 2)
    # In each event's own part, unlike in the totals, this counts samples and not records.
    lost = sum(map(int, re.findall(r"LOST_SAMPLES events: +(\d+)", each)))
    return int(re.search(r"SAMPLE events: +(\d+)", totals).group(1)), lost


def lost_by_perf(directory, megabytes, call_graph, rounds, events):
    graph = {"full": ["--call-graph", "dwarf,32768"], "fp": ["-g"]}[call_graph]
    timed = [name if ":" in name else f"{name}/freq=999/" for name in events]
    output = directory / "perf.data"
    buffers = ["-m", f"{int(megabytes * 1024)}K"]
    options = ["-B", "-a", *buffers, "-e", ",".join(timed), *graph, "-o", output]
    # It says nothing when it has begun, but only then does it start its command.
    recorder = start(*PERF_RECORD, *options, "sh", "-c", "echo ready >&2; exec sleep 100")
    storm(recorder, lambda line: "ready" in line, rounds)
    taken, lost = counts_in(output)
    output.unlink()
    return lost / (lost + taken)


def bench_sched_losses(directory):
    if os.geteuid() != 0:
        print("skipped the losses of --sched: they need root")
        return
    for megabytes, call_graph, rounds in (64, "full", 5000), (0.125, "fp", 15000):
        ours, perf = [], []
        for _ in range(2):
            share, events = lost_by_us(directory, megabytes, call_graph, rounds)
            ours.append(100 * share)
            perf.append(100 * lost_by_perf(directory, megabytes, call_graph, rounds, events))
        report(
            f"events lost by --sched with {call_graph} call graphs and {megabytes} MB a CPU",
            mean(ours),
            "%",
            f"the target is what perf record lost of the same {len(events)} events",
            at_most=mean(perf),
        )
