"""What `--requests` costs a saturated service, against plain `record` and against dotnet-trace
with the same providers. The endpoint awaits once and then computes. Other costs of it, in
microseconds, are measured with, for example,

    python3 -m tests.bench.requests 200 0 --rounds 3"""

import argparse
import contextlib
import os
import tempfile
import time
from pathlib import Path

from tests import service
from tests.bench import servers
from tests.bench.measure import report
from tests.bench.servers import DOTNET_TRACE, RECORD, Contender

PEAK_SECONDS = 2  # so that what is measured is the lasting cost, with sampling
QUESTION = "httpContext.Request.Method;httpContext.Request.Path.Value"
ANSWER = f"{QUESTION};httpContext.Response.StatusCode"
SPECS = r"\n".join(
    f"Microsoft.AspNetCore/Microsoft.AspNetCore.{spec}"
    for spec in (
        f"Hosting.BeginRequest:-*Activity.TraceId;*Activity.SpanId;{QUESTION}",
        "Routing.EndpointMatched:-Request.Method;Request.Path.Value;Request.RouteValues.*Enumerate",
        f"Hosting.EndRequest:-{ANSWER}",
        f"Hosting.UnhandledException:-{ANSWER}",
    )
)
PROVIDERS = ",".join(
    [
        "Microsoft-DotNETCore-SampleProfiler",
        "Microsoft-Windows-DotNETRuntime:0x14001:4",
        "System.Threading.Tasks.TplEventSource:0x39:4",
        f'Microsoft-Diagnostics-DiagnosticSource:0x802:4:FilterAndPayloadSpecs="{SPECS}"',
    ]
)


class Service(servers.Service):
    contenders = {
        "record": Contender(RECORD),
        "requests": Contender(RECORD + " --requests"),
        "dotnet-trace": Contender(
            f"{DOTNET_TRACE} collect -o {{out}} -p {{pid}} --providers {PROVIDERS}"
        ),
    }

    def build(self):
        self.path = "/work/100000"
        return service.build("Service", self.directory, service.host(10), 10)

    @contextlib.contextmanager
    def watched_by(self, name):
        with super().watched_by(name) as watcher:
            time.sleep(PEAK_SECONDS if name == "requests" else 0)
            yield watcher

    def compute_for(self, microseconds):
        rounds, times = 20_000_000, []
        for _ in range(5):
            began = time.perf_counter()
            service.Client(self.address).ask(f"/work/{rounds}")
            times.append(time.perf_counter() - began)
        self.path = f"/work/{round(rounds * microseconds / 1e6 / min(times))}"


def measure(directory, costs=(200,), rounds=5, seconds=2, names=tuple(Service.contenders)):
    if os.geteuid() != 0:
        return print("left out: requests are measured as root")
    server = Service("kestrel", directory)
    with server.running(*server.user):
        with server.watched_by("requests"):  # until the code of the events is optimised
            server.load(3)
        for cost in costs:
            server.compute_for(cost)
            kept = server.take_turns(list(names), rounds, seconds)
            what = f"throughput at {cost} µs a request, --requests"
            detail = f"{server.spreads}, of {server.bare:.0f} requests a second"
            ratio = kept["requests"] / kept["record"]
            report(f"{what} / plain record", 100 * ratio, "%", detail, at_least=92)
            if "dotnet-trace" in kept:
                ratio = kept["requests"] / kept["dotnet-trace"]
                report(f"{what} / dotnet-trace", ratio, "x", "with the same providers", at_least=1)


def bench_requests(directory):
    measure(directory)


def bench_requests_sampled(directory):
    measure(directory, costs=(0,), names=("record", "requests"))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("costs", nargs="+", type=int)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--seconds", type=float, default=1)
    parser.add_argument("--contenders", nargs="+", default=list(Service.contenders))
    chosen = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        measure(Path(folder), chosen.costs, chosen.rounds, chosen.seconds, chosen.contenders)
