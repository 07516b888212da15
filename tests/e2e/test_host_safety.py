"""Whatever happens to the agent, the program's output and exit status stay as they were."""

import os
import random
import re
import shutil
import struct
import subprocess
import time

import pytest

from tests import soak
from tests.code_log import logs_in
from tests.e2e.conftest import require
from tests.hostile import EVERYTHING, FAILING_ALLOCATOR, HOSTILE_HOST, OWN_MALLOC, STATUS
from tests.hostile import Box, complaints, jitdump_names
from tests.support import AGENT, BUILD, JITAGENT, ROOT, Trace, mcs, record, run, start


@pytest.fixture
def box(tmp_path):
    require(shutil.which("bwrap"), "bubblewrap")
    return Box(tmp_path)


def host(box, *arguments, env=None, **options):
    result = box.run(HOSTILE_HOST, *arguments, env=EVERYTHING | (env or {}), **options)
    assert result.stdout == "done\n"
    return result


def numbered(prefix, numbers):
    return [f"{prefix}{number}" for number in numbers]


def check_outputs_agree(box, log):
    assert box.map_names(log.header.pid) == log.names
    assert jitdump_names(box.agent_directory / f"jit-{log.header.pid}.dump") == log.names


def remove(box):
    shutil.rmtree(box.agent_directory)
    for path in box.tmp.glob("perf-*.map"):
        path.unlink()


def empty(box):
    for path in [*box.agent_directory.iterdir(), *box.tmp.glob("perf-*.map")]:
        os.truncate(path, 0)


def interfere(box, damage, *command, env):
    with start(*box.command(*command, env=env)) as process:
        assert process.stdout.readline() == "paused\n"
        damage(box)
        time.sleep(0.01)
        output, errors = process.communicate("\n", timeout=120)
    assert process.returncode == STATUS, errors
    return subprocess.CompletedProcess(command, STATUS, output, errors)


@pytest.mark.parametrize("kilobytes", [4, 8, 12, 24, 40, 100, 700])
def test_full_disk(box, kilobytes):
    result = host(box, "compile", 5000, disk=kilobytes << 10)
    assert "No space left" in complaints(result)
    (log,) = box.logs()
    assert log.names == numbered("method", range(len(log.names)))
    assert log.header.dropped >= 5000 - len(log.names) > 0
    assert log.names or kilobytes < 100


def test_read_only_directory(box):
    assert "Read-only file system" in complaints(host(box, "compile", 500, disk="read-only"))


@pytest.mark.parametrize("damage", [remove, empty])
def test_files_removed_or_emptied_under_it(box, damage):
    result = interfere(box, damage, HOSTILE_HOST, "pause", env=EVERYTHING)
    assert result.stdout == "done\n" and "removed or changed" in complaints(result)
    (log,) = box.logs()
    assert log.segment.resumed and log.names == numbered("before", range(100)) + numbered(
        "after", range(5000)
    )


@pytest.mark.parametrize("limit", [0, 100, 20000, 100000])
def test_file_size_limit_from_the_start(box, limit):
    result = box.run("prlimit", f"--fsize={limit}", HOSTILE_HOST, "compile", 5000, env=EVERYTHING)
    assert result.stdout == "done\n" and "File too large" in complaints(result)


def test_file_size_limit_below_what_is_written(box):
    assert "File too large" in complaints(host(box, "lower-limit"))
    assert box.logs()[0].names[:100] == numbered("before", range(100))


def test_closing_every_descriptor_loses_nothing(box):
    host(box, "close")
    (log,) = box.logs()
    assert log.names == numbered("method", range(1000))
    check_outputs_agree(box, log)


@pytest.mark.parametrize("methods_before", [0, 10])
def test_no_descriptor_to_be_had(box, methods_before):
    assert "Too many open files" in complaints(host(box, "no-descriptors", methods_before))


AWKWARD = ["close", "no-descriptors 10", "lower-limit", "threads", "vfork"]


@pytest.mark.parametrize("scenario", AWKWARD)
@pytest.mark.extended
def test_awkward_host_with_the_lttng_output(box, scenario):
    complaints(host(box, *scenario.split(), env={"JITAGENT_OUTPUT": "lttng"}))


@pytest.mark.parametrize("scenario", [*AWKWARD, "fork", "daemon"])
def test_awkward_host_under_the_timer_sampler(record, scenario):
    trace = record([HOSTILE_HOST, *scenario.split()], "--sampler", "timer", status=STATUS)
    assert trace.result.stdout == "done\n"


def test_daemon_keeps_its_code_and_a_relative_directory(box):
    command = box.command(HOSTILE_HOST, "daemon", env=EVERYTHING | {"JITAGENT_DIR": "logs"})
    command.remove("--die-with-parent")
    result = run(*command, status=STATUS)
    assert (result.stdout, result.stderr) == ("done\n", "")
    parent, daemon = logs_in(box.directory / "logs")
    assert daemon.header.parent_pid == parent.header.pid
    assert daemon.names == numbered("daemon", range(10, 2010))
    assert box.map_names(daemon.header.pid) == parent.names + daemon.names


def test_fork_from_threads_that_compile(box):
    assert host(box, "fork").stderr == ""
    parent, *children = box.logs()
    assert sorted(parent.names) == sorted(numbered("method", range(8000)))
    check_outputs_agree(box, parent)
    assert len(children) == 80
    for child in children:
        own = child.names[0].replace("child", "method")
        inherited = [x.name for x in parent.loads if x.offset < child.header.parent_committed]
        assert len(child.names) == 1 and own in inherited
        assert own in box.map_names(child.header.pid)


def test_vfork_from_threads_that_compile(box):
    assert host(box, "vfork", env={"LD_PRELOAD": AGENT}).stderr == ""
    (log,) = box.logs()
    assert sorted(log.names) == sorted(numbered("method", range(2000)))
    check_outputs_agree(box, log)


@pytest.mark.parametrize("order", [(OWN_MALLOC, AGENT), (AGENT, OWN_MALLOC)])
def test_own_malloc_that_starts_late(box, order):
    settings = {"LD_PRELOAD": ":".join(map(str, order)), "MALLOC_STARTS_LATE": 1}
    assert host(box, "compile", 500, env=settings).stderr == ""
    check_outputs_agree(box, *box.logs())


def test_own_malloc_that_calls_the_agent(box):
    host(box, "compile", 50, env={"LD_PRELOAD": OWN_MALLOC, "COMPILE_IN_MALLOC": 1})
    (log,) = box.logs()
    assert len(log.names) == 50 and log.header.dropped >= 49


def test_each_allocation_of_the_core_fails_in_turn(tmp_path):
    failed = set()
    for number in range(1, 1000):
        box = Box(tmp_path / str(number))
        listed = box.directory / "allocations"
        settings = {"LD_PRELOAD": f"{AGENT}:{FAILING_ALLOCATOR}", "FAIL_NUMBER": number}
        complaints(host(box, "compile", 3, env=settings | {"ALLOCATIONS": listed}), at_most=2)
        for log in box.logs():
            assert log.names == numbered("method", range(3)) or log.header.dropped
        if "!" not in listed.read_text():
            break
        failed.add(re.search(r"(\w+):.*!", listed.read_text())[1])
    assert failed >= {"mmap", "malloc", "realloc", "tsearch", "strdup", "fopencookie"}


def test_64_threads(box):
    assert host(box, "threads").stderr == ""
    (log,) = box.logs()
    assert sorted(log.names) == sorted(numbered("method", range(3200)))
    assert len({load.tid for load in log.loads}) == 64
    check_outputs_agree(box, log)


@pytest.mark.parametrize("limit", ["none", "128K"])
@pytest.mark.extended
def test_64_threads_under_thread_sanitizer(box, limit):
    run("make", "-s", "thread-sanitized", f"BUILD={os.path.relpath(BUILD, ROOT)}", cwd=ROOT)
    build = BUILD / "thread-sanitized"
    assert "__tsan_write" in run("nm", "-D", build / "lib/libjitagent.so").stdout
    # The sanitizer's memory layout does not allow for the randomness of newer kernels.
    command = ["setarch", "-R", build / "tests/hostile_host", "threads"]
    result = box.run(*command, env=EVERYTHING | {"JITAGENT_MAX_SIZE": limit})
    assert result.stdout == "done\n" and bool(complaints(result, 5)) == (limit != "none")


def test_a_thousand_children(tmp_path):
    trace = record(tmp_path / "trace", [HOSTILE_HOST, "children"], status=STATUS)
    assert trace.result.stdout == "done\n" and "warning:" not in trace.result.stderr
    logs = logs_in(trace.path / "logs")
    assert [log.names for log in logs[1:]] == [[f"child{number}"] for number in range(1, 1000, 2)]
    assert sum(log.path.stat().st_size for log in logs) <= 501 * (16 << 10)


@pytest.mark.parametrize("seed", range(20))
def test_sigkill_at_a_random_moment(tmp_path, seed):
    counters = tmp_path / "counters"
    counters.write_bytes(bytes(32))
    settings = {"JITAGENT_DIR": tmp_path / "logs", "JITAGENT_OUTPUT": "jitdump"}
    with start(HOSTILE_HOST, "killed", counters, env=settings) as process:
        while counters.read_bytes() == bytes(32):
            assert process.poll() is None
        time.sleep(random.Random(seed).uniform(0, 0.01))
        process.kill()
    (log,) = logs_in(tmp_path / "logs")
    numbers = [int(name.removeprefix("method")) for name in log.names]
    for thread, returned in enumerate(struct.unpack("<4q", counters.read_bytes())):
        own = [number // 4 for number in numbers if number % 4 == thread]
        assert own == list(range(len(own))) and len(own) - returned in (0, 1)
    dumped = jitdump_names(tmp_path / f"logs/jit-{process.pid}.dump")
    assert dumped in (log.names, log.names[:-1])
    # Our own reader checks every record's checksum.
    assert "warning:" not in run(JITAGENT, "image", log.path.parent, "-o", tmp_path / "i").stderr


@pytest.mark.parametrize("options", [["--sampler", "perf"], ["--sampler", "timer"]])
def test_sigkill_of_the_recorder(tmp_path, options):
    script = f'"$0" clock; echo $? >{tmp_path}/status'
    command = ["record", *options, "-o", tmp_path / "t", "--", "sh", "-c", script, HOSTILE_HOST]
    with start(JITAGENT, *command) as recorder:
        recorder.stdout.readline()
        time.sleep(random.Random(options[1]).uniform(1.5, 2))
        recorder.kill()
        killed_at = time.monotonic()
        recorder.wait()
        time.sleep(0.3)
        assert recorder.communicate("\n", timeout=60)[0] == "done\n"
    assert (tmp_path / "status").read_text() == f"{STATUS}\n"
    run(JITAGENT, "merge", tmp_path / "t")
    frames = Trace(tmp_path / "t").stacks().frames()
    last = max(int(name[2:]) for name in frames if re.fullmatch(r"at\d+", name))
    assert killed_at - last / 1000 < 1


@pytest.fixture(scope="module")
def managed(tmp_path_factory, mono):
    directory = tmp_path_factory.mktemp("hostile")
    return mcs(ROOT / "tests/programs/Hostile.cs", directory / "hostile.exe", "-debug")


PRELOADED = EVERYTHING | {"LD_PRELOAD": AGENT}
SUM = f"{sum(range(1000))}\n"


def test_runtime_in_a_storm_with_its_own_malloc(box, runtime, managed):
    """64 threads compile and start children after the agent's descriptors were closed."""
    settings = PRELOADED | {"LD_PRELOAD": f"{OWN_MALLOC}:{AGENT}"}
    result = box.run(*runtime.command(managed, "storm"), env=settings)
    assert (result.stdout, result.stderr) == (f"{45 + sum(range(1024)) + 8 * 7}\n", "")
    log = box.logs()[0]
    assert len(set(re.findall(r"Method\d+\(", " ".join(log.names)))) == 1024
    check_outputs_agree(box, log)


@pytest.mark.parametrize("disk", [100 << 10, "read-only"])
def test_runtime_without_room(box, runtime, managed, disk):
    result = box.run(*runtime.command(managed, "compile", 1000), env=PRELOADED, disk=disk)
    assert result.stdout == SUM and complaints(result)


def test_runtime_under_a_file_size_limit(box, runtime, managed):
    result = box.run(*runtime.command(managed, "limit"), env=PRELOADED)
    assert result.stdout == SUM and "File too large" in complaints(result)


@pytest.mark.parametrize("damage", [remove, empty])
def test_runtime_loses_its_files(box, runtime, managed, damage):
    settings = PRELOADED | {"DOTNET_TieredCompilation": "0"}  # or a timer would start compiling
    result = interfere(box, damage, *runtime.command(managed, "pause"), env=settings)
    assert result.stdout == SUM and "removed or changed" in complaints(result)


def allocation_sites(listed):
    return sorted({line for line in listed.read_text().split() if "libjitagent.so" not in line})


def little_program(name, request, directory):
    if name in ("mono", "net10"):
        return request.getfixturevalue(name).command(request.getfixturevalue("managed"), "little")
    require(shutil.which(name), name)
    if name == "node":
        return ["node", "-e", "console.log('expected\\n190'); process.exitCode = 42"]
    body = 'System.out.println("expected\\n190"); System.exit(42);'
    (directory / "L.java").write_text(
        f"class L {{ public static void main(String[] a) {{{body}}}}}"
    )
    run("javac", directory / "L.java")
    return ["java", "-Xbatch", "-XX:CompileThresholdScaling=0.02", "-cp", directory, "L"]


@pytest.mark.parametrize("name", ["mono", "net10", "java", "node"])
@pytest.mark.extended
def test_each_allocation_of_a_plugin_fails_in_turn(tmp_path, request, name):
    command = little_program(name, request, tmp_path)

    def run_with(site):
        box = Box(tmp_path / (site or "none").replace(":", "-"))
        listed = box.directory / "allocations"
        settings = {"LD_PRELOAD": f"{AGENT}:{FAILING_ALLOCATOR}", "ALLOCATIONS": listed}
        settings |= {"FAIL_SITE": site, "JITAGENT_OUTPUT": "jitdump", "JITAGENT_EVENTS": "all"}
        result = box.run(*command, env=settings)
        assert result.stdout == "expected\n190\n", site
        complaints(result)
        return listed

    sites = allocation_sites(run_with(""))
    assert len([site for site in sites if f"{site}!" in run_with(site).read_text()]) > 0


@pytest.mark.extended
def test_each_allocation_of_an_attach_fails_in_turn(tmp_path, net10, managed):
    def run_with(site):
        listed = tmp_path / (site or "none")
        settings = {"LD_PRELOAD": FAILING_ALLOCATOR, "ALLOCATIONS": listed, "FAIL_SITE": site}
        with start(*net10.command(managed, "pause"), env=settings) as process:
            assert process.stdout.readline() == "paused\n"
            run(JITAGENT, "record", "-o", tmp_path / "trace", "-p", process.pid, "-d", 0.01)
            assert process.communicate("\n", timeout=60)[0] == SUM, site
        assert process.returncode == STATUS
        return listed

    sites = allocation_sites(run_with(""))
    assert len([site for site in sites if f"{site}!" in run_with(site).read_text()]) >= 4


def test_runtime_is_killed_while_it_is_recorded(tmp_path, runtime, managed):
    trace = tmp_path / "trace"
    command = runtime.command(managed, "compile", 1000000)
    with start(JITAGENT, "record", "-o", trace, "--", *command) as recorder:
        while not (found := [x for x in trace.glob("logs/*.log") if x.stat().st_size > 400000]):
            assert recorder.poll() is None
            time.sleep(0.01)
        time.sleep(random.Random(runtime.name).uniform(0, 0.1))
        os.kill(int(found[0].name.split("-")[1]), 9)
        errors = recorder.communicate(timeout=60)[1]
    assert recorder.returncode == 128 + 9 and "warning:" not in errors
    (log,) = logs_in(trace / "logs")
    numbers = sorted(set(map(int, re.findall(r"Method(\d+)\(", " ".join(log.names)))))
    assert len(numbers) > 100 and numbers == list(range(len(numbers)))
    assert Trace(trace).stacks().through("Hostile.Compile")


@pytest.mark.extended
def test_a_short_soak(tmp_path, net10, capsys):
    require(soak.aspnetcore() and shutil.which("wrk"), "ASP.NET Core or wrk")
    soak.soak(tmp_path, attaches=1, seconds=0.5)
    assert re.search(r"\nrecording +\d+ +[\d.]+ +[\d.]+", capsys.readouterr().out)
