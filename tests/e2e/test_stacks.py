"""Stacks are whole and have the right callers, judged against what does not share our code."""

import json
import re
import struct
from collections import Counter

import pytest

from tests import support
from tests.code_log import logs_in
from tests.e2e.conftest import ON_X86_64, needs_x86_64
from tests.support import AGENT, BUILD, NATIVE, run

ROOT = ["Program.Main", "Clock.RunFor"]
SIGNAL_RETURN = "__restore_rt" if ON_X86_64 else "__kernel_rt_sigreturn"


def own_methods(stack):
    """The workload's methods, without the lambdas that an optimising JIT may inline."""
    names = (re.match(r"Shop\.([\w.]+)\(", frame) for frame in stack)
    return [name.group(1) for name in names if name]


def is_whole(stack):
    return stack[1] != "[truncated]"


def has_callers(*allowed):
    return lambda stack: is_whole(stack) and own_methods(stack) in allowed


def check_all_whole(stacks):
    assert stacks.share(is_whole, least=300) >= 0.99


def test_qsort_sandwich(runtime, workloads, record):
    stacks = record(runtime.command(workloads, "sort")).stacks()
    check_all_whole(stacks)
    compare = ROOT + ["Stacks.Sort", "Stacks.Compare"]
    inside = stacks.through("Shop.Stacks.Compare(").where(
        lambda s: "Stacks.Compare" in own_methods(s)
    )
    assert inside.share(has_callers(compare, compare + ["Clock.Spin"])) >= 0.99
    assert inside.share(lambda stack: any(frame.startswith("qsort") for frame in stack)) >= 0.99


@pytest.mark.parametrize("depth", [600, 1000])
def test_deep_recursion(runtime, workloads, record, depth):
    stacks = record(runtime.command(workloads, f"recurse{depth}")).stacks()
    check_all_whole(stacks)
    expected = ROOT + ["Stacks.Recurse"] * depth + ["Clock.Spin"]
    assert stacks.ending_in("Clock.Spin").share(has_callers(expected)) >= 0.99


@pytest.mark.parametrize("workload, size", [("recurse9000", 65528), ("recurse600", 2048)])
def test_beyond_the_copy_is_marked(runtime, workloads, record, workload, size):
    trace = record(runtime.command(workloads, workload, 0.3), "--stack-size", size)
    spinning = trace.stacks().ending_in("Clock.Spin")
    assert spinning.share(is_whole) == 0
    assert spinning.frames() == {"[truncated]", "Shop.Stacks.Recurse(int)", "Shop.Clock.Spin(int)"}
    assert trace.figure(r"(\d+) too-deep") >= spinning.total()


def test_tiny_leaves(runtime, workloads, record):
    stacks = record(runtime.command(workloads, "leaves", 1.5)).stacks()
    check_all_whole(stacks)
    start = ROOT + ["Stacks.Leaves"]
    right = has_callers(*(start + [f"Stacks.{s}", f"Stacks.LeafOf{s}"] for s in ("Left", "Right")))
    assert stacks.ending_in("LeafOf").share(right) >= 0.99


def test_long_loops_and_osr(runtime, workloads, record):
    trace = record(runtime.command(workloads, "osr"))
    check_all_whole(trace.stacks())
    for method in ("LongLoop", "EndlessLoop"):
        loop = trace.stacks("--tiers").ending_in(method)
        assert loop.share(has_callers(["Program.Main", f"Stacks.{method}"])) >= 0.99
        assert runtime.is_mono or loop.share(lambda stack: "[Tier1-OSR]" in stack[-1]) > 0.9


def test_while_exceptions_are_thrown(runtime, workloads, record):
    stacks = record(runtime.command(workloads, "throw", 2)).stacks()
    check_all_whole(stacks)
    start = ROOT + ["Stacks.Catcher"]
    assert stacks.through("Catcher").share(lambda s: own_methods(s)[:3] == start) >= 0.99
    for handler, owner in (("InFinally", "Middle"), ("InCatch", "Catcher")):
        tail = [f"Stacks.{owner}", f"Stacks.{handler}", "Clock.Spin"]
        spinning = stacks.through(handler).ending_in("Clock.Spin")
        assert spinning.share(lambda s: own_methods(s)[-3:] == tail, least=20) >= 0.99


def test_while_hardware_faults_become_exceptions(runtime, workloads, record):
    trace = record(runtime.command(workloads, "faults", 2))
    stacks = trace.stacks()
    assert stacks.share(is_whole, least=300) >= 0.7
    assert stacks.share(lambda s: is_whole(s) or SIGNAL_RETURN in s) >= 0.99
    # Mono has no alternate stack on arm64.
    assert "signal-stack" in trace.report().stdout or (runtime.is_mono and not ON_X86_64)
    for method in ("Faults.Length", "Faults.Divide"):
        expected = has_callers(ROOT + ["Faults.Catcher", method])
        faulted = stacks.through(method)
        assert faulted.share(lambda s: expected(s) or SIGNAL_RETURN in s, least=100) >= 0.99
    assert (
        stacks.share(lambda stack: "[stub]" in stack[:-1] and not stack[-1].endswith("_[k]")) < 0.01
    )


def test_against_the_runtimes_own_stack_trace(runtime, workloads, record):
    trace = record(runtime.command(workloads, "routes"))
    routes = [line.split() for line in trace.result.stdout.splitlines()]
    assert len(routes) == 12 and len({tuple(route[1:]) for route in routes}) > 6
    for thread, *expected in routes:
        spinning = trace.stacks("--thread", thread).ending_in("Clock.Spin")
        found = {tuple(re.findall(r";Shop\.Stacks\.(\w+)", ";".join(stack))) for stack in spinning}
        assert found == {tuple(expected)}


def step_through(runtime, workloads, directory, **variables):
    settings = dict(LD_PRELOAD=AGENT, JITAGENT_DIR=directory, JITAGENT_OUTPUT="none", **variables)
    command = ["env", *(f"{name}={value}" for name, value in settings.items())]
    command += runtime.command(workloads, "step-throw")
    lines = run(BUILD / "tests/single_step", directory, *command).stdout.splitlines()
    steps = Counter(tuple(line.split("\t")[:2]) for line in lines)
    places = {place for _, place in steps}
    for method in ("LargeFrame", "Allocating", "Switch", "LeafOfLeft", "Compare", "InFinally"):
        assert any(f".{method}(" in place for place in places), method
    # Code that switches to another context has, for a few instructions, no caller to find.
    switching = re.compile(r"libcoreclr\.so|libgcc_s\.so.*|\[trampoline: exception handling\].*")
    missed = {step: count for step, count in steps.items() if step[0] != "right"}
    assert not [step for step in missed if not switching.fullmatch(step[1])], missed
    assert sum(missed.values()) < len(lines) / 200, missed
    return places


def test_every_instruction_by_single_stepping(runtime, workloads, tmp_path):
    places = step_through(runtime, workloads, tmp_path)
    assert runtime.is_mono or any("[Tier1-OSR]" in place for place in places)
    # The data in these depends on the heap's address, so stepping would only now and then fail.
    log = logs_in(tmp_path)[-1]
    data = log.path.read_bytes()
    trampolines = [load for load in log.loads if load.name == "[trampoline: jit]"]
    assert bool(trampolines) == runtime.is_mono
    rule = (1, 7, 8, 2, 7, 0) if ON_X86_64 else (1, 31, 0, 1, 30, 0)
    frameless = struct.pack("<3IHHiHHi", 4, 28, 0, *rule)
    assert all(load.code + frameless in data for load in trampolines)
    # Those of one compilation are one piece, and one alone has 14 bytes at most.
    if trampolines and ON_X86_64:  # on arm64 they lie apart
        assert max(len(load.code) for load in trampolines) > 3 * 14


def test_every_optimised_instruction_by_single_stepping(coreclr, workloads, tmp_path):
    places = step_through(coreclr, workloads, tmp_path, DOTNET_TieredCompilation=0)
    assert any("[FullOpts]" in place for place in places)


@pytest.mark.parametrize("compiler", ["roslyn_trace", "mcs_trace"])
def test_real_compilers_reach_their_roots(compiler, request):
    trace = request.getfixturevalue(compiler)
    share = trace.stacks().share(is_whole, least=500)
    assert share >= 0.97
    assert trace.figure(r"([\d.]+)% whole") == pytest.approx(100 * share, abs=0.11)


def test_against_libunwind():
    result = json.loads(run(BUILD / "tests/against_libunwind").stdout)
    assert result["frames"] > 15 * result["samples"]
    assert min(result["agreed"], result["whole"]) >= 0.995 * result["samples"]


def test_through_a_signal_handler(record):
    stacks = record([NATIVE, "signal"]).stacks().through("spin")
    order = re.compile(r";main;interrupted;.*;in_handler;spin")
    assert stacks.share(lambda s: is_whole(s) and order.search(";".join(s))) >= 0.99


def test_through_the_vdso_and_the_plt(record):
    stacks = record([NATIVE, "clock", 1], "-F", 9999).stacks()
    inside = stacks.where(lambda stack: re.search(r"vdso|^__kernel_|@plt", stack[-1]))
    assert inside.share(lambda stack: is_whole(stack) and "read_clock" in stack) >= 0.99
    assert inside.where(lambda stack: "@plt" not in stack[-1])


def test_across_stack_pages_that_were_never_touched(record):
    """The kernel's copy ends there, until the recorder has seen the first of them."""
    stacks = record([NATIVE, "buffer", 1]).stacks().through("with_unused_buffer")
    assert stacks.share(is_whole) > 0.5


def test_frame_that_is_found_through_an_index_register(record):
    trace = record([NATIVE, "array", 0.2])
    inside = trace.stacks().ending_in("behind_an_array")
    assert inside.share(lambda s: is_whole(s) and "run_behind_an_array" in s) == 1
    assert "warning:" not in trace.result.stderr


def test_debug_frame_alone(record, tmp_path):
    program = tmp_path / "native"
    flags = ["-O2", "-g", "-fno-asynchronous-unwind-tables", "-D_GNU_SOURCE"]
    run("gcc", *flags, support.ROOT / "tests/programs/native.c", "-o", program)
    run("strip", "--keep-section=.debug_frame", program)
    assert record([program, "signal"]).stacks().share(is_whole) >= 0.97


def test_garbage_stack_invents_nothing(record):
    trace = record([NATIVE, "garbage"])
    spinning = trace.stacks().where(lambda stack: stack[-1] == "spin")
    assert set(spinning) == {("native", "[truncated]", "wreck_stack", "spin")}
    assert trace.figure(r"(\d+) bad-return-address") >= spinning.total() > 50


@needs_x86_64
def test_instruction_lengths_agree_with_objdump(roslyn_trace, tmp_path):
    (log,) = logs_in(roslyn_trace.path / "logs")
    jitted = tmp_path / "jitted"
    jitted.write_bytes(b"".join(load.code for load in log.loads))
    libc = re.search(r"=> (\S*libc\.so\S*)", run("ldd", NATIVE).stdout).group(1)
    listing = run("objdump", "-D", "-b", "binary", "-m", "i386:x86-64", "--insn-width=16", jitted)
    listing = listing.stdout + run("objdump", "-d", "--insn-width=16", libc).stdout
    # objdump counts the FWAIT before an x87 instruction as part of it.
    found = set(re.findall(r"(?m)^ *\w+:\t(?!9b )([0-9a-f ]+?) *\t(?!.*\(bad\))", listing))
    assert len(found) > 50000 and any(code.startswith("62 ") for code in found)
    assert run(BUILD / "tests/instruction_lengths", input="\n".join(found) + "\n").stdout == ""
