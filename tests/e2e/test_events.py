"""Runtime events, from the real runtimes to `jitagent events` and the views."""

import contextlib
import json
import re
import signal
from collections import Counter

import pytest

from tests import support
from tests.support import AGENT, JITAGENT, ROOT, Trace, line_of, run, start

SOURCE = ROOT / "tests/programs/Events.cs"
GROUPS = "gc, exceptions, locks, alloc, loader, threads, eventsource, all"
MAIN = "Events.Main(string[])"


@pytest.fixture(scope="session")
def program(tmp_path_factory, mono):
    return support.mcs(SOURCE, tmp_path_factory.mktemp("events") / "Events.exe", "-debug")


@pytest.fixture(scope="session")
def recorded(tmp_path_factory, program):
    """Each runtime runs each scenario once."""
    traces = {}

    def trace_of(runtime, scenario):
        if (runtime.name, scenario) not in traces:
            path = tmp_path_factory.mktemp(runtime.name) / "trace"
            command = runtime.command(program, scenario)
            traces[runtime.name, scenario] = support.record(path, command, "--events", "all")
        return traces[runtime.name, scenario]

    return trace_of


@pytest.fixture
def known(recorded, runtime):
    return recorded(runtime, "known")


@pytest.fixture
def others(recorded, runtime):
    return recorded(runtime, "stacks+others+describe")


def events_of(path, *options):
    lines = run(JITAGENT, "events", getattr(path, "path", path), "--json", *options).stdout
    return [json.loads(line) for line in lines.splitlines()]


def own_exceptions(path):
    return [x for x in events_of(path, "-e", "exceptions") if x["type"] == "OrderRejected"]


def preloaded(directory, **variables):
    return dict(LD_PRELOAD=AGENT, JITAGENT_DIR=directory, JITAGENT_OUTPUT="none", **variables)


def check_known(trace):
    thrown = trace.stacks("--view", "exceptions").through("Events.Run")
    assert {stack[-2:]: n for stack, n in thrown.items()} == {
        ("Events.ThrowExceptions(int)", "OrderRejected"): 250
    }
    waits = trace.stacks("--view", "locks").through("Events.WaitForLock()")
    # The holder sleeps for 0.5 s, but on a busy machine either thread may be late.
    assert 300_000 <= waits.total() <= 1_000_000 and waits.through(MAIN) == waits
    forced = [x for x in events_of(trace, "-e", "gc") if x["reason"] == "induced"]
    assert len(forced) == 7
    assert all("Events.ForceCollections(int)" in x["stack"] for x in forced)


def test_known_program_is_reported_as_just_that(known):
    check_known(known)
    assert "warning:" not in known.result.stderr
    assert len(events_of(known, "-e", "gc")) == 7


def test_collections_have_pauses_and_sizes(known, runtime):
    collections = events_of(known, "-e", "gc")
    assert [x["number"] for x in collections] == list(range(1, 8))
    for gc in collections:
        assert (gc["generation"], gc["kind"]) == (1 if runtime.is_mono else 2, "blocking")
        assert 0 < gc["pause"] == gc["duration"] and gc["heap_after"] > 50_000
        if not runtime.is_mono:
            assert gc["heap_after"] == sum(gc[x] for x in "gen0 gen1 gen2 large pinned".split())


def test_json_is_in_order_and_exact(known):
    events = events_of(known)
    assert all({"time", "pid", "tid", "event"} <= set(event) for event in events)
    assert [event["time"] for event in events] == sorted(event["time"] for event in events)
    assert {x["message"] for x in own_exceptions(known)} == {'out of "stock"\n'}
    (wait,) = (
        x for x in events if "Events.WaitForLock()" in x.get("stack", []) and "type" not in x
    )
    assert wait["tid"] == wait["pid"]
    # The thread that held the lock is the one that ends as the wait does.
    ended = [x for x in events if x["event"] == "thread_end"][0]
    started = [x for x in events if x["event"] == "thread_start" and x["thread"] == ended["thread"]]
    assert started[0]["time"] < wait["time"] < ended["time"]


def test_list_and_summary(known):
    text = run(JITAGENT, "events", known.path).stdout
    place = f"in Events.ThrowExceptions(int) (Events.cs:{line_of(SOURCE, 'throw new OrderRej')})"
    assert text.count(place) - text.count(" alloc ") <= 250 <= text.count(place)
    summary = run(JITAGENT, "events", known.path, "--summary").stdout
    assert text.endswith(summary) and "7 gc" in summary
    for title, name, field in ("GC pauses", "gc", "pause"), ("JIT time", "jit", "duration"):
        events = events_of(known, "-e", name)
        total, count = re.search(title + r": ([\d.]+) ms in (\d+)", summary).groups()
        assert int(count) == len(events)
        assert float(total) == pytest.approx(sum(x[field] for x in events) / 1e6, abs=0.001)
    with_stacks = run(JITAGENT, "events", known.path, "-e", "locks", "--stacks").stdout
    assert "\tEvents.Contend() (Events.cs:" in with_stacks and " gc " not in with_stacks


def test_allocations_weigh_their_bytes(others):
    allocated = others.stacks("--view", "alloc")
    parcels = allocated.through("Events.AllocateParcels")
    buffers = allocated.through("Events.AllocateBuffers")
    assert {stack[-1] for stack in parcels} == {"Parcel<long>"}
    assert {stack[-1] for stack in buffers} == {"byte[]"}
    events = events_of(others, "-e", "alloc")
    for stacks, caller, truth in (parcels, "Parcels", 100e6), (buffers, "Buffers", 300e6):
        weights = [x["bytes"] for x in events if f"Events.Allocate{caller}" in str(x.get("stack"))]
        assert stacks.total() == sum(weights)
        # The first sample also has bytes from before, and the gap after the last may be wider.
        assert sum(weights[1:]) <= 1.01 * truth and truth <= sum(weights) + 3 * max(weights)
    assert {x["size"] for x in events if x["type"] == "Parcel<long>"} == {48}


def test_stacks_cross_native_and_emitted_code(others):
    through_libc, emitted, deep = (x["stack"] for x in own_exceptions(others))
    compare, sort = (
        through_libc.index(f"Events.{x}") for x in ("Compare(nint, nint)", "SortNatively()")
    )
    assert any("sort" in frame or "libc.so" in frame for frame in through_libc[compare:sort])
    assert any("__libc_start_main" in frame for frame in through_libc[through_libc.index(MAIN) :])
    assert emitted[3:5] == ["Emitted(System.Action)", "Events.CallEmitted()"]
    (inside,) = (x for x in events_of(others) if x.get("type") == "System.TimeoutException")
    assert inside["stack"][:2] == emitted[3:5]
    assert deep[1:] == ["Events.Descend(int)"] * 511 + ["[truncated]"]
    lines = others.stacks("--view", "exceptions", "--lines").ending_in("NullReferenceException")
    assert [stack[-2] for stack in lines] == [
        f"Events.FollowNull() (Events.cs:{line_of(SOURCE, '((int[])kept).Length')})"
    ]


def test_types_are_spelt_as_in_methods(others):
    for view, name in ("alloc", "Slot[]"), ("exceptions", "Full"):
        stacks = others.stacks("--view", view).through("Events.UseNestedTypes()")
        assert f"Events.Shelf<int>.{name}" in {stack[-1] for stack in stacks}


def test_event_sources(others, runtime):
    events = events_of(others, "-e", "eventsource")
    orders = events[:3]
    assert [(x["provider"], x["name"], x["id"]) for x in events[:5]] == [
        ("Shop-Orders", "Placed", 1),
        ("Shop-Orders", "Paid", 2),
        ("Shop-Orders", "Placed", 1),
        ("Shop-Orders", "Shipped", 3),
        ("Scales", "Weighed", events[4]["id"] if not runtime.is_mono else 1),
    ]
    assert all("Events.PlaceOrders()" in x["stack"] and MAIN in x["stack"] for x in orders)
    expected = [
        {"item": 'tea é"', "quantity": 3},
        {"amount": 2.5, "inCash": True, "change": -7},
        {"item": "cake", "quantity": 1},
        {
            "parcel": "00112233-4455-6677-8899-aabbccddeeff",
            "due": "2030-01-02T03:04:05.0000000Z",
            "day": 5,
            "bay": "B",
            "weight": 1.5,
            "note": "",
            "floor": -2,
        },
        {"weights": "[3, -4]", "unit": "kg"},
        {"payload": "010005000000"},
        {
            "fragile": True,
            "to.town": "Ely",
            "to.floor": 2,
            "batch": "00112233-4455-6677-8899-aabbccddeeff",
            "due": "2030-01-02T03:04:05.0000000Z",
        },
    ]
    assert " in Orders.Paid(" in run(JITAGENT, "events", others.path, "-e", "eventsource").stdout
    # The last two come from no event method.
    assert [x["payload"] for x in events] == (expected[:-2] if runtime.is_mono else expected)


def test_assemblies_and_the_pool(others, program):
    loads = {x["name"]: x for x in events_of(others, "-e", "loader")}
    assert loads["Events"]["path"] == str(program)
    assert "Events.LoadAssembly()" in loads["System.Numerics"]["stack"]
    first = events_of(others, "-e", "thread_pool")[0]
    assert first["action"] == "start" and first["workers"] >= 1 and first["tid"] != first["pid"]


def test_unloaded_assembly(coreclr, workloads, tmp_path):
    run(*coreclr.command(workloads, "context"), env=preloaded(tmp_path, JITAGENT_EVENTS="loader"))
    assert [x["name"] for x in events_of(tmp_path, "-e", "assembly_unload")] == ["shop"]


def test_stacks_cross_domains(mono, program, tmp_path):
    settings = preloaded(tmp_path, JITAGENT_EVENTS="exceptions,loader")
    run(*mono.command(program, "domain"), env=settings)
    (thrown,) = own_exceptions(tmp_path)
    assert thrown["stack"][0] == "Events.ThrowExceptions(int)" and MAIN in thrown["stack"]
    assert not any("[truncated]" in x["stack"] for x in events_of(tmp_path, "-e", "exceptions"))
    assert "System.Numerics" in {x["name"] for x in events_of(tmp_path, "-e", "assembly_unload")}


def test_background_collections_stay_on(runtime, program, tmp_path):
    run(*runtime.command(program, "old"), env=preloaded(tmp_path, JITAGENT_EVENTS="all"))
    collections = events_of(tmp_path, "-e", "gc")
    assert sorted(x["number"] for x in collections) == list(range(1, len(collections) + 1))
    background = [x for x in collections if x["kind"] == "background"]
    assert background and all(0 < x["pause"] < x["duration"] for x in background)


def test_many_threads_lose_nothing(runtime, program, tmp_path):
    settings = preloaded(tmp_path, JITAGENT_EVENTS="all", DOTNET_gcServer=1)
    assert run(*runtime.command(program, "crowd", 100), env=settings).stderr == ""
    events = events_of(tmp_path)
    counts = Counter(x["event"] for x in events)
    assert len(own_exceptions(tmp_path)) == counts["eventsource"] == 800
    assert 1 <= sum(x.get("reason") == "induced" for x in events) <= 16


def test_only_the_chosen_groups(mono, program, record):
    trace = record(mono.command(program, "flood", 0), "--events", "Locks, gc")
    assert {x["event"] for x in events_of(trace)} == {"jit"}
    assert trace.report("--view", "locks", "--format", "folded").stdout == ""
    assert "--events exceptions" in trace.report("--view", "exceptions", status=1).stderr


def test_every_profile_has_compilations(runtime, program, record):
    trace = record(runtime.command(program, "flood", 3))
    events = events_of(trace)
    assert {x["event"] for x in events} == {"jit"}
    (compiled,) = (x for x in events if x["method"] == "Events.ThrowExceptions(int)")
    assert compiled["duration"] > 0 and compiled["size"] > 0 and compiled["tier"]
    assert "--events all" in run(JITAGENT, "events", trace.path).stdout


def test_mono_option(mono, program, tmp_path):
    option = f"--profile=jitagent:dir={tmp_path},output=none,events=exceptions+alloc+jam"
    result = run("mono", option, program, "flood", 5000, env={"LD_PRELOAD": AGENT})
    assert "'jam'" in result.stderr and GROUPS in result.stderr
    assert {x["event"] for x in events_of(tmp_path)} == {"jit", "exception", "alloc"}


def test_unknown_names_list_the_valid_ones(tmp_path):
    result = run(JITAGENT, "record", "-o", tmp_path / "t", "--events", "gc,jam", "true", status=2)
    assert "'jam'" in result.stderr and GROUPS in result.stderr and not (tmp_path / "t").exists()
    assert GROUPS in run(JITAGENT, "events", tmp_path, "-e", "jam", status=2).stderr
    assert "neither a trace nor" in run(JITAGENT, "events", tmp_path, status=1).stderr


def test_providers_by_name(net10, program, tmp_path):
    providers = "Shop-Orders::4,System.Buffers.ArrayPoolEventSource:zz"
    settings = preloaded(tmp_path, JITAGENT_PROVIDERS=providers)
    result = run(*net10.command(program, "others+describe"), env=settings)
    assert "ArrayPoolEventSource:zz'" in result.stderr
    events = [x for x in events_of(tmp_path) if x["event"] != "jit"]
    assert [x["name"] for x in events] == ["Placed", "Paid", "Placed", "Shipped"]
    assert events[0]["stack"]


def test_events_beyond_the_size_limit_are_kept_for_a_recorder(mono, program, record):
    command = mono.command(program, "flood+others", 15_000)
    trace = record(command, "--events", "exceptions", env={"JITAGENT_MAX_SIZE": "1M"})
    thrown = trace.stacks("--view", "exceptions")
    assert thrown.ending_in("OrderRejected").total() == 15_000, trace.result.stderr
    # Code that is compiled afterwards still gets its name.
    assert trace.stacks().through("Events.AllocateParcels(long)")


@contextlib.contextmanager
def waiting(command, **options):
    with start(*command, **options) as process:
        try:
            assert process.stdout.readline() == "ready\n"
            yield process
            assert process.communicate("", timeout=60) == ("", "") and process.returncode == 0
        finally:
            process.kill()


def run_once(process):
    print(file=process.stdin, flush=True)
    assert process.stdout.readline() == "done\n"


def record_one_run(process, path, *options):
    with start(JITAGENT, "record", "-q", "-o", path, "-p", process.pid, *options) as recorder:
        try:
            assert "recording process" in recorder.stderr.readline()
            run_once(process)
            recorder.send_signal(signal.SIGINT)
            assert recorder.communicate(timeout=60)[1] == "" and recorder.returncode == 0
        finally:
            recorder.kill()
    return Trace(path)


@pytest.mark.parametrize("has_agent", [False, True])
def test_attach_turns_events_on_and_off(coreclr, program, tmp_path, has_agent):
    settings = preloaded(tmp_path / "logs") if has_agent else {}
    with waiting(coreclr.command(program, "wait", "known+others"), env=settings) as process:
        trace = record_one_run(process, tmp_path / "first", "--events", "all")
        check_known(trace)
        assert len(events_of(trace, "-e", "eventsource")) == 3
        assert trace.stacks("--view", "alloc").ending_in("Parcel<long>")
        trace = record_one_run(process, tmp_path / "second", "--events", "eventsource")
        counts = Counter(x["event"] for x in events_of(trace))
        assert set(counts) - {"jit"} == {"eventsource"} and counts["eventsource"] == 3
        run_once(process)
    if has_agent:
        assert len(events_of(tmp_path / "logs", "-e", "eventsource")) == 6


def test_attach_leaves_out_earlier_events(mono, program, tmp_path):
    settings = preloaded(tmp_path / "logs", JITAGENT_EVENTS="exceptions,locks")
    with waiting(mono.command(program, "wait", "flood", 9), env=settings) as process:
        run_once(process)
        trace = record_one_run(process, tmp_path / "trace")
    assert len(own_exceptions(trace)) == 9 and len(own_exceptions(tmp_path / "logs")) == 18
    assert trace.report("--view", "locks", "--format", "folded").stdout == ""
