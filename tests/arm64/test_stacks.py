"""Names and stacks on each runtime. One process does everything, since a start takes seconds."""

import functools

import pytest

from tests.arm64.machine import dotnet_or_mono
from tests.e2e.test_names import check_generations
from tests.support import JITAGENT, WORKLOADS, line_of, run

pytestmark = pytest.mark.usefixtures("programs")
brief = pytest.mark.brief

SECONDS_OF_SCENES = {"split": 5, "sort": 0.5, "recurse600": 0.5, "leaves": 0.5, "lines": 0.4}
JAVA = ["java", "-XX:CompileCommand=quiet", "-XX:CompileCommand=exclude,Shares::interpreted"]
# A scene's first turn may all go into loading and compiling.
JAVA_SCENES = "shares,shares,shares,callback,callback,callback,deep,deep,alternate"
SPLIT_OF_SHOP = [f"Shop.Split.{name}(int)" for name in ("Six", "Three", "One")]
SPLIT_OF_JAVA = ["Shares.six(", "Shares.three(", "Shares.one("]
SPLIT_OF_NODE = ["six ", "three ", "one "]
ENOUGH = 3000  # samples of a split, for 3 points to be over three standard deviations


def parts_of_split(trace, names):
    """Without the warming up under these methods, which the emulator makes long."""
    loops = (*names, "Shares.spin(long, int) [C2]", "Shares.mix(long) [C2]")
    stacks = trace.stacks("--tiers").where(lambda stack: stack[-1].startswith(loops))
    return [stacks.through(name).total() for name in names]


def record_enough(guest, command_at, names, *options):
    """The guest counts as CPU time what a busy host withholds, but takes no samples then. So the
    program is given more time, by the factor that `command_at` takes, until it has enough."""
    factor = 1
    for _ in range(3):
        trace = guest.record(command_at(factor), *options)
        found = sum(parts_of_split(trace, names))
        if found >= ENOUGH:
            return trace
        factor *= min(1.4 * ENOUGH / (found + 1), 6)
    pytest.fail(f"only {found} samples in {names}: {trace.stacks()}")


@pytest.fixture(scope="module")
def trace_of(guest):
    def java_at(factor):
        return [*JAVA, "Shares", JAVA_SCENES, int(1200 * factor)]

    def shop_at(runtime, factor):
        scenes = (f"{name}:{seconds * factor:.2f}" for name, seconds in SECONDS_OF_SCENES.items())
        return dotnet_or_mono(runtime, "shop", ",".join(scenes))

    @functools.cache
    def trace_of(runtime):
        if runtime == "java":
            return record_enough(guest, java_at, SPLIT_OF_JAVA, "-F", 1499)
        return record_enough(guest, functools.partial(shop_at, runtime), SPLIT_OF_SHOP)

    return trace_of


@pytest.fixture(params=["mono", "dotnet"])
def shop(request, trace_of):
    return trace_of(request.param)


def check_split(trace, names):
    parts = parts_of_split(trace, names)
    assert [part / sum(parts) for part in parts] == pytest.approx([0.6, 0.3, 0.1], abs=0.03)


def check_named_and_whole(trace):
    assert trace.figure(r"([\d.]+)% of managed frames") >= 99
    assert trace.figure(r"([\d.]+)% whole") >= 99, trace.report().stdout


@brief
def test_six_three_one(shop):
    check_split(shop, SPLIT_OF_SHOP)


@brief
def test_named_and_whole(shop):
    check_named_and_whole(shop)


@brief
def test_through_a_native_callback(shop):
    def has_libc_between(stack):
        sort = [index for index, frame in enumerate(stack) if "Shop.Stacks.Sort" in frame]
        return sort and any("qsort" in frame for frame in stack[sort[0] :])

    assert shop.stacks().through("Stacks.Compare").share(has_libc_between) >= 0.99


@brief
def test_600_frames(shop):
    deep = shop.stacks().through("Stacks.Recurse").ending_in("Clock.Spin")
    assert deep.share(lambda stack: stack.count("Shop.Stacks.Recurse(int)") == 600) >= 0.99
    assert deep.whole() == deep


def check_callers_of_leaves(trace):
    for side in "Left", "Right":
        leaves = trace.stacks("--no-inline").ending_in(f"LeafOf{side}(")
        expected = ("Shop.Stacks.Leaves(int)", f"Shop.Stacks.{side}(int)")
        assert leaves.share(lambda stack: stack[-3:-1] == expected, least=5) >= 0.99


@brief
def test_a_leaf_has_the_caller_that_the_link_register_names(shop):
    check_callers_of_leaves(shop)


def test_a_leaf_has_its_caller_in_a_chain_of_frame_pointers(guest):
    check_callers_of_leaves(guest.record(["./shop", "leaves", 2], "--call-graph", "fp"))


@brief
def test_lines_and_instructions_on_another_machine(shop):
    hot = f"Workloads.cs:{line_of(WORKLOADS, 'the hot line')}"
    assert shop.stacks("--lines").ending_in("Names.Lines").share(lambda s: hot in s[-1]) >= 0.9
    listing = run(JITAGENT, "annotate", shop.path, "Shop.Names.Lines(int)").stdout
    assert hot in listing and "x29, x30" in listing


@brief
def test_kernel_and_precompiled_frames(trace_of):
    stacks = trace_of("dotnet").stacks("--tiers")
    assert stacks.through("el0t_64_sync_[k]").whole().through("Shop.Program.Main")
    assert any(name.startswith("System.") and "[ReadyToRun]" in name for name in stacks.frames())


def test_java(trace_of):
    trace = trace_of("java")
    stacks = trace.stacks()
    check_split(trace, SPLIT_OF_JAVA)
    check_named_and_whole(trace)
    called_back = stacks.through("Shares.calledBack")
    assert called_back.share(lambda s: "JVM_CallStackWalk" in s and "Shares.main" in str(s)) >= 0.99
    deep = stacks.through("Shares.deep").through("Shares.bottom")
    assert deep.share(lambda s: str(s).count("Shares.descend") == 600 and "main" in str(s)) >= 0.99
    mixed = stacks.through("Shares.interpreted").through("Shares.spin")
    assert mixed.share(lambda s: str(s).count("Shares.interpreted") == 3, least=10) >= 0.97


def test_node(guest):
    def node_at(factor):
        return ["node", "shares.js", "shares", int(5000 * factor)]

    trace = record_enough(guest, node_at, SPLIT_OF_NODE)
    check_split(trace, SPLIT_OF_NODE)
    check_named_and_whole(trace)


@pytest.mark.parametrize("runtime", ["mono", "dotnet"])
def test_reused_addresses_are_never_misnamed(guest, runtime):
    check_generations(guest.record(dotnet_or_mono(runtime, "shop", "dynamic")))


@pytest.mark.parametrize("runtime", ["mono", "dotnet"])
def test_exceptions_faults_and_stubs(guest, runtime):
    trace = guest.record(dotnet_or_mono(runtime, "shop", "throw:2,faults:2,glue:2,osr:0.2"))
    check_named_and_whole(trace)
    assert trace.stacks().through("Stacks.InCatch").share(lambda s: "Catcher" in str(s), 5) >= 0.99
