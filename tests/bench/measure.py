"""Timing on a noisy machine: the contenders take turns, and each counts with its lower
quartile, since noise only ever adds."""

import os
import subprocess
import time
from collections import namedtuple

from tests.support import environment

Cost = namedtuple("Cost", "wall cpu megabytes pid")
results = []


def cost_of(*command, env=None, cwd=None):
    """CPU time and peak memory include the children that the command waited for."""
    began = time.perf_counter()
    quiet = dict(stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    process = subprocess.Popen(
        list(map(str, command)), env=environment(**(env or {})), cwd=cwd, **quiet
    )
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    assert process.returncode == 0, command
    wall = time.perf_counter() - began
    return Cost(wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, process.pid)


def lower_quartile(values):
    return sorted(values)[len(values) // 4]


def in_turns(rounds, **contenders):
    """Each contender is a function that returns a Cost."""
    costs = {name: [] for name in contenders}
    for number in range(rounds):
        order = list(contenders)
        for name in order[number % len(order) :] + order[: number % len(order)]:
            costs[name].append(contenders[name]())
    return {name: Cost(*map(lower_quartile, zip(*runs))) for name, runs in costs.items()}


def report(what, value, unit, detail, at_most=None, at_least=None):
    met = (at_most is None or value <= at_most) and (at_least is None or value >= at_least)
    target = f"at most {at_most:.3g}" if at_least is None else f"at least {at_least:.3g}"
    results.append(met)
    print(f"{'met   ' if met else 'MISSED'} {what}: {value:.3g}{unit} ({target}{unit}); {detail}")
