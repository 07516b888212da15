"""How often `diff --threshold` is wrong about real programs.

Each program is recorded 49 times, in random order: 25 times as it is, and 24 times with a tenth
more work, which is all in one chore in half of them and spread evenly in the others. The 100
comparisons of each kind are drawn from those recordings, so they are not independent."""

import random
from concurrent.futures import ThreadPoolExecutor

from tests import support
from tests.bench.measure import report
from tests.jits import find_node
from tests.other_jits import find_python

PROGRAMS = support.ROOT / "tests/programs/gate"
KINDS = {"none": 25, "one": 12, "all": 12}
GATES = [
    ("shares of four runs a side", 4, ["--threshold", 3], ["one"]),
    ("amounts of ten runs a side", 10, ["--absolute", "--threshold", 5], ["one", "all"]),
    ("amounts of single runs", 1, ["--absolute", "--threshold", 5], ["one", "all"]),
]


def record_runs(directory, command, *options, env=None):
    order = [kind for kind, count in KINDS.items() for _ in range(count)]
    random.Random(1).shuffle(order)
    runs = {kind: [] for kind in KINDS}
    for number, kind in enumerate(order):
        path = directory / f"{kind}-{number}"
        support.record(path, [*command, kind], "-q", "-F", 4999, *options, env=env)
        runs[kind].append(path)
    return runs


def fails(sides, options):
    result = support.run(
        support.JITAGENT, "diff", *sides[0], "vs", *sides[1], *options, status=None
    )
    assert result.returncode == 0 or "over the threshold" in result.stderr, result.stderr
    return result.returncode


def judge(name, runs):
    choose = random.Random(2)
    for what, count, options, kinds in GATES:
        drawn = [choose.sample(runs["none"], 2 * count) for _ in range(100)]
        alike = [(some[:count], some[count:]) for some in drawn]
        slower = [
            (choose.sample(runs["none"], count), choose.sample(runs[kind], count))
            for kind in kinds * (100 // len(kinds))
        ]
        with ThreadPoolExecutor(2) as pool:
            alarms, caught = (
                sum(pool.map(fails, pairs, [options] * 100)) for pairs in (alike, slower)
            )
        report(f"{name}, {what}: false alarms", alarms, "", "of 100", at_most=0)
        detail = f"of 100, in {' or '.join(kinds)} of the chores"
        report(f"{name}, {what}: 10% regressions caught", caught, "", detail, at_least=95)


def bench_gate_dotnet(directory):
    program = support.mcs(PROGRAMS / "Chores.cs", directory / "chores.exe")
    command = support.Runtime("net10").command(program)
    judge("diff on .NET", record_runs(directory, command, env={"DOTNET_TieredCompilation": 0}))


def bench_gate_node(directory):
    judge("diff on Node", record_runs(directory, [find_node("node"), PROGRAMS / "chores.js"]))


def bench_gate_python(directory):
    command = [find_python("3.12"), PROGRAMS / "chores.py"]
    judge("diff on CPython", record_runs(directory, command, "--python"))
