"""The names after -e, and `jitagent list`, with perf as the judge of encodings."""

import json
import os
import re
from pathlib import Path

import pytest

from tests.counting import pretending, with_own_mounts
from tests.e2e.conftest import ON_X86_64, needs_x86_64, require
from tests.support import BUILD, JITAGENT, run

ENCODING = ["type", "config", "config1", "exclude_user", "exclude_kernel", "precise_ip"]


@pytest.fixture
def root(extended):
    require(os.geteuid() == 0, "root")


def listed(*arguments, **options):
    text = run(JITAGENT, "list", "--json", *arguments, **options).stdout
    return {row["event"]: row for row in map(json.loads, text.splitlines())}


def ours(names, **options):
    text = run(BUILD / "tests/event_encodings", names, **options).stdout
    return {name: list(map(int, rest)) for name, *rest in map(str.split, text.splitlines())}


def perfs(name):
    """What perf first asks the kernel for; None if perf has no such event."""
    text = run(*with_own_mounts("perf", "stat", "-vv", "-e", name, "true"), status=None).stderr
    if "perf_event_attr:" not in text:
        return None
    first = text.split("perf_event_attr:")[1].split("-----")[0]
    values = dict(re.findall(r"(\w+)(?: })? +(0x[0-9a-f]+|\d+)", first))
    return [int(values.get(key, "0"), 0) for key in ENCODING]


def test_generic_encodings_are_perfs(root):
    names = [*listed("--all", "software", "hardware", "cache"), "cs", "faults", "cpu-cycles"]
    judged = {name: encoding for name in names if (encoding := perfs(name))}
    assert len(judged) >= 50  # perf leaves out the likes of stores to the instruction cache
    assert ours(",".join(judged)) == judged


def test_other_forms_are_encoded_as_by_perf(root):
    names = ["r1c2", "cycles:u", "cycles:k", "cycles:upp", "sched:sched_switch", "r1c2:u"]
    names += ["software/config=2/", "software/config=0x3,config1=7/u"]
    names += [*listed("--all", "unit", status=None)][:3]
    assert ours(",".join(names)) == {name: perfs(name) for name in names}


def test_portable_names(root):
    meanings = {
        "timer": "cpu-clock",
        "dtlb_miss": "dTLB-load-misses",
        "itlb_miss": "iTLB-load-misses",
        "l1cache_miss": "L1-dcache-load-misses",
    }
    assert ours(",".join(meanings)) == {name: perfs(same) for name, same in meanings.items()}


@needs_x86_64
@pytest.mark.parametrize(
    "cpu, name, code",
    [
        ("skl", "INST_RETIRED:ANY_P", 0xC0),
        ("skl", "dtlb_load_misses.walk_completed", 0x0E08),
        ("skl", "l2cache_miss", 0x3F24),
        ("icl", "l2cache_miss", 0x2724),
        ("amd64_fam19h_zen3", "RETIRED_INSTRUCTIONS", 0xC0),
        ("amd64_fam19h_zen3", "l2cache_miss", 0x0964),
    ],
)
def test_names_of_a_cpu(cpu, name, code):
    assert ours(name, env={"LIBPFM_FORCE_PMU": cpu}) == {name: [4, code, 0, 0, 0, 0]}


@needs_x86_64
def test_a_stand_in_is_never_silent():
    environment = pretending("counters") | {"LIBPFM_FORCE_PMU": "ix86arch"}
    result = run(JITAGENT, "stat", "-e", "l2cache_miss", "true", env=environment)
    assert "counting LLC-load-misses instead" in result.stderr


def test_patterns_and_repeats(root):
    names = list(ours("cs, sched:sched_wakeup*,cs,sched:sched_wakeup"))
    assert names == ["cs", "sched:sched_wakeup", "sched:sched_wakeup_new"]


@pytest.mark.parametrize(
    "name, message",
    [
        ("page-fault", "did you mean page-faults?"),
        ("dtlb-miss:u", "did you mean dtlb_miss?"),
        ("sched:sched_swich", "did you mean sched:sched_switch?"),
        ("scheduler:sched_switch", "did you mean sched:sched_switch?"),
        ("INST_RETIRD:ANY_P", "did you mean INST_RETIRED:ANY_P?"),
        ("INST_RETIRED:NONE", "bad event"),
        ("cycles:z", "modifiers"),
        ("cs,", "missing"),
        ("nothing:*", "'jitagent list'"),
        ("nowhere/event=1/", "no unit 'nowhere'"),
        ("software/config=many/", "takes a number"),
        ("software/", "UNIT/NAME/"),
        ("\x1b[2J", r"\x1b[2J"),
    ],
)
def test_slips(root, name, message):
    environment = {"LIBPFM_FORCE_PMU": "skl"}
    assert message in run(JITAGENT, "stat", "-e", name, "true", env=environment, status=2).stderr


def test_what_is_listed_can_be_counted(root):
    names = list(listed("portable", "software", "hardware", "sched:sched_switch"))
    assert {"timer", "page-faults", "sched:sched_switch"} <= set(names)
    run(JITAGENT, "stat", "-e", ",".join(names), "true")


def test_list_follows_the_hardware():
    kinds = ["portable", "hardware"]
    result = run(JITAGENT, "list", *kinds, env=pretending("no-counters"))
    assert [line.split()[0] for line in result.stdout.splitlines()] == ["event", "timer"]
    assert "no hardware counters" in result.stderr
    assert not listed("--all", *kinds, env=pretending("no-counters"))["cycles"]["supported"]
    environment = pretending("counters") | {"LIBPFM_FORCE_PMU": "skl"}
    names = listed(*kinds, "cpu", env=environment)
    assert {"dtlb_miss", "cycles"} <= set(names)
    assert "INST_RETIRED:ANY_P" in names or not ON_X86_64


def test_list_has_every_tracepoint_with_its_fields(root):
    rows = listed("tracepoint")
    available = run(*with_own_mounts("cat", "/sys/kernel/tracing/available_events")).stdout
    assert set(rows) == set(available.split())
    assert rows["syscalls:sys_enter_read"]["description"] == "fd buf count"
    assert "no event matches" in run(JITAGENT, "list", "no-such-event", status=1).stderr


def test_list_for_an_ordinary_user(root, unprivileged):
    directory, as_user = unprivileged
    paranoid = int(Path("/proc/sys/kernel/perf_event_paranoid").read_text())
    require(paranoid == 2, "kernel.perf_event_paranoid of 2")
    result = run(directory / "bin/jitagent", "list", **as_user)
    assert "page-faults" in result.stdout and "sched:" not in result.stdout
    assert "no tracepoints" in result.stderr and "sudo" in result.stderr
