"""What the agent costs the JVM and Node, beside their own perf maps."""

from tests import jits
from tests.bench.measure import cost_of, in_turns, report
from tests.support import AGENT, take_perf_map


def compare(directory, what, command, peer_options, floor=None):
    """`floor` is an option that the agent implies, and whose own cost the detail tells of."""

    def run_with(options=(), **settings):
        cost = cost_of(command[0], *options, *command[1:], env=settings, cwd=directory)
        take_perf_map(cost.pid)
        for path in [*directory.glob("jit-*"), *directory.glob("isolate-*")]:
            path.unlink()
        return cost

    costs = in_turns(
        11,
        peer=lambda: run_with(peer_options),
        agent=lambda: run_with(LD_PRELOAD=AGENT, JITAGENT_DIR=directory),
        **({"floor": lambda: run_with([*peer_options, floor])} if floor else {}),
    )
    peer, agent = costs["peer"], costs["agent"]
    detail = f"wall time, the peer's {peer.wall:.2f} s; {agent.cpu / peer.cpu:.2f}x in CPU time"
    if floor:
        detail += f"; with {floor} the peer takes {costs['floor'].wall / peer.wall:.2f}x"
    report(f"{what} / {peer_options[-1]}", agent.wall / peer.wall, "x", detail, at_most=1.05)


def compare_javac(directory, version):
    command = jits.javac_compile(jits.find_java(version), directory, 20)
    options = ["-J-XX:+UnlockDiagnosticVMOptions", "-J-XX:+DumpPerfMapAtExit"]
    compare(directory, f"javac on OpenJDK {version}", command, options, "-J-XX:+DebugNonSafepoints")


def compare_tsc(directory, name):
    command = jits.tsc_compile(jits.find_node(name), directory, 100)
    compare(directory, f"tsc on {name}", command, ["--perf-basic-prof"])


def bench_jvm_17(directory):
    compare_javac(directory, 17)


def bench_jvm_25(directory):
    compare_javac(directory, 25)


def bench_node(directory):
    compare_tsc(directory, "node")


def bench_node_24(directory):
    compare_tsc(directory, "node24")
