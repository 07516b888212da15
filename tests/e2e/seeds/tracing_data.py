import os

from tests import support
from tests.e2e.conftest import require


def seeds(fixture, directory):
    require(os.geteuid() == 0, "root")
    events = "sched:sched_switch,sched:sched_process_fork,timer:hrtimer_start"
    data = (
        support.record(directory / "trace", ["true"], "-e", events).path / "perf.data"
    ).read_bytes()
    start = data.index(b"\x17\x08\x44tracing")
    yield data[start : start + int.from_bytes(data[start - 8 : start - 4], "little")]
