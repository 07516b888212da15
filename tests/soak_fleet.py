"""One recorder for a machine, over many short windows in which processes, containers and runtimes
come and go. It fails if its memory, descriptors, disk or CPU time for a window grow.

Then it takes away each capability of the recipes in turn, and fails if one is not missed."""

import argparse
import itertools
import os
import statistics
import sys
import tempfile
from pathlib import Path

from tests import fleet, jits, support
from tests.stores import Store
from tests.support import JITAGENT, NATIVE, run

# How much the last quarter may have more than the second: a factor, and an amount for the noise.
ALLOWED = {"MB": (1.1, 2), "descriptors": (1.1, 4), "KB on disk": (1.5, 0), "ms a window": (1.5, 0)}


def come_and_go(machine, app, number):
    way = [[*fleet.AS_NOBODY, *fleet.in_container(*app)], [*fleet.AS_NOBODY, *app], app][number % 3]
    server = machine.serve(f"service-{number}", *way, "wait")
    script = 'for n in 1 2 3 4 5; do unshare --mount "$0" spin 0.02; PRIVATE=1 sleep 0.2; done'
    machine.start("sh", "-c", script, NATIVE).communicate()
    fleet.finish(server)


def measure(recorder, machine, trace):
    sender = fleet.children(recorder.inner)[0]
    places = [trace, *{log.parent for log in machine.logs()}]
    sizes = run("du", "-sck", *places, status=None).stdout.splitlines()[-1]
    return {
        "MB": fleet.megabytes(recorder.inner) + fleet.megabytes(sender),
        "descriptors": sum(len(os.listdir(f"/proc/{pid}/fd")) for pid in (recorder.inner, sender)),
        "KB on disk": int(sizes.split()[0]),
        "window": fleet.newest_window(trace),
        "cpu": fleet.cpu_seconds(recorder.inner),
    }


def summary(rows):
    medians = {name: statistics.median(row[name] for row in rows) for name in rows[0]}
    cpu, windows = (rows[-1][name] - rows[0][name] for name in ("cpu", "window"))
    return medians | {"ms a window": 1000 * cpu / windows}


def soak(directory, workloads, windows):
    app, trace, rows = fleet.install_app(directory, workloads), directory / "trace", []
    with Store() as store, fleet.Machine(directory) as machine:
        lasting = machine.serve("lasting", *app, "wait")
        options = ["--every", 0.1, "-o", trace, "--push", store.url, "--leave", "env=PRIVATE"]
        recorder = machine.record(JITAGENT, "record", "-a", "--attach", *options)
        for number in itertools.takewhile(
            lambda _: fleet.newest_window(trace) < windows, itertools.count()
        ):
            come_and_go(machine, app, number)
            rows.append(measure(recorder, machine, trace))
        assert fleet.terminate(recorder) == 0, recorder.messages()
        fleet.finish(lasting)
    quarter = len(rows) // 4
    early, late = summary(rows[quarter : 2 * quarter]), summary(rows[-quarter:])
    print(f"{windows} windows, {len(rows)} runtimes, {len(store.requests)} profiles pushed")
    print(", ".join(f"{early[name]:.0f} to {late[name]:.0f} {name}" for name in ALLOWED))
    for name, (factor, noise) in ALLOWED.items():
        assert late[name] <= early[name] * factor + noise, f"{name} grow"


def try_without(capability, workloads, classes):
    kept = [name for name in fleet.capabilities() if name != capability]
    with tempfile.TemporaryDirectory() as name, Store() as store:
        app = fleet.install_app(Path(name), workloads)
        with fleet.Machine(Path(name)) as machine:
            java = [jits.find_java(17), "-cp", classes]
            faults = fleet.faults_with(kept, machine, store, app, java, patience=6)
    assert faults, f"{capability} is not needed"
    print(f"without {capability}: {'; '.join(faults)}", flush=True)


def main():
    parser = argparse.ArgumentParser(prog="make soak SOAK_FLEET=", description=__doc__)
    parser.add_argument("--windows", type=int, default=2000, help="0, or at least 200")
    parser.add_argument("--without", nargs="*", default=fleet.capabilities(), help="capabilities")
    options = parser.parse_args()
    if options.windows and options.windows < 200:
        parser.error("give 0 windows, or at least 200")
    if os.geteuid() != 0:
        sys.exit("one recorder for a machine needs root")
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        workloads = support.mcs(support.WORKLOADS, directory / "shop.exe")
        directory.chmod(0o755)
        if options.windows:
            soak(directory, workloads, options.windows)
        classes = options.without and jits.compile_java(directory)
        for capability in options.without:
            try_without(capability, workloads, classes)


if __name__ == "__main__":
    main()
