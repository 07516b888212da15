"""jitagent-perfcollect on programs that are already running. LTTng is used only as an ordinary
user, and the whole machine only inside a PID namespace."""

import json
import os
import re
import shutil
import signal
import zipfile

import pytest

from tests import lttng, support
from tests.e2e.conftest import require
from tests.support import BUILD, JITAGENT, MERGE, Trace, run, wait_until

PERFCOLLECT = BUILD / "bin/jitagent-perfcollect"


@pytest.fixture(scope="module")
def user(extended):
    require(lttng.is_installed(), "LTTng")
    with lttng.new_user() as user:
        user.perfcollect = user.home / "bin/jitagent-perfcollect"
        yield user


class Archive(Trace):
    def names(self):
        with zipfile.ZipFile(self.path) as archive:
            return archive.namelist()

    def text(self, name):
        with zipfile.ZipFile(self.path) as archive:
            return archive.read(f"{self.path.stem}/{name}").decode()

    def lttng_events(self):
        with zipfile.ZipFile(self.path) as archive:
            archive.extractall(self.path.parent / "unpacked")
        return lttng.Events.read(self.path.parent / "unpacked" / self.path.stem / "lttngTrace")

    def events(self, name):
        lines = run(JITAGENT, "events", self.path, "--json").stdout.splitlines()
        return [event for event in map(json.loads, lines) if event["event"] == name]


def read_until(stream, text):
    lines = ""
    while text not in lines:
        line = stream.readline()
        assert line, lines
        lines += line
    return lines


def waiting(start, *command, **options):
    program = start(*command, **options)
    assert program.stdout.readline() == "ready\n"
    return program


def let_run(program):
    print(file=program.stdin, flush=True)
    assert program.stdout.readline() == "done\n"


def collect_while(start, command, program, number=signal.SIGINT, **options):
    """Returns what the collector said."""
    collector = start(*command, **options)
    said = read_until(collector.stderr, "collection started")
    let_run(program)
    collector.send_signal(number)
    said += collector.stderr.read()
    assert collector.wait(60) == 0, said
    program.communicate(timeout=60)
    return said


def collect(user, runtime, scenario, *flags, before=()):
    directory = user.directory()
    command = user.events_program(runtime, "wait", *scenario.split())
    own_copy = shutil.copy(user.home / "Events.exe", directory)
    command[command.index(user.home / "Events.exe")] = own_copy
    program = waiting(user.start, *before, *command)
    words = [user.perfcollect, "collect", "app", "-PID", program.pid, *flags]
    archive = Archive(directory / "app.trace.zip")
    archive.said = collect_while(user.start, words, program, cwd=directory)
    archive.pid = program.pid
    os.unlink(own_copy)
    assert user.sessions() == [] and os.listdir(directory) == ["app.trace.zip"]
    assert not list((user.home / "tmp").glob("jitagent-??????"))
    return archive


@pytest.fixture(scope="module")
def archives(user):
    made = {}

    def archive(runtime):
        before = user.with_agent(JITAGENT_EVENTS="gc,exceptions,locks") if runtime.is_mono else ()
        if runtime.name not in made:
            made[runtime.name] = collect(user, runtime, "known+churn 2", before=before)
        return made[runtime.name]

    return archive


def test_the_layout(runtime, archives):
    archive = archives(runtime)
    names = {name.removeprefix("app.trace/") for name in archive.names()}
    assert {"perf.data", "perf.data.txt", "perfcollect.log", "profile"} <= names
    assert any(re.fullmatch(r"debuginfo/[0-9a-f]{40}/libc.*\.debuginfo", name) for name in names)
    assert any(re.fullmatch(r"lttngTrace/.*/64-bit/channel0_0", name) for name in names)
    assert " Events.Churn(int)\n" in archive.text(f"perf-{archive.pid}.map")
    assert "$ lttng destroy" in archive.text("perfcollect.log")
    text = archive.text("perf.data.txt")
    assert re.match(rf"\s*\S.* {archive.pid}/\d+ +\[\d+\] +\d+\.\d+: +\d+ +cpu-clock", text)
    assert re.search(r"\t *[0-9a-f]+ .*\[Events\] Events::Churn\(.*\.map\)\n", text)
    assert "warning:" not in archive.said


def test_it_opens_after_the_program_is_gone(runtime, archives, tmp_path):
    archive = archives(runtime)
    assert archive.stacks().through("Events.Churn(int)").total() > 15
    thrown = archive.stacks("--view", "exceptions").through("Events.ThrowExceptions")
    assert thrown.ending_in("OrderRejected").total() == 250
    assert 200_000 < archive.stacks("--view", "locks").through("WaitForLock").total() < 900_000
    assert sum(gc["reason"].startswith("induced") for gc in archive.events("gc")) == 7
    assert "Events.Churn(int)" in run(PERFCOLLECT, "view", archive.path).stdout
    run(MERGE, archive.path, "-o", tmp_path / "merged")
    assert Trace(tmp_path / "merged").stacks() == archive.stacks()


def test_perfviews_library_reads_it(net10, archives, tmp_path):
    library = support.ROOT / ".deps/nuget/traceevent"
    require((library / "installed").exists(), "TraceEvent")
    framework = support.newest("packs/Microsoft.NETCore.App.Ref/10.*/ref/net10.0")
    assemblies = [shutil.copy(path, tmp_path) for path in library.glob("Microsoft.*.dll")]
    references = [f"-r:{path}" for path in (*assemblies, *framework.glob("*.dll"))]
    source = support.ROOT / "tests/programs/ReadAsPerfView.cs"
    run(*support.csc(), *references, source, f"-out:{tmp_path}/read.dll")
    archive = archives(net10)
    lines = run(*net10.command(tmp_path / "read.dll", archive.path)).stdout.splitlines()
    samples = [line for line in lines if line.startswith("sample ")]
    churning = [line for line in samples if re.search("Events::Main.*Events::Churn", line)]
    assert len(samples) == archive.stacks().total()
    assert len(churning) == archive.stacks().whole().through("Events.Churn(int)").total() > 15
    assert lines.count("event gc Induced") == 7 and "event method WaitForLock" in lines
    assert lines.count("event exception OrderRejected") == 250


def test_its_lttng_trace(runtime, archives):
    archive = archives(runtime)
    events = archive.lttng_events()
    assert set(events.values("vpid")) == {archive.pid} and "procname" in events[0]
    thrown = events.named("jitagent:exception", type="OrderRejected")
    assert len(thrown) == 250 and "Events.Main(string[])" in events.methods(thrown[0])
    if not runtime.is_mono:
        assert len(events.named(".*:ExceptionThrown_V1", ExceptionType="OrderRejected")) == 250
        assert len(events.named("DotNETRuntime:GCStart_V2", Reason=1)) == 7
        assert events.named("DotNETRuntime:GCHeapStats_V1")  # the newest that PerfView knows
        assert events.named("DotNETRuntime:MethodLoadVerbose_V1", MethodName="WaitForLock")
    shown = run(PERFCOLLECT, "view", archive.path, "-viewer", "LTTng").stdout
    assert len(shown.splitlines()) == len(events)


def test_perfopt_runs_perf_and_takes_its_map_back(mono, archives):
    require(shutil.which("perf"), "perf")
    archive = archives(mono)
    options = "--stdio --no-children --sort symbol -g none"
    shown = run(PERFCOLLECT, "view", archive.path, "-perfopt", options).stdout
    assert "# Overhead" in shown and "[.] Events.Churn(int)" in shown
    assert not os.path.exists(f"/tmp/perf-{archive.pid}.map")


def test_perf_names_a_binary_that_is_gone_from_the_archives_debug_information(started, tmp_path):
    require(shutil.which("perf"), "perf")
    source = tmp_path / "spin.c"
    source.write_text("void spin_for_ever(void) { for (;;); } int main() { spin_for_ever(); }")
    run("cc", "-Wl,--build-id", source, "-o", tmp_path / "spin")
    program = started(tmp_path / "spin")
    run(PERFCOLLECT, "collect", tmp_path / "a", "-pid", program.pid, "-nolttng", "-collectsec", 0.3)
    program.kill()
    (tmp_path / "spin").unlink()
    for flags in ([], ["-perfopt", "--stdio"]):
        assert "spin_for_ever" in run(PERFCOLLECT, "view", tmp_path / "a", *flags).stdout


def test_gc_events_from_a_program_that_has_the_agent_without_lttng(user, net10):
    flags = ["-gcwithheap", "-rawevents", "DotNETRuntime:SetGCHandle,DotNETRuntimePrivate:*GC*"]
    archive = collect(user, net10, "old", *flags, before=user.with_agent("none"))
    events = archive.lttng_events()
    assert events.named("DotNETRuntime:GCBulk(Moved|Surviving)ObjectRanges")
    assert events.named("DotNETRuntime:GCAllocationTick_V3", TypeName="System.Object[]")
    assert events.named("DotNETRuntime:GCStart_V2", Type=1)  # in the background, as without us
    assert events.named("DotNETRuntimePrivate:BGCBegin")
    assert not events.named("DotNETRuntime:Method.*")
    assert archive.events("gc") and "app.trace/perf.data.txt" not in archive.names()
    assert "has no samples" in run(PERFCOLLECT, "view", archive.path, status=1).stderr


@pytest.mark.kernel
def test_the_whole_machine_uses_the_agents_that_are_there(user, net10):
    directory = user.directory()
    command = user.events_program(net10, "wait", "known")
    program = waiting(user.start, *user.with_agent(JITAGENT_EVENTS="gc"), *command)
    bystander = waiting(user.start, *command)
    words = [user.perfcollect, "collect", directory / "all", "-GCCollectOnly"]
    collect_while(user.start, words, program)
    with open(f"/proc/{bystander.pid}/maps") as maps:
        assert "libjitagent" not in maps.read()
    bystander.kill()
    archive = Archive(directory / "all.trace.zip")
    assert sum(gc["pid"] == program.pid for gc in archive.events("gc")) == 7
    events = archive.lttng_events()
    assert len(events.named("DotNETRuntime:GCStart_V2", vpid=program.pid)) == 7
    assert events.named("jitagent:statedump_code", name="Events.Main(string[])")


def test_several_processes(user, net10):
    directory = user.directory()
    command = user.events_program(net10, "wait", "churn+flood", 1)
    first, second = (waiting(user.start, *command) for _ in range(2))
    pids = f"{first.pid},{second.pid},{first.pid}"
    flags = ["-pid", pids, "-threadtime"]
    collector = user.start(user.perfcollect, "collect", directory / "two", *flags)
    read_until(collector.stderr, "recording 2 processes")
    for program in first, second:  # the collection outlasts the first, and ends with the second
        let_run(program)
        program.communicate(timeout=60)
    assert collector.wait(60) == 0
    archive = Archive(directory / "two.trace.zip")
    both = [first.pid, second.pid]
    assert [x["pid"] for x in archive.events("exception")] == both
    assert archive.lttng_events().named("jitagent:exception").values("vpid") == both
    for pid in both:
        assert archive.stacks("-p", pid).through("Events.Churn")
    # It was waiting already as the collection began.
    assert archive.stacks("-p", second.pid, "--view", "off-cpu").through("ReadLine")


@pytest.fixture
def idle(user):
    process = user.start("sleep", 600)
    yield process
    process.kill()


def test_empty_parts_are_warnings_and_an_earlier_archive_is_kept(user, idle):
    directory = user.directory()
    (directory / "idle.trace.zip").write_text("earlier")
    flags = ["-pid", idle.pid, "-CollectSec", 0.2, "-bufferSize", "1m", "-thredtime"]
    said = user.run(user.perfcollect, "collect", directory / "idle", *flags).stderr
    log = Archive(directory / "idle.trace.zip").text("perfcollect.log")
    for part in ("perf.data is empty", "lttngTrace/ is empty", "the profile has no runtime events"):
        assert f"warning: {part}" in said and f"warning: {part}" in log
    assert "ignoring the unknown flag -thredtime; did you mean -threadtime?" in said
    assert (directory / "idle.trace.zip.old").read_text() == "earlier"


def test_without_lttng_installed_there_is_still_an_archive(user, idle):
    directory = user.directory()
    words = [user.perfcollect, "collect", directory / "a", "-pid", idle.pid, "-collectsec", 0.1]
    said = user.run("env", f"PATH={directory}", *words).stderr
    assert "there will be no lttngTrace/" in said and "jitagent-perfcollect install" in said
    assert not any("lttngTrace" in name for name in Archive(directory / "a.trace.zip").names())


@pytest.fixture
def other_session(user):
    session = user.session("other:*")
    yield session
    assert user.sessions() == [session.name]
    assert session.name in user.run("lttng", "status").stdout  # it is still the current one
    session.order("destroy")


@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP", "SIGQUIT", "SIGKILL"])
def test_every_signal_removes_our_session_and_no_other(user, idle, other_session, name):
    directory = user.directory()
    words = [user.perfcollect, "collect", directory / "a", "-pid", idle.pid, "-gccollectonly"]
    collector = user.start(*words, env={"TMPDIR": directory})
    read_until(collector.stderr, "collection started")
    assert len(user.sessions()) == 2
    collector.send_signal(getattr(signal, name))
    collector.wait(60)
    left = ["a.trace.zip"]
    assert collector.returncode == 0 or name in ("SIGQUIT", "SIGKILL")
    wait_until(lambda: len(user.sessions()) == 1 and os.listdir(directory) == left)


def test_a_failure_removes_our_session_too(user, other_session):
    require(os.geteuid() == 0, "root, to have a process of another user,")
    directory = user.directory()
    result = user.run(user.perfcollect, "collect", directory / "a", "-pid", os.getpid(), status=1)
    assert "cannot look into process" in result.stderr and os.listdir(directory) == []


def test_start_and_stop(user, net10):
    directory = user.directory()
    program = waiting(user.start, *user.events_program(net10, "wait", "flood", 20))

    def perfcollect(*words, **options):
        return user.run(user.perfcollect, *words, cwd=directory, **options).stderr

    assert "no collection is running" in perfcollect("stop", "a", status=1)
    assert "there is no process" in perfcollect("start", "a", "-pid", 2**31 - 1, status=1)
    perfcollect("collect", "earlier", "-pid", program.pid, "-gconly", "-collectsec", 0.1)
    perfcollect("start", "a", "-pid", program.pid, "-events", "dotnetruntime_ExceptionKeyword")
    try:
        assert "running already" in perfcollect("start", "b", "-pid", program.pid, status=1)
        let_run(program)
    finally:
        said = perfcollect("stop", "b")
    assert f"trace saved to {directory}/b.trace.zip" in said and user.sessions() == []
    events = Archive(directory / "b.trace.zip").lttng_events()
    assert len(events.named("DotNETRuntime:ExceptionThrown_V1")) == 20
    assert not events.named("DotNETRuntime:(GC|Method).*")
    assert "no collection is running" in perfcollect("stop", "b", status=1)
    program.communicate(timeout=60)


@pytest.mark.parametrize("attaches", [False, True])
def test_livetrace_prints_while_the_program_runs(user, net10, attaches):
    before = () if attaches else user.with_agent()
    program = waiting(user.start, *before, *user.events_program(net10, "wait", "known+others"))
    live = user.start(user.perfcollect, "livetrace", *(["-pid", program.pid] if attaches else []))
    read_until(live.stderr, "listening")
    let_run(program)
    shown = read_until(live.stdout, "cake")
    assert len(re.findall('DotNETRuntime:EventSource.*"Shop-Orders"', shown)) == 3
    if attaches:
        live.send_signal(signal.SIGINT)
    else:
        live.stdout.close()  # as under `head`
    assert live.wait(60) == 0 and user.sessions() == []
    program.communicate(timeout=60)


def test_setenv(user):
    shown = user.run(user.perfcollect, "setenv", input="env", env={"SHELL": "/bin/sh"}).stdout
    assert "JITAGENT_OUTPUT=perfmap,lttng" in shown and "libjitagent.so" in shown


@pytest.fixture
def started():
    processes = []
    yield lambda *words, **options: (
        processes.append(support.start(*words, **options)) or processes[-1]
    )
    for process in processes:
        process.kill()
        process.communicate()


def test_blocked_time(user, runtime, started, tmp_path):
    require(os.geteuid() == 0, "root")
    flag = "-offcpu" if runtime.name == "net8" else "-ThreadTime"
    before = user.with_agent("none", JITAGENT_DIR=tmp_path) if runtime.is_mono else ()
    program = waiting(started, *before, *user.events_program(runtime, "wait", "known"))
    words = [PERFCOLLECT, "collect", tmp_path / "a", "-pid", program.pid, "-nolttng", flag]
    collect_while(started, words, program)
    archive = Archive(tmp_path / "a.trace.zip")
    assert (
        950_000 < archive.stacks("--view", "off-cpu").through("SleepOneSecond").total() < 1500_000
    )
    text = archive.text("perf.data.txt")
    assert re.search(r"sched:sched_switch: prev_comm=.* ==> next_comm=", text)
    assert (" cpu-clock" in text) == (flag == "-ThreadTime")
    assert "Events.SleepOneSecond()" in run(PERFCOLLECT, "view", archive.path).stdout


def test_blocked_time_without_root_says_what_is_missing(user, net10):
    archive = collect(user, net10, "known", "-threadtime", "-nolttng")
    assert archive.stacks("--view", "off-cpu").total() > 1_000_000
    has_switches = "sched:sched_switch" in archive.text("perf.data.txt")
    assert has_switches != ("will have no sched:sched_switch" in archive.said)


def test_page_faults_and_hardware_events(user, mono, started, tmp_path):
    command = user.events_program(mono, "wait", "churn")
    program = waiting(started, *command, env={"JITAGENT_DIR": tmp_path})
    words = [PERFCOLLECT, "collect", tmp_path / "a", "-pid", program.pid, "-nolttng", "-system"]
    said = collect_while(started, [*words, "-hwevents"], program)
    text = Archive(tmp_path / "a.trace.zip").text("perf.data.txt")
    assert " minor-faults" in text and " cpu-clock" in text
    assert " cycles" in text or "cycles" in said  # sampled, or named as missing
    assert "the Mono code in process" in said and "there are no perf maps" in said


@pytest.mark.kernel
def test_the_whole_machine_with_attach(user, net10, tmp_path):
    require(os.geteuid() == 0, "root")
    script = f"""
        mkfifo input output
        "$@" <input >output &
        exec 3>input 4<output
        read ready <&4
        {PERFCOLLECT} start all -nolttng -attach && echo >&3 && read done <&4
        {PERFCOLLECT} stop all"""
    command = user.events_program(net10, "wait", "flood+churn", 3)
    isolated = ["unshare", "--pid", "--fork", "--kill-child", "--mount-proc"]
    run(*isolated, "sh", "-c", script, "-", *command, cwd=tmp_path, env={"TMPDIR": tmp_path})
    archive = Archive(tmp_path / "all.trace.zip")
    assert archive.stacks().through("Events.Churn(int)").total() > 20
    assert archive.stacks("--view", "exceptions").ending_in("OrderRejected").total() == 3
    archive.path.unlink()


@pytest.mark.parametrize(
    "words, message",
    [
        ("gather a", "unknown action 'gather'; there are: collect"),
        ("collect", "usage: jitagent-perfcollect collect NAME"),
        ("collect -pid 1", "usage: jitagent-perfcollect collect NAME"),
        ("collect a -pid", "-pid needs a value"),
        ("collect a -pid 1,", "-pid takes a process id"),
        ("collect a -pid 1.5", "-pid takes a process id"),
        ("collect a -collectsec soon", "-collectsec takes one number"),
        ("collect a -buffersize 3X", "-buffersize takes a number of pages"),
        ("collect a -events gc,Nonsense", "group 'Nonsense'; .*DotNETRuntime_ContentionKeyword"),
        ("view a -graphtype flat", "callee or caller"),
        ("view a -viewer gdb", "perf or lttng"),
    ],
)
def test_wrong_usage(tmp_path, words, message):
    result = run(PERFCOLLECT, *words.split(), status=2, cwd=tmp_path, env={"PATH": tmp_path})
    assert re.search(message, result.stderr, re.DOTALL) and os.listdir(tmp_path) == []


def test_a_place_that_cannot_be_written_is_refused_at_once(tmp_path):
    words = ["collect", tmp_path / "gone/a", "-pid", os.getpid(), "-nolttng"]
    assert "choose another NAME" in run(PERFCOLLECT, *words, status=1).stderr


@pytest.mark.parametrize("manager", ["apt-get", "dnf", "apk"])
def test_install_says_what_and_asks(tmp_path, manager):
    mock = tmp_path / manager
    mock.write_text(f'#!/bin/sh\necho "$*" >>{tmp_path}/calls\nexit "${{STATUS:-0}}"\n')
    mock.chmod(0o755)

    def install(*flags, answer="", status=0, **variables):
        options = {"env": {"PATH": tmp_path, **variables}, "input": answer, "status": status}
        return run(PERFCOLLECT, "install", *flags, **options).stderr

    for answer in ("", "n\n"):
        assert "nothing was installed" in install(answer=answer, status=1)
    assert not (tmp_path / "calls").exists()
    said = install(answer="y\n")
    assert "Go ahead" not in install("-FORCE")
    asked, forced = (tmp_path / "calls").read_text().splitlines()
    assert asked == forced and "lttng-tools" in asked and f"will run: {manager} {asked}\n" in said
    assert f"{manager} has failed" in install("-force", status=1, STATUS=100)
    mock.unlink()
    assert "found none of" in install("-force", status=1)
