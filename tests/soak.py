"""An ASP.NET Core server under load, while the profiler attaches and detaches again and again.

The load is eight connections over loopback, each with one request at a time, for a bounded time.
It fails on any failed request, wrong answer, unnamed recording or leak, but not on speed.

Then a program on .NET 8 and 10 that unloads assemblies and frees dynamic methods all the time is
attached to far more often, mostly without sampling. It fails on a crash or a wrong name."""

import argparse
import contextlib
import http.client
import itertools
import json
import os
import signal
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from urllib.parse import urlsplit

from tests import unloading
from tests.support import JITAGENT, ROOT, Runtime, Trace, csc, dotnet, newest, run, start

PAGE = "/orders/20"
LONGEST_LOAD_SECONDS = 120
ATTACHES_A_ROUND = 10
ATTACHES_A_PROCESS = 500
SUMMARY = """
done = function(summary, latency)
  local errors = summary.errors
  print(string.format("%d %d %d %d %d %d %d", summary.requests, summary.duration,
    errors.connect + errors.read + errors.write + errors.status + errors.timeout,
    latency:percentile(50), latency:percentile(99), latency:percentile(99.9), latency.max))
end"""


def aspnetcore():
    for candidate in dotnet(10), ROOT / ".deps/aspnetcore/lib/dotnet/dotnet":
        if candidate and list(candidate.parent.glob("shared/Microsoft.AspNetCore.App/10.*")):
            return candidate
    return None


def build_server(directory):
    references = [
        f"-r:{assembly}"
        for pack in ("NETCore", "AspNetCore")
        for assembly in newest(f"packs/Microsoft.{pack}.App.Ref/10.*/ref/net10.0").glob("*.dll")
    ]
    program = directory / "server.dll"
    run(*csc(), "-o+", *references, ROOT / "tests/programs/SoakServer.cs", f"-out:{program}")
    framework = {"name": "Microsoft.AspNetCore.App", "version": "10.0.0"}
    configuration = json.dumps({"runtimeOptions": {"framework": framework}})
    (directory / "server.runtimeconfig.json").write_text(configuration)
    return program


class Soak:
    def __init__(self, server, directory):
        self.server = server
        self.directory = directory
        self.address = urlsplit(server.stdout.readline().strip())
        assert self.address.hostname == "127.0.0.1", "the server did not start on loopback"
        self.expected = self.fetch()
        assert len(json.loads(self.expected)) == 20
        self.rounds = defaultdict(list)
        self.requests = 0
        (directory / "summary.lua").write_text(SUMMARY)

    def fetch(self):
        connection = http.client.HTTPConnection(self.address.hostname, self.address.port, 60)
        with contextlib.closing(connection):
            connection.request("GET", PAGE)
            return connection.getresponse().read()

    @contextlib.contextmanager
    def load(self, phase):
        options = ["-t1", "-c8", f"-d{LONGEST_LOAD_SECONDS}", "--timeout", 30]
        script = self.directory / "summary.lua"
        with start("wrk", *options, "-s", script, self.address.geturl() + PAGE) as client:
            try:
                yield
            finally:
                client.send_signal(signal.SIGINT)
            summary = client.communicate()[0].splitlines()[-1]
        requests, microseconds, errors, *latencies = map(int, summary.split())
        assert requests and not errors, f"{errors} of {requests} requests failed ({phase})"
        assert self.fetch() == self.expected, f"the server's answer has changed ({phase})"
        self.requests += requests
        self.rounds[phase].append((requests / microseconds * 1e6, *latencies))

    def record(self, name, seconds):
        path = self.directory / name
        result = run(JITAGENT, "record", "-o", path, "-p", self.server.pid, "-d", seconds)
        assert "cannot" not in result.stderr, result.stderr
        return Trace(path)

    def resources(self):
        process = Path(f"/proc/{self.server.pid}")
        status = dict(line.split(":", 1) for line in (process / "status").read_text().splitlines())
        maps = (process / "maps").read_text().splitlines()
        assert not [line for line in maps if ".log" in line], "a log stays mapped after detaching"
        return {
            "descriptors": len(os.listdir(process / "fd")),
            "threads": int(status["Threads"]),
            "mappings": len(maps),
            "MB resident": int(status["VmRSS"].split()[0]) >> 10,
        }

    def run_round(self, attaches, seconds):
        with self.load("detached"):
            time.sleep(seconds)
        with self.load("attaching and detaching"):
            traces = [self.record(f"trace{number}", seconds / 10) for number in range(attaches)]
        with self.load("recording"):
            traces.append(self.record("long", seconds))
        for trace in traces:
            frames = trace.stacks().frames()
            assert any("Kestrel" in frame for frame in frames), f"{trace.path} lacks names"
        assert traces[-1].stacks().ending_in("Orders.Price(int)")
        return self.resources()

    def print_table(self):
        print(f"{'':24}{'requests/s':>12}{'p50 ms':>9}{'p99 ms':>9}{'p99.9 ms':>10}{'max ms':>9}")
        for phase, rounds in self.rounds.items():
            rate, p50, p99, p999, _ = map(statistics.median, zip(*rounds))
            worst = max(row[-1] for row in rounds)
            figures = f"{p50 / 1e3:9.2f}{p99 / 1e3:9.2f}{p999 / 1e3:10.2f}{worst / 1e3:9.1f}"
            print(f"{phase:24}{rate:12.0f}{figures}")


def soak(directory, attaches, seconds):
    # The server watches all below its working directory, and would be kept busy by the traces.
    content_root = directory / "server"
    content_root.mkdir()
    with start(aspnetcore(), build_server(content_root), cwd=content_root) as server:
        try:
            test = Soak(server, directory)
            with test.load("warming up"):
                time.sleep(4 * seconds)
            del test.rounds["warming up"]
            with test.load("never attached"):
                time.sleep(seconds)
            used = []
            for done in range(0, attaches, ATTACHES_A_ROUND):
                count = min(ATTACHES_A_ROUND, attaches - done)
                used.append(test.run_round(count, seconds))
                print(f"{done + count} attaches: {used[-1]}", file=sys.stderr)
            assert server.communicate("", timeout=60) == ("done\n", "") and server.returncode == 0
        finally:
            server.kill()
    test.print_table()
    print("Figures are medians of the rounds, except max. The recorder's merging is included.")
    print(", ".join(f"{name} {used[0][name]} to {used[-1][name]}" for name in used[0]))
    # The thread pool comes and goes; a leak would be one or more for each attach.
    for name in "descriptors", "threads":
        assert used[-1][name] - used[0][name] < max(attaches / 2, 10), f"{name} leak"
    print(f"{attaches} short attaches and {len(used)} long, {test.requests} requests, none failed")


def soak_while_unloading(directory, attaches):
    program = unloading.build(directory)
    runtimes = itertools.cycle([Runtime("net10"), Runtime("net8")])
    for done, runtime in zip(range(0, attaches, ATTACHES_A_PROCESS), runtimes):
        count = min(ATTACHES_A_PROCESS, attaches - done)
        with unloading.unloading(runtime, program, directory) as process:
            for _ in range(count - 1):
                unloading.attach_without_sampling(process, directory)
            unloading.record_and_check(process, directory / "unloading.trace")
        print(f"{done + count} attaches during unloading, the last on {runtime.name}", flush=True)


def main():
    parser = argparse.ArgumentParser(prog="make soak SOAK=", description=__doc__)
    parser.add_argument("--attaches", type=int, default=100, help="to the server")
    parser.add_argument("--unloading", type=int, default=10000, help="attaches during unloading")
    parser.add_argument("--seconds", type=float, default=3, help="of each steady phase, up to 20")
    options = parser.parse_args()
    if min(options.attaches, options.unloading) < 0 or not 0.5 <= options.seconds <= 20:
        parser.error("give 0 attaches or more, and from 0.5 to 20 seconds")
    if not aspnetcore():
        sys.exit("ASP.NET Core 10 is missing; put dotnet or micromamba on PATH and run it again")
    with tempfile.TemporaryDirectory() as directory:
        if options.attaches:
            soak(Path(directory), options.attaches, options.seconds)
        soak_while_unloading(Path(directory), options.unloading)


if __name__ == "__main__":
    main()
