"""`wrk` against a server on loopback, and the statistics of its turns."""

import contextlib
import itertools
import signal
import statistics
import time
from collections import namedtuple
from pathlib import Path

from tests import soak
from tests.support import start

CONNECTIONS = 128

Load = namedtuple("Load", "rate p99")


class Client:
    def __init__(self, process):
        self.process = process

    def requests(self):
        """It sends each with one write."""
        return int(Path(f"/proc/{self.process.pid}/io").read_text().split("syscw:")[1].split()[0])

    def rate(self, seconds):
        first, began = self.requests(), time.monotonic()
        time.sleep(seconds)
        return (self.requests() - first) / (time.monotonic() - began)


@contextlib.contextmanager
def loading(address, directory, pause=0):
    """Each connection pauses for so many milliseconds between its requests. Afterwards the
    client's `total` is the Load of the whole time."""
    script = directory / f"load-{pause}.lua"
    script.write_text(soak.SUMMARY + (f"\ndelay = function() return {pause} end" * bool(pause)))
    with start("wrk", "-t1", f"-c{CONNECTIONS}", "-d1h", "-s", script, address) as process:
        client = Client(process)
        try:
            yield client
        finally:
            process.send_signal(signal.SIGINT)
        summary = process.communicate()[0].splitlines()[-1]
    requests, microseconds, errors, _, p99, *_ = map(int, summary.split())
    assert not errors, f"{errors} of {requests} requests failed"
    client.total = Load(requests / microseconds * 1e6, p99)


def middle(ratios):
    """The median of the means of all pairs: nearly as exact as a mean, and safe from outliers."""
    pairs = itertools.combinations_with_replacement(ratios, 2)
    return statistics.median(map(statistics.fmean, pairs))


def spread(ratios):
    """The standard error of that, judged by the quartiles."""
    if len(ratios) < 2:
        return "one turn"
    low, _, high = statistics.quantiles(ratios)
    return f"±{100 * (high - low) / 1.35 / len(ratios) ** 0.5:.1f} points in {len(ratios)} turns"
