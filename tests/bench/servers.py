"""What recording costs a saturated JSON service, with `wrk` on loopback.

Each turn of a contender stands between two of the bare server and is divided by their mean. The
median of those ratios counts. Chosen contenders alone are measured with, for example,

    python3 -m tests.bench.servers kestrel record record-user --rounds 4 --seconds 1"""

import argparse
import contextlib
import os
import shutil
import signal
import statistics
import tempfile
import time
from collections import Counter, defaultdict, namedtuple
from pathlib import Path

from tests import soak
from tests.bench.measure import report
from tests.support import BUILD, ROOT, dotnet, run, start

CONNECTIONS = 128
WARMING_SECONDS = 10
SETTLING_SECONDS = 1
NOBODY = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
DOTNET_TRACE = ROOT / ".deps/dotnet-trace/dotnet-trace"

# In a command, {pid} is the server's and {out} a path to write to. `target` is the percentage of
# the throughput to keep; a peer has none.
Contender = namedtuple("Contender", "command target is_root", defaults=(None, True))
RECORD = "{jitagent} record -o {out} -p {pid}"
CONTENDERS = {
    "record": Contender(RECORD, 95),
    "record-user": Contender(RECORD, 92, is_root=False),
    "record-99Hz": Contender(RECORD + " -F 99", 99),
    "off-cpu": Contender(RECORD + " --off-cpu", 85),
    "off-cpu-user": Contender(RECORD + " --off-cpu", 70, is_root=False),
    "timer": Contender(RECORD + " --sampler timer", 92, is_root=False),
    "perf-p": Contender("perf record -g -F 999 -B -N -o {out} -p {pid}"),
    "perf-a": Contender("perf record -g -F 999 -B -N -o {out} -a"),
    "dotnet-trace": Contender(f"{DOTNET_TRACE} collect -o {{out}} -p {{pid}}"),
}
PEERS = [name for name, contender in CONTENDERS.items() if not contender.target]
ONLY_DOTNET = ("timer", "dotnet-trace")

Load = namedtuple("Load", "rate p99")


class Service:
    """The server is an ordinary user's, so that both root and that user can record it."""

    contenders = CONTENDERS
    path = "/orders/1"

    def __init__(self, name, directory):
        self.name, self.directory = name, directory
        directory.chmod(0o777)
        for folder in "bin", "lib":
            shutil.copytree(BUILD / folder, directory / folder)
        self.jitagent = directory / "bin/jitagent"
        self.user = NOBODY if os.geteuid() == 0 else []
        if name == "kestrel":
            self.command, self.agent = self.build(), []
        else:
            script = shutil.copy(ROOT / "tests/programs/json_server.js", directory)
            self.command = ["node", script]
            self.agent = ["env", f"LD_PRELOAD={directory}/lib/libjitagent.so"]

    def build(self):
        return [soak.aspnetcore(), soak.build_server(self.directory)]

    @contextlib.contextmanager
    def running(self, *prefix):
        # It would watch its folder, and stall for 250 ms at each trace that is written there.
        variables = {"HOME": self.directory, "DOTNET_hostBuilder__reloadConfigOnChange": "false"}
        with start(*prefix, *self.command, env=variables, cwd=self.directory) as self.server:
            try:
                self.address = self.server.stdout.readline().strip()
                assert self.address.startswith("http://127.0.0.1:"), "it did not start on loopback"
                self.load(WARMING_SECONDS)
                yield
                self.server.communicate("", timeout=60)
            finally:
                self.server.kill()

    def load(self, seconds, pause=0):
        """Each connection pauses for so many milliseconds between its requests."""
        script = self.directory / "load.lua"
        script.write_text(soak.SUMMARY + (f"\ndelay = function() return {pause} end" * bool(pause)))
        options = ["-t1", f"-c{CONNECTIONS}", "-d60", "-s", script]
        with start("wrk", *options, self.address + self.path) as client:
            time.sleep(seconds)
            client.send_signal(signal.SIGINT)
            summary = client.communicate()[0].splitlines()[-1]
        requests, microseconds, errors, _, p99, *_ = map(int, summary.split())
        assert not errors, f"{errors} of {requests} requests failed"
        return Load(requests / microseconds * 1e6, p99)

    @contextlib.contextmanager
    def watched_by(self, name):
        contender, out = self.contenders[name], self.directory / f"{name}.out"
        words = contender.command.format(jitagent=self.jitagent, out=out, pid=self.server.pid)
        user = [] if contender.is_root else self.user
        variables = {"DOTNET_ROOT": dotnet(10).parent, "HOME": self.directory}
        with start(*user, *words.split(), env=variables, cwd=self.directory) as watcher:
            try:
                if "{jitagent}" in contender.command:
                    next(line for line in watcher.stderr if "recording process" in line)
                self.load(SETTLING_SECONDS)
                yield
                assert watcher.poll() is None, watcher.communicate()
            finally:
                watcher.send_signal(signal.SIGINT)
                watcher.communicate(timeout=120)

    def take_turns(self, names, rounds, seconds, pause=0):
        """For each contender, the median Load as a part of the bare server's."""
        ratios = defaultdict(list)
        bare = [self.load(seconds, pause)]
        for name in names * rounds:
            with self.watched_by(name):
                watched = self.load(seconds, pause)
            bare.append(self.load(seconds, pause))
            ratios[name].append([2 * w / (a + b) for w, a, b in zip(watched, *bare[-2:])])
        self.bare = Load(*map(statistics.median, zip(*bare)))
        self.spreads = {
            name: " ".join(f"{100 * rate:.0f}" for rate, _ in sorted(turns))
            for name, turns in ratios.items()
        }
        return {name: Load(*map(statistics.median, zip(*turns))) for name, turns in ratios.items()}

    def shares(self, samples):
        """Percentages by the sampled instruction, as stock perf reads them."""
        kinds = Counter()
        for line in run("perf", "script", "-fG", "-Fpid,ip,dso", "-i", samples).stdout.splitlines():
            pid, address, place = line.split(maxsplit=2)
            if int(pid) == self.server.pid:
                is_native = ".so" in place or "vdso" in place
                kind = "kernel" if int(address, 16) >> 63 else "runtime" if is_native else "managed"
                kinds[kind] += 1
        return Counter({kind: 100 * count / kinds.total() for kind, count in kinds.items()})


def report_throughput(service, names, rounds, seconds):
    kept = service.take_turns(names, rounds, seconds)
    for name, load in kept.items():
        what = f"throughput of {service.name} under {name}"
        detail = f"turns {service.spreads[name]}, of {service.bare.rate:.0f} requests a second"
        if name in PEERS:
            print(f"       {what}: {100 * load.rate:.3g}%; {detail}")
        else:
            report(what, 100 * load.rate, "%", detail, at_least=CONTENDERS[name].target)
    peers = [peer for peer in PEERS if peer in kept]
    if peers and "record" in kept:
        best = max(peers, key=lambda peer: kept[peer].rate)
        ratio = kept["record"].rate / kept[best].rate
        report(f"throughput of {service.name} / the best peer's", ratio, "x", best, at_least=1)
    if service.name == "kestrel" and {"record", "perf-a"} <= kept.keys():
        report_shares(service)


def report_shares(service):
    ours = service.shares(service.directory / "record.out/perf.data")
    theirs = service.shares(service.directory / "perf-a.out")
    detail = ", ".join(f"{kind} {ours[kind]:.1f} against {theirs[kind]:.1f}" for kind in theirs)
    furthest = max(abs(ours[kind] - theirs[kind]) for kind in ours + theirs)
    report("shares against perf record -a", furthest, " points", detail, at_most=3)


def report_latency(service, rounds, seconds):
    pause = max(1, round(1000 * CONNECTIONS / service.load(seconds).rate))
    ratio = service.take_turns(["record"], rounds, seconds, pause)["record"].p99
    detail = f"of {service.bare.p99 / 1000:.2f} ms at {service.bare.rate:.0f} requests a second"
    report(f"p99 of {service.name} at half load", ratio, "x", detail, at_most=1.05)


def measure(name, directory, names=(), rounds=7, seconds=2, with_latency=True):
    if os.geteuid() != 0:
        return print(f"left out: {name} is measured as root")
    names = names or [one for one in CONTENDERS if name == "kestrel" or one not in ONLY_DOTNET]
    service = Service(name, directory)
    with service.running(*service.user, *service.agent):
        report_throughput(service, list(names), rounds, seconds)
        if with_latency:
            report_latency(service, rounds, seconds)


def bench_server_kestrel(directory):
    measure("kestrel", directory)


def bench_server_node(directory):
    measure("node", directory)


def bench_server_from_its_start(directory):
    """Each turn needs a process of its own, and those differ more than the turns of one."""
    service = Service("kestrel", directory)
    record = [service.jitagent, "record", "-q", "-o"]
    prefixes = {"bare": [], "record --": [*record, "root.out", "--"]}
    prefixes["record -- as a user"] = [*service.user, *record, "user.out", "--"]
    rates = defaultdict(list)
    for name, prefix in [*prefixes.items()] * 5:
        with service.running(*prefix):
            rates[name].append(service.load(3).rate)
    bare = statistics.median(rates.pop("bare"))
    for (name, turns), target in zip(rates.items(), (95, 92)):
        kept, detail = 100 * statistics.median(turns) / bare, f"of {bare:.0f} requests a second"
        report(f"throughput of kestrel under {name}", kept, "%", detail, at_least=target)


def bench_server_between_attaches(directory):
    """Two servers take turns, of which one has been recorded."""
    services = [Service("kestrel", Path(tempfile.mkdtemp(dir=directory))) for _ in range(2)]
    untouched, recorded = services
    with untouched.running(), recorded.running():
        with recorded.watched_by("record"):
            recorded.load(1)
        ratios = [recorded.load(2).rate / untouched.load(2).rate for _ in range(7)]
    kept, detail = 100 * statistics.median(ratios), "against a server that was never recorded"
    report("throughput of kestrel between attaches", kept, "%", detail, at_least=99)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("server", choices=("kestrel", "node"))
    parser.add_argument("contenders", nargs="+", choices=CONTENDERS)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--seconds", type=float, default=1)
    parser.add_argument("--latency", action="store_true", help="also p99 at half load")
    chosen = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        turns = chosen.contenders, chosen.rounds, chosen.seconds
        measure(chosen.server, Path(folder), *turns, chosen.latency)
