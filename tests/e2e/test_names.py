"""Every sample gets the name of the code that was there when it was taken."""

import re
from collections import defaultdict

import pytest

from tests.code_log import CODE_UNLOAD, MODULE_UNLOAD, logs_in
from tests.support import AGENT_HOST, NATIVE, is_unnamed, run


def test_six_three_one(runtime, workloads, record):
    stacks = record(runtime.command(workloads, "split", 2.5)).stacks().through("Shop.Split.Run")
    for name, expected in (("Six", 0.6), ("Three", 0.3), ("One", 0.1)):
        share = stacks.share(lambda stack: f"Shop.Split.{name}(int)" in stack, least=1000)
        assert share == pytest.approx(expected, abs=0.05)


def check_generations(trace, must_reuse=True):
    logs = logs_in(trace.path / "logs")
    assert len({log.header.pid for log in logs}) == 1
    loads = [load for log in logs for load in log.loads if re.search(r"Generation\d", load.name)]
    addresses = {load.address for load in loads}
    assert (
        len(addresses) < len({load.name for load in loads}) or not must_reuse
    ), "no address was reused"
    assert sum(len(log.of_type(CODE_UNLOAD) + log.of_type(MODULE_UNLOAD)) for log in logs) >= 20
    right = 0
    for generation in range(40):
        stacks = trace.stacks("--thread", f"g{generation}")
        found = {re.search(r"Generation\d+\(", frame) for frame in stacks.frames()} - {None}
        assert {match.group() for match in found} <= {f"Generation{generation}("}
        assert "[unknown]" not in stacks.frames()
        right += stacks.ending_in(f"Generation{generation}(int)").total()
    assert right > 200


def test_reused_addresses_of_dynamic_methods(runtime, workloads, record):
    check_generations(record(runtime.command(workloads, "dynamic")))


def test_unloading_of_collectible_assemblies(coreclr, workloads, record):
    """CoreCLR frees their code, but hands out fresh addresses for a long time."""
    check_generations(record(coreclr.command(workloads, "collectible")), must_reuse=False)


def test_reused_addresses_of_unloaded_domains(mono, workloads, record):
    check_generations(record(mono.command(workloads, "domains")))


def test_unloaded_code_is_unknown_and_a_fork_child_inherits(record):
    stacks = record([AGENT_HOST, "run", "first", "(fork)", "second", "(unload)"]).stacks()
    for leaf, expected in (("first", 0.5), ("second", 0.25), ("[unknown]", 0.25)):
        assert stacks.share(lambda stack: stack[-1] == leaf) == pytest.approx(expected, abs=0.08)


@pytest.mark.parametrize("compiler", ["roslyn_trace", "mcs_trace"])
def test_real_compilers_are_named(compiler, request):
    trace = request.getfixturevalue(compiler)
    assert trace.figure(r"([\d.]+)% of managed frames") >= 99
    # The same from the stacks alone: only stripped native libraries may lack names.
    named = unnamed = 0
    for stack, weight in trace.stacks().items():
        named += weight * sum(bool(re.match(r"(Microsoft|Mono|System)\.", f)) for f in stack)
        unnamed += weight * sum(
            bool(is_unnamed(frame) and re.search(r"unknown|\.dll|\.exe", frame)) for frame in stack
        )
    assert named > 10000 and unnamed < named / 100


def test_ready_to_run_names_agree_with_the_jits(roslyn_trace):
    tiers = defaultdict(set)
    for frame in roslyn_trace.stacks("--tiers").frames():
        name, _, tier = frame.rpartition(" [")
        tiers[name].add(tier.rstrip("]"))
    precompiled = {name for name in tiers if "ReadyToRun" in tiers[name]}
    instances = {name for name in precompiled if re.search(r"<[^(]*System\.__Canon[^(]*\(", name)}
    assert len(precompiled) > 1000 and len(instances) > 100
    assert not [name for name in precompiled if re.search(r"[?`]|!\d", name)]
    # A method is instrumented as Tier1 only if it started as ReadyToRun code, under the same name.
    (log,) = logs_in(roslyn_trace.path / "logs")
    rejitted = {load.name for load in log.loads if load.tier == "Tier1-Instrumented"}
    assert len(rejitted & precompiled) > 50 and len(rejitted & instances) > 5


def test_ready_to_run_code_is_named(coreclr, workloads, record):
    trace = record(coreclr.command(workloads, "throw", 0.5))
    frames = trace.stacks("--tiers").frames()
    assert any(re.match(r"System\..*\) \[ReadyToRun\]$", frame) for frame in frames)
    assert not [frame for frame in frames if is_unnamed(frame) and ".dll" in frame]


@pytest.mark.parametrize("build", ["workloads", "roslyn_workloads"])
def test_names_read_as_csharp(runtime, build, request, record):
    stacks = record(runtime.command(request.getfixturevalue(build), "names")).stacks()
    expected = {
        "Shop.Basket<int>.Scale.Weigh<long>(int, long[], ref double)",
        "Shop.Names.Everything.lambda#0(int)",
        "Shop.Names.Fetch [async]",
        "Shop.Names.Items [iterator]",
        "Shop.Names.Größe(int)",
    }
    if build == "roslyn_workloads":
        expected.add("Shop.Names.Everything.Helper(int)")
    assert {name for name in expected if not stacks.through(name)} == set(), stacks.frames()


def test_shared_generics_and_dynamic_signatures(coreclr, workloads, record):
    stacks = record(coreclr.command(workloads, "signatures")).stacks()
    generic = "System.Collections.Generic."
    expected = {
        "Shop.Basket<System.__Canon>.Scale.Weigh<long>(System.__Canon, long[], ref double)",
        f"Emitted({generic}List<int>, nint, Shop.Square, string, "
        f"{generic}Dictionary<int, long>.Enumerator)",
    }
    assert {name for name in expected if not stacks.through(name)} == set(), stacks.frames()


def test_stubs_have_a_label_and_a_caller(coreclr, workloads, record):
    settings = {"DOTNET_TieredPGO": 0}  # or the JIT would remove the interface call
    stacks = record(coreclr.command(workloads, "dispatch"), env=settings).stacks()
    stubs = stacks.through("Shop.Names.Dispatch").ending_in("[stub]")
    assert stubs.share(lambda stack: stack[-2] == "Shop.Names.Dispatch(int)") >= 0.99


def test_threads_and_children_of_a_native_program(record):
    stacks = record([NATIVE, "family"]).stacks().through("spin")
    assert stacks.share(lambda stack: "in_thread" in stack) == pytest.approx(0.5, abs=0.1)
    assert stacks.share(lambda stack: "in_child" in stack) == pytest.approx(0.5, abs=0.1)


CPP = """
#include <ctime>
namespace shop { template <class T> struct Till {
  __attribute__((noinline)) T add(T x) { for (int i = 0; i < 999999; i++) x = x * x + 1; return x; }
}; }
int main(int n, char **) { while (clock() < CLOCKS_PER_SEC / 4) n = shop::Till<unsigned>().add(n);
  return n == 7; }
"""
CPP_NAME = "shop::Till<unsigned int>::add(unsigned int)"


@pytest.mark.parametrize("symbols", ["symtab", "dynsym", "build-id", "debuglink", "none"])
def test_native_symbols(record, tmp_path, symbols):
    program = tmp_path / "till"
    flags = ["-rdynamic"] if symbols == "dynsym" else []
    run("g++", "-O1", "-g", "-Wl,--build-id", *flags, "-x", "c++", "-", "-o", program, input=CPP)
    address = re.search(r"0*(\w+) . _ZN4shop", run("nm", program).stdout).group(1)
    build_id = re.search(r"Build ID: (\w+)", run("readelf", "-n", program).stdout).group(1)
    debug = tmp_path / "till.debug"
    if symbols == "build-id":
        debug = tmp_path / f"debug/.build-id/{build_id[:2]}/{build_id[2:]}.debug"
        debug.parent.mkdir(parents=True)
    run("objcopy", "--only-keep-debug", "--compress-debug-sections", program, debug)
    if symbols != "symtab":
        run("strip", program)
    if symbols == "debuglink":
        run("objcopy", f"--add-gnu-debuglink={debug}", program)
    stacks = record([program], env={"JITAGENT_DEBUG_DIR": tmp_path / "debug"}).stacks()
    expected = f"[till+0x{address}]" if symbols == "none" else CPP_NAME
    in_program = stacks.where(lambda stack: not stack[-1].endswith("_[k]"))
    assert in_program.share(lambda stack: stack[-1] == expected) > 0.9
