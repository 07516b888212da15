"""Logical stacks and the await view, in a console program that awaits in every way."""

import re

import pytest

from tests import service, support
from tests.support import Stacks, record, start

ROUNDS = 8
CHAINS = {
    "Checkout;Price",
    "Valued;Lookup",
    "Both;Branch",
    "Offload;Job",
    "Offload;AsyncJob",
    "Stream",
    "Stream;Rows",
    "First.Handle;Price",
    "Second.Handle;Branch",
    "Overlap;Cache",
    "Shared<System.__Canon>",
    "Shared<System.__Canon>;Price",
}


@pytest.fixture(scope="module")
def command(coreclr, once):
    major, dotnet = coreclr.major, support.dotnet(coreclr.major)
    return once(
        f"awaits{major}", lambda at: service.build("Awaits", at, dotnet, major, ["NETCore"])
    )


@pytest.fixture(scope="module")
def trace(command, once):
    return once(
        f"{command[1].parent.name}-trace",
        lambda directory: record(directory / "trace", [*command, ROUNDS], "--requests"),
    )


def chains(stacks, leaf=""):
    """The frames below the process and above `leaf`, spelt briefly."""
    brief = Stacks()
    for stack, weight in stacks.items():
        text = ";".join(stack[1:])
        text = text.split(f";Awaits.{leaf}(")[0] if leaf else text
        brief[(re.sub(r"Awaits\.| \[async\]|\(\)", "", text),)] += weight
    return brief


def test_logical_stacks_are_whole_and_right(trace):
    found = chains(trace.stacks("--async").through("Awaits.Crunch"), "Crunch")
    expected = {(f"Main;{chain}",) for chain in CHAINS} | {("[truncated];Pooled",)}
    assert expected <= found.keys(), found
    assert found.share(expected.__contains__) >= 0.95, found


def test_each_moment_of_a_wait_counts_once(trace):
    waits = chains(trace.stacks("--view", "await"))
    mean = {chain.removeprefix("Main;"): us / ROUNDS / 1000 for (chain,), us in waits.items()}
    assert mean["Overlap;Database"] >= 75 and mean["Overlap;Cache"] >= 15, waits
    assert mean["Overlap;Database"] > 2 * mean["Overlap;Cache"], waits
    assert mean["Stream;Rows"] >= 14 and mean["Stream"] >= 5, waits
    for outer in "Main", "Overlap", "Checkout":
        assert mean.get(outer, 0) < 0.1 * mean["Overlap;Database"], waits


def test_a_chain_from_before_the_attach_is_marked_as_cut(command, tmp_path):
    with start(*command, 10_000) as program:
        try:
            program.stdout.readline()
            path = tmp_path / "trace"
            support.run(
                support.JITAGENT, "record", "--requests", "-o", path, "-d", 1.5, "-p", program.pid
            )
        finally:
            program.kill()
    found = chains(support.Trace(path).stacks("--async").through("Awaits.Crunch"), "Crunch")
    assert found.share(lambda stack: stack[0].startswith("[truncated];"), least=20) >= 0.95, found
    assert ("[truncated];Both;Branch",) in found
