"""A program that compiles and discards code for ever: its disk, and its windows."""

from tests.bench.measure import cost_of, in_turns, report
from tests.code_log import Log
from tests.hostile import HOSTILE_HOST
from tests.support import JITAGENT, run, start

LIMIT_MEGABYTES = 64


def size_of(directory):
    return sum(path.stat().st_size for path in directory.rglob("*") if path.is_file())


def record_after(methods, directory):
    """Gives the last window, and the size of the log. The program compiles nothing meanwhile,
    since how much it could would depend on the load of the machine."""
    logs, trace = directory / f"logs{methods}", directory / f"trace{methods}"
    settings = {"JITAGENT_DIR": logs, "JITAGENT_OUTPUT": "none"}
    settings["JITAGENT_MAX_SIZE"] = f"{LIMIT_MEGABYTES}M"
    with start(HOSTILE_HOST, "churn", methods, -1, env=settings) as host:
        assert host.stdout.readline() == "ready\n"
        run(JITAGENT, "record", "-o", trace, "-p", host.pid, "--every", 1, "-d", 3)
        assert host.communicate("\n")[1] == ""
    newest = Log(max(logs.iterdir(), key=lambda path: path.stat().st_mtime_ns))
    assert newest.names[0] == "lasting0" and not newest.header.dropped
    return max(trace.glob("window-*")), size_of(logs)


def bench_discarded_methods(directory):
    (early, _), (late, disk) = (record_after(count, directory) for count in (10**4, 10**7))
    what = "after ten million discarded methods"
    detail = "JITAGENT_MAX_SIZE; no record dropped"
    report(f"disk {what}", disk / 2**20, " MB", detail, at_most=LIMIT_MEGABYTES)
    detail = f"{size_of(late) >> 10} KB and {size_of(early) >> 10} KB"
    ratio = size_of(late) / size_of(early)
    report(f"a window {what} / after 10,000", ratio, "x", detail, at_most=1.5)

    # From the whole log, as the recorder merges it.
    def merge(window):
        for path in window.glob("logs/*"):
            path.unlink()
        return cost_of(JITAGENT, "merge", window)

    costs = in_turns(9, early=lambda: merge(early), late=lambda: merge(late))
    detail = f"{1000 * costs['late'].cpu:.0f} ms and {1000 * costs['early'].cpu:.0f} ms of CPU"
    ratio = costs["late"].cpu / costs["early"].cpu
    report(f"its merge {what} / after 10,000", ratio, "x", detail, at_most=1.5)
