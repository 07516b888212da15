"""Floods of events are sampled and weighed, and a wait is charged to the frame that waited."""

import re

import pytest

from tests import support
from tests.e2e.test_events import events_of
from tests.support import JITAGENT, ROOT, run


@pytest.fixture(scope="module")
def floods(tmp_path_factory, mono):
    source = ROOT / "tests/programs/Floods.cs"
    return support.mcs(source, tmp_path_factory.mktemp("floods") / "floods.exe")


def test_exceptions_keep_their_totals_and_shares(runtime, floods, record):
    trace = record(runtime.command(floods, "exceptions"), "--events", "exceptions")
    thrown = trace.stacks("--view", "exceptions").through("Floods.Exceptions")
    assert thrown.ending_in("CommonException").total() == pytest.approx(120000, abs=256)
    assert thrown.ending_in("RareException").total() == pytest.approx(1200, abs=256)
    assert thrown.ending_in("SingleException").total() == 1
    assert thrown.through("Floods.Seldom").total() == pytest.approx(30000, rel=0.1)
    header = trace.report("--view", "exceptions").stdout
    logged, total = re.search(r"Samples: +(\d+) .* for (\d+) exceptions.* 0 lost", header).groups()
    events = events_of(trace, "-e", "exceptions")
    assert int(logged) == len(events) and "warning:" not in trace.result.stderr
    assert int(total) == sum(x.get("weight", 1) for x in events) == pytest.approx(121201, abs=600)


def test_events_of_a_source_are_counted_by_weight(runtime, floods, record):
    trace = record(runtime.command(floods, "source"), "--events", "eventsource")
    events = events_of(trace, "-e", "eventsource")
    tocks = sum(x.get("weight", 1) for x in events if x["name"] == "Tock")
    summary = run(JITAGENT, "events", trace.path, "--summary").stdout
    assert int(re.search(r"(\d+) eventsource", summary)[1]) == pytest.approx(200000, abs=1024)
    assert tocks == pytest.approx(2000, abs=512) and len(events) < 150000
    assert "a flood was sampled" in summary


def check_wait(runtime, floods, record, scenario, waiter):
    waits = record(runtime.command(floods, scenario), "--events", "locks").stacks("--view", "locks")
    waits = waits.through("Floods.Wait(")
    assert waits.total() >= 50_000 and waits.ending_in(waiter) == waits


def test_a_monitor_is_charged_to_its_caller(runtime, floods, record):
    check_wait(runtime, floods, record, "monitor", "Floods.OldLock.lambda#0()")


def test_a_lock_is_charged_to_its_caller(net10, floods, record):
    check_wait(net10, floods, record, "lock", "Floods.Wait(")
