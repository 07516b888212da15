"""The summary of real programs: whose code it is, the findings, and the table of waits."""

import json
import os
import re
import shlex
import shutil
from pathlib import Path

import pytest

from tests import jits, support
from tests.e2e.conftest import require
from tests.e2e.test_report import rows_of
from tests.scheduler import schedule_of
from tests.support import JITAGENT, NATIVE, ROOT, Trace, run

SOURCE = ROOT / "tests/programs/Troubles.cs"
MIX = "Vendor.Hashes.Mix(long)"


def place_of(marker):
    return f"Troubles.cs:{support.line_of(SOURCE, f'// {marker}')}"


def build(place):
    """As `dotnet build` leaves an app that uses a package, whose name gives nothing away."""
    vendor = place / "Vendor.dll"
    support.roslyn_for_all_runtimes(SOURCE, vendor, "-t:library", "-d:LIBRARY", "-debug:portable")
    support.roslyn_for_all_runtimes(SOURCE, place / "app.dll", f"-r:{vendor}", "-debug:portable")
    files = {"app/1.0": ("app.dll", "project"), "Tools/2.0": ("lib/net8.0/Vendor.dll", "package")}
    listed = {
        "runtimeTarget": {"name": "net"},
        "targets": {"net": {key: {"runtime": {file: {}}} for key, (file, _) in files.items()}},
        "libraries": {key: {"type": kind, "sha512": ""} for key, (_, kind) in files.items()},
    }
    (place / "app.deps.json").write_text(json.dumps(listed), encoding="utf-8-sig")
    return place / "app.dll"


@pytest.fixture(scope="module")
def app(once, net10):
    return once("troubles", build)


def findings(text):
    return dict(re.findall(r"(?s)Finding: +(.*?): (.*?\$ [^\n]*)", text))


def follow(finding):
    """Runs the command that it suggests."""
    _, *words = shlex.split(finding.split("$ ")[1])
    return run(JITAGENT, *words).stdout


def check_package_counts_towards_its_caller(trace):
    assert trace.stacks().through("Price").share(lambda stack: stack[-1] == MIX) > 0.5
    assert MIX not in trace.stacks("--mine").frames()
    first = trace.report().stdout.split("Your code")[1].split("\n")[1]
    assert first.endswith(f"Shop.Troubles.Price()  {place_of('prices')}")


def test_a_healthy_program_elsewhere(app, net10, record, tmp_path):
    copy = shutil.copytree(app.parent, tmp_path / "app")
    trace = record(net10.command(copy / "app.dll", "none", 1.2), "--events", "all")
    shutil.rmtree(copy)
    alone = Trace(shutil.copy(trace.path / "profile", tmp_path / "alone"))
    check_package_counts_towards_its_caller(alone)
    for summary in trace.result.stderr, alone.report().stdout:
        assert set(findings(summary)) <= {"Throttled by a CPU quota"}  # the tests' own machine
        assert "Spent by: " in summary and "Shop.Troubles.Price()" in summary
    before_advice = re.split(r"\n\d+% of the time is in native code", alone.report().stdout)[0]
    assert len(before_advice.splitlines()) <= 30


def test_gc_and_who_allocates(app, net10, record):
    small = {"DOTNET_GCgen0size": "400000"}
    trace = record(net10.command(app, "gc", 0.8), "--events", "alloc", env=small)
    found = findings(trace.result.stderr)["Much time in GC"]
    assert f"Shop.Troubles.Hoard() at {place_of('hoards')}" in found and "Troubles.Item" in found
    assert "Shop.Troubles.Hoard()" in follow(found)
    made = trace.stacks("--view", "alloc", "--group", "namespace").frames()
    assert "Shop" in made and "Shop.Troubles" not in made


@pytest.mark.parametrize("name", ["net10", "mono"])
def test_groups_go_by_the_assembly_and_not_by_dots(name, net10, request, record, tmp_path):
    program = tmp_path / "nested.exe"
    support.roslyn_for_all_runtimes(ROOT / "tests/programs/Nested.cs", program)
    trace = record(request.getfixturevalue(name).command(program))
    program.unlink()
    assert "Shop.Till.Basket<int>.Drawer.Count.Add(long)" in trace.stacks().frames()
    for unit, groups in (
        ("type", {"Outer.Inner", "Shop.Till.Basket.Drawer"}),
        ("namespace", {"[nested]", "Shop.Till"}),
    ):
        frames = trace.stacks("--mine", "--group", unit).frames()
        assert {f for f in frames if f.startswith(("Shop", "Outer", "[nested"))} == groups
        assert not [f for f in trace.stacks("--group", unit).frames() if f.endswith("_[k]")]


@pytest.mark.extended
def test_gc_on_java(record, tmp_path):
    java = jits.find_java(17)
    require(java, "OpenJDK 17")
    run(java.with_name("javac"), "-d", tmp_path, ROOT / "tests/programs/Hoard.java")
    command = [java, "-XX:+UseG1GC", "-Xmx48m", "-cp", tmp_path, "Hoard"]
    found = findings(record(command, "--events", "alloc").result.stderr)["Much time in GC"]
    assert "Hoard.hoard(int) at Hoard.java:" in found and "int[]" in found
    assert "Hoard.hoard(int)" in follow(found)


@pytest.mark.extended
def test_gc_on_node(record):
    node = jits.find_node("node")
    require(node, "Node")
    trace = record([node, "--max-semi-space-size=1", ROOT / "tests/programs/hoard.js"])
    found = findings(trace.result.stderr)["Much time in GC"]
    assert "hoard.js:" in found and "hoard.js:" in follow(found)


@pytest.mark.parametrize("options", [[], ["--events", "exceptions"]])
def test_a_storm_of_exceptions(app, net10, record, options):
    trace = record(net10.command(app, "exceptions", 0.6), *options)
    found = findings(trace.result.stderr)["A storm of exceptions"]
    assert f"Shop.Troubles.Parse() at {place_of('throws')}" in found
    assert ("System.FormatException" in found) == bool(options)
    assert "Shop.Troubles.Parse()" in follow(found)


def test_findings_on_mono(app, mono, record):
    thrown = findings(record(mono.command(app, "exceptions", 0.4)).result.stderr)
    assert f"Parse() at {place_of('throws')}" in thrown["A storm of exceptions"]
    waited = findings(record(mono.command(app, "lock", 0.7), "--off-cpu").result.stderr)
    assert "Shop.Troubles.Book()" in waited["A contended lock"]


def test_code_that_stays_at_tier_0(app, net10, record):
    stuck = {"DOTNET_TC_CallCounting": 0, "DOTNET_TC_OnStackReplacement": 0, "DOTNET_JITMinOpts": 1}
    trace = record(net10.command(app, "none", 1.2), env=stuck)
    found = findings(trace.result.stderr)["Code still at Tier0"]
    assert MIX in found and MIX in follow(found)


@pytest.fixture(scope="module")
def contended(app, net10, once):
    command = net10.command(app, "lock", 1)
    options = ["--off-cpu", "--events", "locks"]
    return once("contended", lambda place: support.record(place / "trace", command, *options))


def test_a_contended_lock(contended):
    found = findings(contended.result.stderr)["A contended lock"]
    assert f"Shop.Troubles.Book() at {place_of('contends')}" in found
    assert "Shop.Troubles.Book()" in follow(found)


@pytest.mark.parametrize("options", [[], ["--format", "top"], ["--mine"]])
def test_waits_are_those_of_the_program(contended, options):
    text = contended.report("--view", "off-cpu", *options).stdout
    (name, (share, _, weight)), *_ = rows_of(text).items()
    assert name.startswith("Shop.Troubles.Book()") and share > 60
    assert weight == contended.stacks("--view", "off-cpu").through("Troubles.Book").total()
    assert "schedule" not in text and re.search(r"Set apart: .*\n +[\d.]+ s +\d+ thread", text)


def test_the_schedule_of_two_ranges_adds_up_to_the_whole(contended):
    whole, early, late, brief = (
        schedule_of(contended, *options)
        for options in (
            [],
            ["--to", "-0.5"],
            ["--from", "-0.5"],
            ["--from", "-0.6", "--to", "-0.5"],
        )
    )
    for tid, row in whole.items():
        parts = [part[tid] for part in (early, late) if tid in part]
        for column in "running", "waiting", "blocked", "switches":
            summed = sum(getattr(part, column) for part in parts)
            assert summed == pytest.approx(getattr(row, column), abs=0.002)
    spans = [row.running + row.waiting + row.blocked for row in brief.values()]
    assert max(spans) == pytest.approx(100, abs=0.002)
    alone = Trace(contended.path / "profile").report("-f", "sched", "--to", "0.1", status=1)
    assert "name the trace" in alone.stderr


def test_the_next_command_is_about_the_same_samples(contended):
    chosen = ["--from", "-0.9", "--process", "*"]
    found = findings(contended.report(*chosen).stdout)["A contended lock"]
    assert follow(found) == contended.report(*chosen, "--view", "locks").stdout
    assert follow(found) != contended.report("--view", "locks").stdout


def test_a_wait_counts_for_its_part_of_a_range(contended):
    whole = contended.stacks("--view", "off-cpu")
    part = contended.stacks("--view", "off-cpu", "--from", "-0.6", "--to", "-0.5")
    threads = len(contended.report("--format", "sched").stdout.splitlines())
    assert 200_000 < part.total() <= threads * 100_000 and part.total() < whole.total() / 5


@pytest.fixture
def limited_cgroup(kernel):
    """A fifth of a CPU, set on the parent of the group that is returned."""
    top = Path("/sys/fs/cgroup")
    is_mounted = (top / "cgroup.controllers").exists()
    if not is_mounted:
        run("mount", "-t", "cgroup2", "none", top)
    controllers = top / "cgroup.subtree_control"
    require("cpu" in (top / "cgroup.controllers").read_text().split(), "the cpu controller")
    was_on = "cpu" in controllers.read_text().split()
    controllers.write_text("+cpu")
    inner = top / f"jitagent-{os.getpid()}/inner"
    inner.mkdir(parents=True)
    (inner.parent / "cpu.max").write_text("20000 100000")
    yield inner
    inner.rmdir()
    inner.parent.rmdir()
    if not was_on:
        controllers.write_text("-cpu")
    if not is_mounted:
        run("umount", top)


def test_throttling_is_noted(limited_cgroup, record):
    script = f"echo $$ > {limited_cgroup}/cgroup.procs; {NATIVE} spin 0.5; {NATIVE} spin 0.5"
    found = findings(record(["sh", "-c", script]).result.stderr)["Throttled by a CPU quota"]
    assert "may use 0.2 CPUs" in found


def test_throttling_is_found_in_its_range_of_time(trace_copy):
    manifest = trace_copy.path / "manifest"
    lines = [line for line in manifest.read_text().splitlines() if "throttled" not in line]
    start = int(dict(line.split(" ", 1) for line in lines)["start"])
    lines.append(f"throttled {start + 10**8} 3 {2 * 10**8} {5 * 10**7} {10**8}\n")
    manifest.write_text("\n".join(lines))
    trace_copy.merge_anew()
    found = findings(trace_copy.report().stdout)["Throttled by a CPU quota"]
    assert "0.5 CPUs, and was stopped in 3 of" in found and "0.2 s" in found
    assert not findings(trace_copy.report("--from", 0.2).stdout)
