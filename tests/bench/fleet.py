"""What one recorder for a machine costs beside 20 busy .NET services, with its defaults."""

import os
import signal

from tests import fleet, support
from tests.bench.measure import report
from tests.stores import Store

SERVICES = 20
WINDOWS = 2


def bench_fleet(directory):
    if os.geteuid() != 0:
        print("skipped: one recorder for a machine needs root")
        return
    program = support.mcs(support.ROOT / "tests/programs/Steady.cs", directory / "steady.exe")
    app = fleet.install_app(directory, program)
    trace = directory / "trace"
    with Store() as store, fleet.Machine(directory) as machine:
        servers = [machine.start(*app, env={"OTEL_SERVICE_NAME": n}) for n in range(SERVICES)]
        assert all(server.stdout.readline() == "ready\n" for server in servers)
        options = ["-a", "--attach", "-o", trace, "--push", store.url]
        recorder = machine.record(support.JITAGENT, "record", *options)
        for server in servers:
            print(file=server.stdin, flush=True)

        def used_after(window):
            assert fleet.wait_until(lambda: fleet.newest_window(trace) >= window)
            theirs = sum(fleet.cpu_seconds(server.inner) for server in servers)
            return fleet.cpu_seconds(recorder.inner), theirs

        before, after = used_after(1), used_after(1 + WINDOWS)
        sender = fleet.megabytes(fleet.children(recorder.inner)[0], "VmHWM")
        os.kill(recorder.inner, signal.SIGTERM)
        # The last window is merged in the recorder itself, so this is the peak of both together.
        peak = os.wait4(recorder.pid, 0)[2].ru_maxrss / 1024
    named = [names for names in fleet.names_by_service(store).values() if "Steady.Work()" in names]
    assert len(named) == SERVICES
    ours, theirs = after[0] - before[0], after[1] - before[1]
    detail = f"{ours / WINDOWS * 1000:.0f} ms a window, against {theirs / WINDOWS:.1f} s"
    report(
        f"CPU of one recorder for {SERVICES} services", 100 * ours / theirs, "%", detail, at_most=1
    )
    report("its memory", peak + sender, " MB", f"{sender:.0f} MB of it the sender's", at_most=150)
