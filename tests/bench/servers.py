"""What recording costs a saturated JSON service, with `wrk` on loopback.

A machine's speed drifts by more than recording costs, so see slices.py for how they are compared.
To measure only some contenders:

    python3 -m tests.bench.servers kestrel record record-user --rounds 20"""

import argparse
import contextlib
import copy
import os
import shutil
import signal
import statistics
import tempfile
import time
from collections import Counter, defaultdict, namedtuple
from pathlib import Path

from tests import soak
from tests.bench.clients import loading, middle, spread
from tests.bench.measure import report
from tests.bench.slices import SLICE_SECONDS, by_killing, by_pausing
from tests.support import BUILD, ROOT, dotnet, run, start

WARMING_SECONDS = 10
SETTLING_SECONDS = 0.6
LEARNING_SECONDS = 3  # until `record` has read the files that it unwinds through
PAIRS_IN_A_ROUND = 4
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
ON_CPUS = ("record", "record-99Hz", "perf-a")
ONLY_DOTNET = ("timer", "dotnet-trace")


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
    def running(self, *prefix, warming=WARMING_SECONDS):
        # It would watch its folder, and stall for 250 ms at each trace that is written there.
        variables = {"HOME": self.directory, "DOTNET_hostBuilder__reloadConfigOnChange": "false"}
        with start(*prefix, *self.command, env=variables, cwd=self.directory) as self.server:
            try:
                self.address = self.server.stdout.readline().strip()
                assert self.address.startswith("http://127.0.0.1:"), "it did not start on loopback"
                self.load(warming)
                yield
                self.server.communicate("", timeout=60)
            finally:
                self.server.kill()

    def loading(self, pause=0):
        return loading(self.address + self.path, self.directory, pause)

    def load(self, seconds, pause=0):
        with self.loading(pause) as client:
            time.sleep(seconds)
        return client.total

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
                yield watcher
            finally:
                watcher.send_signal(signal.SIGINT)
                watcher.communicate(timeout=120)

    def take_turns(self, names, rounds, seconds):
        """The part of the throughput that each contender leaves, with each turn between two bare
        ones. It is coarse, but also right for one whose cost outlasts it for a moment."""
        ratios = defaultdict(list)
        with self.loading() as client:
            time.sleep(SETTLING_SECONDS)
            bare = [client.rate(seconds)]
            for name in names * rounds:
                with self.watched_by(name) as watcher:
                    time.sleep(2 * SETTLING_SECONDS)
                    watched = client.rate(seconds)
                    assert watcher.poll() is None, watcher.communicate()
                bare.append(client.rate(seconds))
                ratios[name].append(watched / statistics.fmean(bare[-2:]))
        self.bare = statistics.median(bare)
        self.spreads = {name: spread(turns) for name, turns in ratios.items()}
        return {name: middle(turns) for name, turns in ratios.items()}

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


def take_pairs(service, name, rounds):
    """Of the server's rate with the contender and without."""
    if name == "dotnet-trace":  # whose end, by a rundown, costs more than its sampling
        return [
            (service.take_turns([name], 1, 0.5)[name] * service.bare, service.bare)
            for _ in range(rounds // 4 + 1)
        ]
    pairs = []
    with service.loading() as client:
        if name in ON_CPUS:
            with service.watched_by(name) as watcher:
                time.sleep(LEARNING_SECONDS)
                return by_pausing(
                    watcher, lambda: client.rate(SLICE_SECONDS), PAIRS_IN_A_ROUND * rounds
                )
        for _ in range(rounds):
            with service.watched_by(name) as watcher:
                time.sleep(SETTLING_SECONDS)
                pairs += by_killing(watcher, client)
    return pairs


def report_kept(what, pairs, target):
    ratios = [watched / bare for watched, bare in pairs if bare]
    kept = 100 * middle(ratios)
    detail = f"{spread(ratios)}, of {statistics.median(bare for _, bare in pairs):.0f} a second"
    if target:
        report(f"throughput of {what}", kept, "%", detail, at_least=target)
    else:
        print(f"       throughput of {what}: {kept:.3g}%; {detail}")
    return kept


def report_throughput(service, names, rounds):
    kept = {}
    for name in names:
        pairs = take_pairs(service, name, rounds)
        kept[name] = report_kept(f"{service.name} under {name}", pairs, CONTENDERS[name].target)
    peers = [peer for peer in PEERS if peer in kept]
    if peers and "record" in kept:
        best = max(peers, key=kept.get)
        ratio = kept["record"] / kept[best]
        report(f"throughput of {service.name} / the best peer's", ratio, "x", best, at_least=1)
    if service.name == "kestrel" and {"record", "perf-a"} <= kept.keys():
        report_shares(service)


def report_shares(service):
    """Both record the same moments."""
    with service.watched_by("record"), service.watched_by("perf-a"):
        service.load(4)
    ours = service.shares(service.directory / "record.out/perf.data")
    theirs = service.shares(service.directory / "perf-a.out")
    detail = ", ".join(f"{kind} {ours[kind]:.1f} against {theirs[kind]:.1f}" for kind in theirs)
    furthest = max(abs(ours[kind] - theirs[kind]) for kind in ours + theirs)
    report("shares against perf record -a", furthest, " points", detail, at_most=3)


def report_latency(service, names, rounds):
    full = service.load(1).rate
    pause = 1
    while (rate := service.load(0.5, pause).rate) > 0.55 * full:
        pause += 1
    for name in names:
        assert name in ON_CPUS, f"{name} cannot be paused"
        with service.watched_by(name) as watcher:
            service.load(LEARNING_SECONDS, pause)
            pairs = by_pausing(watcher, lambda: service.load(0.4, pause).p99, rounds)
        ratios = [watched / bare for watched, bare in pairs]
        usual = statistics.median(bare for _, bare in pairs)
        what = f"p99 of {service.name} at half load under {name}"
        detail = f"{spread(ratios)}, of {usual:.0f} µs at {rate / full:.0%} load"
        if name in PEERS:
            print(f"       {what}: {middle(ratios):.3g}x; {detail}")
        else:
            report(what, middle(ratios), "x", detail, at_most=1.05)


def measure(name, directory, names=(), rounds=25, reporter=report_throughput):
    if os.geteuid() != 0:
        return print(f"left out: {name} is measured as root")
    names = names or [one for one in CONTENDERS if name == "kestrel" or one not in ONLY_DOTNET]
    service = Service(name, directory)
    with service.running(*service.user, *service.agent):
        reporter(service, list(names), rounds)


def bench_server_kestrel(directory):
    measure("kestrel", directory)


def bench_server_node(directory):
    measure("node", directory)


def bench_server_latency(directory):
    measure("kestrel", directory, ["record", "perf-a"], 40, report_latency)


def twin_of(service):
    twin = copy.copy(service)
    twin.directory = Path(tempfile.mkdtemp(dir=service.directory))
    twin.directory.chmod(0o777)
    return twin


def bench_server_from_its_start(directory, rounds=15):
    """A killed recorder leaves its command running, and so each turn needs a new server."""
    if os.geteuid() != 0:
        return print("left out: a launched server is measured as root")
    service = Service("kestrel", directory)
    record = [service.jitagent, "record", "-q", "-o"]
    with service.running(*record, "root.out", "--"), service.loading() as client:
        time.sleep(SETTLING_SECONDS)
        pairs = by_pausing(service.server, lambda: client.rate(SLICE_SECONDS), 100)
    report_kept("kestrel under record --", pairs, 95)
    pairs = []
    for _ in range(rounds):
        with service.running(*service.user, *record, "user.out", "--", warming=2):
            with service.loading() as client:
                time.sleep(SETTLING_SECONDS)
                pairs += by_killing(service.server, client)
    report_kept("kestrel under record -- as a user", pairs, 92)


def compare_twins(one, other, rounds):
    turns = [(one.load(0.1).rate, other.load(0.1).rate) for _ in range(rounds)]
    return sum(rate for rate, _ in turns) / sum(rate for _, rate in turns)


def bench_server_between_attaches(directory, rounds=5):
    """Two processes differ, so they are compared before and after one of them is recorded."""
    untouched = Service("kestrel", directory)
    ratios = []
    with untouched.running():
        for _ in range(rounds):
            recorded = twin_of(untouched)
            with recorded.running():
                before = compare_twins(recorded, untouched, 20)
                with recorded.watched_by("record"):
                    recorded.load(1)
                ratios.append(compare_twins(recorded, untouched, 20) / before)
    what = "throughput of kestrel between attaches"
    report(what, 100 * middle(ratios), "%", spread(ratios), at_least=99)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("server", choices=("kestrel", "node"))
    parser.add_argument("contenders", nargs="+", choices=CONTENDERS)
    parser.add_argument("--rounds", type=int, default=10)
    parser.add_argument("--latency", action="store_true", help="p99 at half load instead")
    chosen = parser.parse_args()
    reporter = report_latency if chosen.latency else report_throughput
    with tempfile.TemporaryDirectory() as folder:
        turns = chosen.contenders, chosen.rounds
        measure(chosen.server, Path(folder), *turns, reporter)
