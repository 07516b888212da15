"""What the agent costs CPython, beside its own perf map, and lli, which has none."""

from tests.bench.measure import cost_of, in_turns, report
from tests.other_jits import compile_for_lli, find_python
from tests.support import AGENT, take_perf_map

# Many functions that run once, and then many calls.
PYTHON_WORK = """
import argparse, asyncio, ast, decimal, email.message, inspect, json, unittest
for _ in range(4): ast.unparse(ast.parse(inspect.getsource(argparse)))
"""


def cost_in(directory, *command, **settings):
    cost = cost_of(*command, env=settings, cwd=directory)
    take_perf_map(cost.pid)
    for path in directory.glob("jit-*"):
        path.unlink()
    return cost


def compare_python(directory, version):
    python = find_python(version)
    settings = {"LD_PRELOAD": AGENT, "JITAGENT_DIR": directory, "JITAGENT_PYTHON": 1}
    costs = in_turns(
        13,
        bare=lambda: cost_in(directory, python, "-c", PYTHON_WORK),
        peer=lambda: cost_in(directory, python, "-X", "perf", "-c", PYTHON_WORK),
        agent=lambda: cost_in(directory, python, "-c", PYTHON_WORK, **settings),
    )
    bare, peer, agent = (costs[name] for name in ("bare", "peer", "agent"))
    detail = (
        f"agent {agent.wall / bare.wall:.2f}x and peer {peer.wall / bare.wall:.2f}x of "
        f"{bare.wall:.2f} s; in CPU time {agent.cpu / peer.cpu:.2f}x of the peer"
    )
    report(f"CPython {version} / -X perf", agent.wall / peer.wall, "x", detail, at_most=1.05)


def bench_python_312(directory):
    compare_python(directory, "3.12")


def bench_python_315(directory):
    compare_python(directory, "3.15")


def bench_lli(directory):
    count = 500
    body = "int f@(int n) { int s = 0; while (n--) s += s % 7 ? n : @; return s; }\n"
    calls = "".join(f"f{number}(9);" for number in range(count))
    functions = "".join(body.replace("@", str(number)) for number in range(count))
    (directory / "large.c").write_text(f"{functions} int main(void) {{ {calls} }}")
    program = compile_for_lli(directory / "large.c", directory, "-O1", "-g")
    settings = {"LD_PRELOAD": AGENT, "JITAGENT_DIR": directory, "JITAGENT_LINES": 1}
    costs = in_turns(
        13,
        bare=lambda: cost_in(directory, "lli", program),
        agent=lambda: cost_in(directory, "lli", program, **settings),
    )
    bare, agent = costs["bare"], costs["agent"]
    detail = f"{count} functions in {bare.wall:.2f} s; in CPU time {agent.cpu / bare.cpu:.2f}x"
    report("lli / no agent", agent.wall / bare.wall, "x", detail, at_most=1.05)
