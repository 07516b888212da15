"""Methods that .NET has inlined."""

import json
import subprocess

import pytest

from tests import support
from tests.support import JITAGENT, ROOT, Trace, line_of, run, start

SOURCE = ROOT / "tests/programs/Inlined.cs"
OUTER = "Inlined.Outer(Box<string>, long, int)"
MIDDLE = "Inlined.Middle(long, int)"
HEAVY = "Inlined.Heavy(long, int)"
LIGHT = "Box<System.__Canon>.Light(long, int)"
ROUNDS = 9000
FAST = ("-F", 4000)


@pytest.fixture(scope="module")
def program(once, net10):
    def build(place):
        return support.roslyn_for_all_runtimes(SOURCE, place / "inlined.exe", "-debug:portable")

    return once("inlined", build)


def recorded(once, runtime, program):
    command = runtime.command(program, ROUNDS)
    return once(f"inlined-{runtime.name}", lambda at: support.record(at / "trace", command, *FAST))


@pytest.fixture(scope="module")
def trace(once, coreclr, program):
    return recorded(once, coreclr, program)


def at(method, marker):
    return f"{method} (Inlined.cs:{line_of(SOURCE, marker)})"


def test_shares(trace):
    stacks = trace.stacks().through(OUTER)
    heavy = stacks.share(lambda s: s[s.index(OUTER) :][:3] == (OUTER, MIDDLE, HEAVY), 1000)
    light = stacks.share(lambda s: s[s.index(OUTER) :][:2] == (OUTER, LIGHT), 1000)
    assert heavy == pytest.approx(0.75, abs=0.03) and light == pytest.approx(0.25, abs=0.03)


def test_each_frame_has_its_own_line(trace):
    stacks = trace.stacks("--lines")
    heavy = at(OUTER, "the heavy call"), at(MIDDLE, "the inner call"), at(HEAVY, "the heavy loop")
    light = at(OUTER, "the light call"), at(LIGHT, "the light loop")
    assert stacks.ending_in(HEAVY).share(lambda s: s[-3:] == heavy) > 0.98
    assert stacks.ending_in(LIGHT).share(lambda s: s[-2:] == light) > 0.98


@pytest.fixture(scope="module")
def calls(once, coreclr, net10):
    def build(place):
        source = ROOT / "tests/programs/InlinedCalls.cs"
        return support.roslyn_for_all_runtimes(source, place / "calls.exe")

    command = coreclr.command(once("inlined-calls", build))
    name = f"inlined-calls-{coreclr.name}"
    return once(name, lambda at: support.record(at / "trace", command, *FAST)).stacks()


def paths(stacks, outer, callee):
    """What stands between the two methods, in all stacks that have both."""
    short = ([frame.split("(")[0].removeprefix("Calls.") for frame in stack] for stack in stacks)
    return {tuple(s[s.index(outer) + 1 : s.index(callee)]) for s in short if callee in s}


@pytest.mark.parametrize("callee", ["AfterInlined", "FromBoth", "ByDelegate"])
def test_a_call_after_an_inlined_method_is_not_under_it(calls, callee):
    assert paths(calls, "Outer", callee) == {()}


def test_a_recursive_call_is_not_under_what_made_its_argument(calls):
    pairs = (pair for stack in calls for pair in zip(stack, stack[1:]))
    callers = {caller.split("(")[0] for caller, callee in pairs if "Calls.Halve(" in callee}
    assert callers - {"Calls.Main"} == {"Calls.Halve"}


def test_a_call_from_an_inlined_method_is_under_it(calls):
    assert paths(calls, "Outer", "FromInlined") == {("Calling",)}
    assert paths(calls, "Outer", "ByInlinedDelegate") == {("Invoking",)}
    assert paths(calls, "Outer", "AfterNested") == {("Nested",)}
    assert paths(calls, "Outer", "FromWrapper") in ({("Calling",)}, {("Calling", "Wrapper")})


def test_no_inline(trace):
    folded = trace.stacks("--no-inline")
    assert not folded.frames() & {MIDDLE, HEAVY, LIGHT}
    assert folded.through(OUTER).total() == trace.stacks().through(OUTER).total()
    lines = trace.stacks("--no-inline", "--lines").through(OUTER)
    assert lines.share(lambda s: s[-1] == at(OUTER, "the heavy call")) > 0.6


def test_annotate_finds_an_inlined_method(trace):
    text = run(JITAGENT, "annotate", trace.path, "Heavy").stdout
    assert text.startswith(f"{HEAVY} is inlined into\n{OUTER} [")
    assert f"inlined {LIGHT}  Inlined.cs:{line_of(SOURCE, 'the light loop')}  for (" in text
    assert "Inlined.Twice(long)" in text


def contained(trace, method):
    text = run(JITAGENT, "annotate", trace.path, method).stdout
    return set(text.split("does not tell:\n  ")[1].split("\n\n")[0].split("\n  "))


def moved(before, after):
    """A share alone also moves with the runtime's start, which an attach does not see."""
    lines = run(JITAGENT, "diff", before.path, after.path, "--json").stdout.splitlines()
    rows = (row for row in map(json.loads, lines) if abs(row["change"]) > 25)
    return [row for row in rows if row["after"] != pytest.approx(row["before"], rel=0.4)]


def test_without_offsets(coreclr, program, trace, tmp_path):
    """The program has waited for the attach, so its methods are compiled after it."""
    with start(*coreclr.command(program, ROUNDS, "wait")) as waiting:
        assert waiting.stdout.readline() == "ready\n"
        command = [JITAGENT, "record", "-o", tmp_path / "trace", "-p", waiting.pid]
        with start(*command, stdin=subprocess.DEVNULL) as recorder:
            next(line for line in recorder.stderr if "Ctrl" in line)
            waiting.communicate("\n", timeout=60)
            recorder.communicate(timeout=60)
    attached = Trace(tmp_path / "trace")
    assert {MIDDLE, HEAVY, "Inlined.Twice(long)"} <= contained(attached, "Outer")
    assert not moved(trace, attached) and not moved(attached, trace)


def test_diff_of_a_method_that_one_run_inlines(once, net10, program, record, tmp_path):
    apart = support.roslyn_for_all_runtimes(SOURCE, tmp_path / "apart.exe", "-d:APART")
    called = record(net10.command(apart, ROUNDS))
    assert called.stacks("--no-inline").ending_in(HEAVY)
    command = net10.command(program, ROUNDS)
    unknown = support.record(tmp_path / "other", command, env={"DOTNET_RichDebugInfo": ""})
    assert HEAVY not in unknown.stacks().frames()
    for inlined in recorded(once, net10, program), unknown:
        assert not moved(called, inlined) and not moved(inlined, called)


def test_what_precompiled_code_contains(roslyn_trace):
    inlined = contained(roslyn_trace, "System.Threading.ThreadPoolWorkQueue.Dispatch()")
    assert any(name.startswith("System.Threading.ThreadPoolWorkQueue.") for name in inlined)
    assert all(name.startswith("System.") for name in inlined)
