"""The LTTng-UST sink, with a real session daemon and babeltrace2."""

import contextlib
import functools
import json
import os
import shutil
import signal
import struct
from pathlib import Path

import pytest

from tests import lttng
from tests.e2e.conftest import require
from tests.support import Runtime, wait_until

pytestmark = pytest.mark.extended

FIRST_ADDRESS = 0x10000000
PRIVATE = "Microsoft-Windows-DotNETRuntimePrivate"


@pytest.fixture(scope="module")
def user():
    require(lttng.is_installed(), "LTTng")
    with lttng.new_user() as user:
        yield user


class Host:
    def __init__(self, user, program=None, **variables):
        variables = {"JITAGENT_OUTPUT": "lttng"} | variables
        self.process = user.start(program or user.home / "tests/lttng_host", env=variables)

    def order(self, line):
        print(line, file=self.process.stdin, flush=True)
        return int(self.process.stdout.readline())

    def threads(self, pid):
        """Without the one that looks after the log."""
        count = 0
        for thread in Path(f"/proc/{pid}/task").iterdir():
            with contextlib.suppress(FileNotFoundError, ProcessLookupError):
                count += (thread / "comm").read_text() != "jitagent-log\n"
        return count

    def end(self):
        _, errors = self.process.communicate(timeout=60)
        assert self.process.returncode == 0, errors
        return errors


def numbers_of(events):
    return [(address - FIRST_ADDRESS) // 16 for address in events.values("address")]


def test_loads_and_unloads(user):
    session = user.session("jitagent:*")
    host = Host(user)
    for order in ("module 7", "load 0 3 7", "unload 1 2", "module-unload 7"):
        pid = host.order(order)
    assert host.end() == ""
    events = session.finish().named("jitagent:(code|module)_.*", vpid=pid)
    assert [name.split(":")[1] for name in events.values("event")] == [
        "module_load",
        *["code_load"] * 3,
        "code_unload",
        "module_unload",
    ]
    assert events.named(".*", id=7, name="Module", path="/module")
    assert events.named(
        ".*", name="Host.Method2(int, string)", address=FIRST_ADDRESS + 32, size=16, tier="Tier0"
    ).values("module") == [7]
    assert events.named("jitagent:code_unload", address=FIRST_ADDRESS + 16, size=32)


def test_code_that_moves_leaves_its_old_place(user):
    session = user.session("jitagent:code_*")
    host = Host(user)
    host.order("load 0 1")
    host.order("move 0 5")
    host.end()
    events = session.finish()
    assert events.values("event") == [f"jitagent:code_{x}" for x in ("load", "unload", "load")]
    assert numbers_of(events) == [0, 0, 5] and events[2]["name"] == events[0]["name"]


def test_filters_see_numbers_and_text(user):
    condition = f'name == "*Method1*" && address > {FIRST_ADDRESS + 11 * 16} && tier == "Tier0"'
    session = user.session("jitagent:code_load", "--filter", condition)
    host = Host(user)
    host.order("load 0 30")
    host.end()
    assert numbers_of(session.finish()) == list(range(12, 20))


def test_each_late_session_gets_its_own_dump_of_the_live_code(user):
    host = Host(user)
    for order in ("module 1", "module 2", "load 0 5 1", "load 5 5 2", "unload 1 2"):
        host.order(order)
    first = user.session("jitagent:statedump*")
    first.order("stop")  # LTTng takes orders in turn, so the dump is over by now
    first.order("start")
    first.order("regenerate", "statedump", "--session")
    first.order("stop")
    host.order("module-unload 2")
    idle = user.session("jitagent:statedump*")
    second = user.session("jitagent:statedump*").finish()
    assert numbers_of(second.named(".*_code")) == [0, 3, 4]
    assert second.named(".*_module").values("id") == [1]
    assert second.named(".*_end", code_count=3, is_whole=1)
    assert numbers_of(first.finish().named(".*_code")) == [0, 3, 4, 5, 6, 7, 8, 9] * 3
    assert len(idle.finish().named(".*_begin")) == 1
    host.end()


def test_a_dump_larger_than_the_buffers_is_whole(user):
    host = Host(user)
    host.order("load 0 6000")
    channel = ("--subbuf-size=32k", "--num-subbuf=4")
    events = user.session("jitagent:statedump*", channel=channel).finish()
    host.end()
    assert sorted(numbers_of(events.named(".*_code"))) == list(range(6000))


def test_a_fork_child_has_its_own_ids_and_its_parents_code(user):
    session = user.session("jitagent:*")
    host = Host(user)
    parent = host.order("load 0 1")
    child = host.order("fork")
    assert host.threads(child) == 1  # as long as it might only exec
    host.order("load 1 1")
    grandchild = host.order("fork")
    host.order("load 2 1")
    host.order("fork")  # this one exits without a word
    assert host.end() == ""
    events = session.finish()
    loads = events.named("jitagent:code_load")
    assert loads.values("vpid") == loads.values("vtid") == [parent, child, grandchild]
    assert numbers_of(events.named("jitagent:statedump_code", vpid=grandchild)) == [0, 1]


def test_forking_while_other_threads_trace(user):
    session = user.session("jitagent:code_load", "--filter", 'name == "child*"')
    user.run(user.home / "tests/agent_host", "fork-busy", env={"JITAGENT_OUTPUT": "lttng"})
    assert len(set(session.finish().values("vpid"))) == 40


def test_a_child_made_behind_libcs_back_stays_silent(user):
    session = user.session("jitagent:code_load")
    result = user.run(
        user.home / "tests/agent_host", "fork", "raw", env={"JITAGENT_OUTPUT": "lttng"}
    )
    assert "which fork() did not make" in result.stderr
    assert session.finish().values("name") == ["before0", "after2"]


def test_without_a_daemon_the_program_runs(user):
    host = Host(user, LTTNG_HOME=user.directory())
    host.order("load 0 3")
    assert host.end() == ""


def test_without_the_library_the_program_runs_and_is_told_once(user):
    copy = user.directory()
    shutil.copytree(user.home / "tests", copy / "tests")
    shutil.copytree(user.home / "lib", copy / "lib", ignore=lambda *_: ["libjitagent-lttng.so"])
    host = Host(user, copy / "tests/lttng_host")
    pid = host.order("load 0 3")
    assert host.end().count("there will be no LTTng events") == 1
    assert list((user.home / "logs").glob(f"jit-{pid}-*.log"))


def stop_daemon(user):
    """Its threads can go on answering for a moment after the signal is sent."""
    user.daemon.send_signal(signal.SIGSTOP)
    os.waitpid(user.daemon.pid, os.WUNTRACED)


def test_a_hung_daemon_holds_nothing_up_and_gets_the_code_when_it_wakes(user):
    session = user.session("jitagent:*")
    stop_daemon(user)
    try:
        # With this LTTng would wait for ever, so any answer shows that it was not asked.
        host = Host(user, LTTNG_UST_REGISTER_TIMEOUT=-1)
        pid = host.order("load 0 3")
        other = Host(user, LTTNG_UST_REGISTER_TIMEOUT=-1)
        other.order("load 0 1")
        assert "does not answer" in other.end()
    finally:
        user.daemon.send_signal(signal.SIGCONT)
    wait_until(lambda: "jitagent:code_load" in user.run("lttng", "list", "-u").stdout)
    wait_until(lambda: host.threads(pid) == 3)  # ours has done its work
    host.end()
    assert numbers_of(session.finish().named("jitagent:statedump_code")) == [0, 1, 2]


def test_a_daemon_that_hangs_later_holds_up_no_fork_and_no_exit(user):
    session = user.session("jitagent:*")
    host = Host(user, LTTNG_UST_REGISTER_TIMEOUT=-1)
    host.order("load 0 1")
    stop_daemon(user)
    try:
        host.order("fork")
        host.order("load 1 1")
        assert "does not answer" in host.end()
    finally:
        user.daemon.send_signal(signal.SIGCONT)
    assert numbers_of(session.finish().named("jitagent:code_load")) == [0]


RUNTIME_NAMES = "GCS* GCE* GCH* Exception* Contention* MethodLoad* MethodJitting* Module* Assembly*"
RUNTIME_NAMES += " Thread* EventSource TypeLoadStop Allocation* GCAllocationTick_V4"
EVERYTHING = ["jitagent:*", "DotNETRuntimePrivate:*GC*"]
EVERYTHING += [f"DotNETRuntime:{name}" for name in RUNTIME_NAMES.split()]


@pytest.fixture(scope="module")
def traced(user):
    @functools.cache
    def trace(name, scenario):
        session = user.session(",".join(EVERYTHING))
        command = user.events_program(Runtime(name), scenario)
        assert user.run(*user.with_agent(JITAGENT_EVENTS="all"), *command).stderr == ""
        return session.finish()

    return lambda runtime, scenario: trace(runtime.name, scenario)


def test_the_known_program(runtime, traced):
    events = traced(runtime, "known")
    thrown = events.named("jitagent:exception", type="OrderRejected")
    assert thrown.values("message") == ['out of "stock"\n'] * 250
    assert events.methods(thrown[0])[0] == "Events.ThrowExceptions(int)"
    assert "Events.Main(string[])" in events.methods(thrown[-1])
    (wait,) = [lock for lock in events.named("jitagent:lock") if lock["duration"] > 200e6]
    assert wait["duration"] < 900e6 and "Events.WaitForLock()" in events.methods(wait)
    forced = [gc for gc in events.named("jitagent:gc") if gc["time"] > thrown[-1]["time"]]
    forced = [gc for gc in forced if gc["reason"].startswith("induced")]
    assert len(forced) == 7 and all(gc["pause"] and gc["heap_after"] for gc in forced)
    (sleeping,) = events.named("jitagent:jit", name="Events.SleepOneSecond()")
    (contending,) = events.named("jitagent:jit", name="Events.HoldLock()")
    assert sleeping["duration"] > 0 and contending["time"] - sleeping["time"] >= 1


def test_the_other_events(runtime, traced):
    events = traced(runtime, "others")
    parcels = events.named("jitagent:alloc", type="Parcel<long>", size=48)
    assert 50e6 < sum(parcels.values("bytes")) < 150e6
    assert "Events.AllocateParcels(long)" in events.methods(parcels[0])
    assert events.named("jitagent:assembly_load", name="System.Numerics")
    assert events.named("jitagent:thread_start") and events.named("jitagent:thread_pool")


def test_the_runtimes_own_names_and_fields(coreclr, traced):
    events = traced(coreclr, "known")
    thrown = events.named("DotNETRuntime:ExceptionThrown_V1", ExceptionType="OrderRejected")
    assert thrown.values("ExceptionMessage") == ['out of "stock"\n'] * 250
    assert set(thrown.values("ExceptionHRESULT")) == {0x80131500}
    starts = events.named("DotNETRuntime:GCStart_V2", Reason=1, Depth=2)
    assert starts.values("Count") == events.named(".*:GCEnd_V1").values("Count") == [*range(1, 8)]
    heap = events.named("DotNETRuntime:GCHeapStats_V2")
    assert len(heap) == 7 and heap[-1]["GenerationSize2"] > 0 and heap[-1]["GCHandleCount"] > 0
    assert 200e6 < max(events.named(".*:ContentionStop_V1").values("DurationNs")) < 900e6
    (method,) = events.named(".*:MethodLoadVerbose_V1", MethodName="WaitForLock")
    (code,) = events.named("jitagent:code_load", name="Events.WaitForLock()")
    assert (method["MethodStartAddress"], method["MethodSize"]) == (code["address"], code["size"])
    (module,) = events.named("DotNETRuntime:ModuleLoad_V2", ModuleID=method["ModuleID"])
    assert (
        module["ModuleILPath"].endswith("/Events.exe") and len(module["NativePdbSignature"]) == 16
    )
    assert events.named("DotNETRuntime:ThreadCreated")


def test_event_sources(coreclr, traced):
    events = traced(coreclr, "others")
    orders = events.named("DotNETRuntime:EventSource", EventSourceName="Shop-Orders")
    assert [(e["EventID"], e["EventName"], json.loads(e["Payload"])) for e in orders] == [
        (1, "Placed", {"item": 'tea \u00e9"', "quantity": 3}),
        (2, "Paid", {"amount": 2.5, "inCash": True, "change": -7}),
        (1, "Placed", {"item": "cake", "quantity": 1}),
    ]
    own = events.named("jitagent:eventsource", provider="Shop-Orders")
    assert own.values("payload") == orders.values("Payload")


def test_other_events_pass_through(coreclr, traced):
    events = traced(coreclr, "others")
    passed = events.named("jitagent:runtime_event")
    named = events.named("DotNETRuntime:TypeLoadStop", TypeName="Orders")[0]
    fields = ("TypeLoadStartID", "ClrInstanceID", "LoadLevel", "TypeID")
    payload = struct.pack("<IHHQ", *(named[field] for field in fields))
    payload += "Orders\0".encode("utf-16-le")
    (raw,) = passed.named(".*", payload=list(payload))
    assert (raw["provider"], raw["id"], raw["version"]) == (
        "Microsoft-Windows-DotNETRuntime",
        74,
        0,
    )
    assert len(passed.named(".*", provider=PRIVATE)) >= len(events.named(".*Private:.*")) > 0
    assert not passed.named(".*", provider="Microsoft-Windows-DotNETRuntime", id=1)


def test_a_late_session_turns_the_runtimes_events_on_under_older_names(user, coreclr):
    program = user.start(*user.with_agent(), *user.events_program(coreclr, "wait", "known"))
    assert program.stdout.readline() == "ready\n"
    session = user.session("jitagent:statedump*")
    session.enable("DotNETRuntime:GCHeapStats_V1")
    program.communicate("\n", timeout=60)  # it sleeps before it collects
    events = session.finish()
    seen = events.named("DotNETRuntime.*")
    assert seen.values("event") == ["DotNETRuntime:GCHeapStats_V1"] * 7
    assert "GenerationSize4" not in seen[0] and seen[0]["GCHandleCount"] > 0
    assert events.named("jitagent:statedump_code", name="Events.Main(string[])")
