"""CPU time that no sample fell into."""

import json
import os
import resource
import shutil

import pytest

from tests.e2e.conftest import require
from tests.support import ROOT, Trace, run, start

CPU_MILLISECONDS = 2 * 600 * 0.4


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    path = tmp_path_factory.mktemp("programs") / "short_lives"
    run("gcc", "-O1", "-pthread", ROOT / "tests/programs/short_lives.c", "-o", path)
    return path


@pytest.fixture
def record_as_user(unprivileged, program):
    directory, as_user = unprivileged

    def record(kind, *options):
        command = [shutil.copy(program, directory), *kind.split()]
        run(directory / "bin/jitagent", "record", *options, "--", *command, **as_user)
        return Trace(directory / "jitagent.trace")

    return record


@pytest.mark.parametrize("kind", ["threads", "processes"])
@pytest.mark.parametrize("sampler", ["perf", "timer"])
def test_short_lives_are_counted(record_as_user, sampler, kind):
    stacks = record_as_user(kind, "--sampler", sampler).stacks()
    assert stacks.total() >= 0.75 * CPU_MILLISECONDS
    unsampled = {stack for stack in stacks if "[unsampled]" in stack}
    assert unsampled <= {("short_lives", "[unsampled]")}


def share_of_short_lives(stacks):
    short, main = (stacks.through(name).total() for name in ("in_short", "in_main"))
    assert short + main >= 0.5 * CPU_MILLISECONDS, stacks
    return short / (short + main)


@pytest.mark.parametrize("kind", ["threads", "processes"])
def test_short_lives_have_their_share(record_as_user, kind):
    stacks = record_as_user(kind, "--sampler", "perf").stacks()
    assert share_of_short_lives(stacks) == pytest.approx(0.5, abs=0.2)


def test_threads_that_work_briefly_after_an_attach_have_their_share(unprivileged, program):
    descriptors = 4 * 600 * os.cpu_count()  # with fewer, the recorder leaves out a clock
    require(resource.getrlimit(resource.RLIMIT_NOFILE)[1] > descriptors, "a higher 'ulimit -Hn'")
    directory, as_user = unprivileged
    with start(shutil.copy(program, directory), "pool", **as_user) as pool:
        assert pool.stdout.readline() == "ready\n"
        with start(directory / "bin/jitagent", "record", "-p", pool.pid, **as_user) as recorder:
            assert "recording process" in recorder.stderr.readline()
            pool.communicate("\n")
            recorder.communicate()
    stacks = Trace(directory / "jitagent.trace").stacks()
    assert share_of_short_lives(stacks) == pytest.approx(0.5, abs=0.2)


@pytest.mark.parametrize("sampler", ["perf", "timer"])
def test_chance_is_not_counted(record, program, sampler):
    assert "[unsampled]" not in record([program, "steady"], "--sampler", sampler).stacks().frames()


def test_every_format_has_the_frame(record_as_user):
    """At this rate the threads end even within a period of the finer clock. In a short run, chance
    could explain the missing half."""
    trace = record_as_user("long threads", "--sampler", "perf", "-F", 149)
    stacks = trace.stacks()
    missing = stacks[("short_lives", "[unsampled]")]
    assert missing >= 0.3 * stacks.total()
    assert trace.figure(r"Samples: +(\d+)") == stacks.total() - missing
    assert trace.figure(r"unsampled (\d+)") == pytest.approx(100 * missing / stacks.total(), abs=1)
    for name in ("top", "perf-script", "perfview"):
        assert "[unsampled]" in trace.report("--format", name).stdout, name
    for name in ("speedscope", "firefox"):
        trace.report("--format", name, "-o", trace.path / "out.json")
        assert "[unsampled]" in json.dumps(json.loads((trace.path / "out.json").read_text())), name


def test_a_static_child_is_counted(record, tmp_path):
    source = "#include <time.h>\nint main() { while (clock() < CLOCKS_PER_SEC * 2 / 5); }"
    run("cc", "-static", "-xc", "-", "-o", tmp_path / "static", input=source)
    trace = record(["sh", "-c", f"{tmp_path}/static; true"], "--sampler", "timer")
    assert "all of one that is static" in trace.result.stderr
    assert "mostly idle" not in trace.result.stderr
    assert trace.stacks().through("[unsampled]").total() >= 360
