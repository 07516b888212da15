"""jitagent-merge, also on damaged input."""

import os
import random
import re
import shutil
import struct
import zipfile

import pytest

from tests import support
from tests.code_log import logs_in
from tests.e2e.test_foreign import SIX, samples_in_logged
from tests.support import AGENT, JITAGENT, MERGE, NATIVE, Trace, run


def leaves(trace):
    return {stack[-1] for stack in trace.stacks()}


def test_trace_and_a_directory_of_logs(runtime, workloads, record, tmp_path):
    trace = record(runtime.command(workloads, "split", 0.3))
    expected = trace.stacks()
    (trace.path / "logs").rename(tmp_path / "apart")
    assert "its code log is not" in trace.merge_anew().stderr
    assert "Shop.Split.Six(int)" not in leaves(trace)
    run(MERGE, trace.path, tmp_path / "apart")
    assert trace.stacks() == expected and "Shop.Split.Six(int)" in leaves(trace)


def test_stock_perf_data_and_a_directory_of_logs(runtime, workloads, tmp_path):
    settings = [f"LD_PRELOAD={AGENT}", f"JITAGENT_DIR={tmp_path}/logs", "JITAGENT_OUTPUT=none"]
    command = ["env", *settings, *runtime.command(workloads, "split", 0.5)]
    options = ["-N", "-k", "mono", "-g", "-e", "cpu-clock", "-o", "perf.data"]
    run("perf", "record", *options, *command, cwd=tmp_path)
    run(MERGE, "perf.data", "logs", cwd=tmp_path)
    stacks = Trace(tmp_path / "perf.data").stacks()
    expected = samples_in_logged(tmp_path / "perf.data", tmp_path / "logs", SIX)
    assert stacks.ending_in(SIX).total() == expected > 0


def test_stock_perf_opens_our_samples(small_trace):
    script = run(
        "perf", "script", "-i", small_trace.path / "perf.data", "-F", "event,ip,sym"
    ).stdout
    assert script.count("cpu-clock") == small_trace.stacks().total()
    assert script.count(" run_named_code") > 300


def test_output_elsewhere_is_self_contained(small_trace, tmp_path):
    run(JITAGENT, "merge", small_trace.path, "-o", tmp_path / "out")
    assert Trace(tmp_path / "out").stacks("--lines") == small_trace.stacks("--lines")
    Trace(tmp_path / "out").merge_anew()
    assert Trace(tmp_path / "out").stacks() == small_trace.stacks()


def test_profile_opens_after_everything_else_is_gone(record, tmp_path):
    trace = record([shutil.copy(NATIVE, tmp_path), "spin", 0.2])
    expected = trace.stacks("--lines")
    (tmp_path / "native").unlink()
    (tmp_path / "alone").mkdir()
    shutil.copy(trace.path / "profile", tmp_path / "alone")
    assert Trace(tmp_path / "alone").stacks("--lines") == expected and expected.through("spin")


@pytest.mark.parametrize("fault", ["cut", "corrupt"])
def test_damaged_log_gives_what_is_before_the_damage(trace_copy, fault):
    (log,) = logs_in(trace_copy.path / "logs")
    data = bytearray(log.path.read_bytes())
    offset = log.loads[2].offset
    data[data.index(b"third") + 1] ^= 1
    log.path.write_bytes(data[: offset + 30] if fault == "cut" else data)
    assert re.search(rf"{log.path}: .* at offset {offset}\b", trace_copy.merge_anew().stderr)
    assert {"first", "second", "third", "tiird"} & leaves(trace_copy) == {"first", "second"}


@pytest.mark.parametrize("contents", [b"", b"JITAGLOG", b"not a log" * 100])
def test_file_that_is_no_log_is_passed_over(trace_copy, contents):
    (trace_copy.path / "logs/jit-1-1-0.log").write_bytes(contents)
    assert re.search(r"jit-1-1-0\.log: .*offset", trace_copy.merge_anew().stderr)
    assert {"first", "second", "third"} <= leaves(trace_copy)


def compressed_records(data):
    """Where each begins and ends, in a perf.data of pipe form."""
    offset = 16
    while offset < len(data):
        kind, _, size = struct.unpack_from("<IHH", data, offset)
        if kind == 81:
            yield offset, offset + size
        offset += size


@pytest.mark.parametrize("fault", ["cut", "corrupt"])
def test_damaged_samples_give_what_is_before_the_damage(record, fault):
    """Stock perf counts the samples in front of the last record that has any."""
    trace = record([NATIVE, "spin", 0.7])
    samples = trace.path / "perf.data"
    data = samples.read_bytes()

    def count_up_to(offset):
        samples.write_bytes(data[:offset])
        return run("perf", "script", "-F", "event", "-i", samples).stdout.count("cpu-clock")

    total = trace.stacks().total()
    for begin, end in reversed(list(compressed_records(data))):
        if (before := count_up_to(begin)) < total:
            break
    corrupt = data[: end - 1] + bytes([data[end - 1] ^ 1]) + data[end:]
    samples.write_bytes(data[: begin + 20] if fault == "cut" else corrupt)
    assert re.search(rf"{samples}: .* at offset {begin}\b", trace.merge_anew().stderr)
    assert trace.stacks().total() == before > 0


def test_cut_in_a_compressed_record_loses_one_block_at_most(record):
    trace = record([NATIVE, "spin", 0.4])
    total = trace.stacks().total()
    samples = trace.path / "perf.data"
    data = samples.read_bytes()
    block, smallest_sample = 8192, 56
    counts = []
    for size in range(len(data) - 20, len(data) // 2, -100):
        samples.write_bytes(data[:size])
        assert "is cut" in trace.merge_anew().stderr
        counts.append(
            int(re.search(r"Samples: +(\d+)|$", trace.report(status=None).stdout)[1] or 0)
        )
    steps = [more - fewer for more, fewer in zip([total, *counts], counts)]
    assert total > 300 and all(0 <= step <= block // smallest_sample + 1 for step in steps), counts


def test_damaged_profile_says_how_to_mend_it(trace_copy):
    profile = trace_copy.path / "profile"
    profile.write_bytes(profile.read_bytes()[:-9])
    assert re.search(r"offset \d+.*jitagent-merge", trace_copy.report(status=1).stderr)
    run(MERGE, trace_copy.path)
    assert "third" in leaves(trace_copy)


def build_library(path, name, *flags):
    source = f"static volatile long x; __attribute__((noinline)) void {name}(void)"
    source += f"{{ for (int i = 0; i < 999999; i++) x++; }} void work(void) {{ {name}(); x++; }}"
    run("gcc", "-O1", "-shared", "-fPIC", *flags, "-x", "c", "-", "-o", path, input=source)
    return path


@pytest.mark.parametrize("build_id", ["-Wl,--build-id", "-Wl,--build-id=none"])
@pytest.mark.parametrize("change", ["rm {0}", "mv {1} {0}", "cp {1} {0}", ": > {0}"])
def test_library_changed_during_the_run(record, tmp_path, change, build_id):
    library = build_library(tmp_path / "libwork.so", "original", build_id)
    other = build_library(tmp_path / "libother.so", "impostor", build_id)
    trace = record([NATIVE, "library", 0.2, library, change.format(library, other)])
    was_overwritten = not change.startswith(("rm", "mv"))
    assert (f"cannot use {library}" in trace.result.stderr) == was_overwritten
    if not was_overwritten:
        assert trace.stacks().share(lambda stack: stack[-1] == "original") > 0.7
        assert f"cannot use {library}" in trace.merge_anew().stderr
    stacks = trace.stacks()
    assert "impostor" not in stacks.frames()
    assert stacks.share(lambda stack: stack[-1].startswith("[libwork.so+0x")) > 0.7


def test_a_new_link_or_mode_is_no_change_of_a_file(record, tmp_path):
    library = build_library(tmp_path / "libwork.so", "original", "-Wl,--build-id=none")
    other = build_library(tmp_path / "libother.so", "impostor", "-Wl,--build-id=none")
    trace = record([NATIVE, "library", 0.1, library, "true"])
    expected = trace.stacks()
    assert expected.ending_in("original")
    for change in (lambda: os.link(library, tmp_path / "link"), lambda: library.chmod(0o700)):
        change()
        assert "cannot use" not in trace.merge_anew().stderr and trace.stacks() == expected
    run("cp", "-p", other, library)
    assert f"cannot use {library}" in trace.merge_anew().stderr


def test_a_change_that_keeps_size_and_time_is_seen(record, tmp_path):
    library = build_library(tmp_path / "libwork.so", "original", "-Wl,--build-id=none")
    trace, before = record([NATIVE, "library", 0.1, library, "true"]), library.stat()
    library.write_bytes(library.read_bytes().replace(b"original", b"impostor"))
    os.utime(library, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert f"cannot use {library}" in trace.merge_anew().stderr


@pytest.mark.parametrize("seed", range(6))
def test_corrupt_unwind_information(record, tmp_path, seed):
    library = build_library(tmp_path / "libwork.so", "original")
    sections = run("readelf", "-SW", library).stdout
    fields = re.search(r"\.eh_frame +\w+ +\w+ (\w+) (\w+)", sections).groups()
    offset, size = (int(field, 16) for field in fields)
    data = bytearray(library.read_bytes())
    noise = random.Random(seed)
    for place in noise.sample(range(size), size if seed == 0 else size // 5):
        data[offset + place] = noise.randrange(256)
    library.write_bytes(data)
    trace = record([NATIVE, "library", 0.2, library, "true"])
    working = trace.stacks().where(lambda stack: stack[-1] == "original")
    assert working.total() > 50
    for stack in working:
        assert stack[1] == "[truncated]" or stack[-3:] == ("main", "work", "original")
    assert seed or "unwind information" in trace.result.stderr


def test_wrong_inputs(tmp_path, small_trace):
    (tmp_path / "text").write_bytes(b"\0\1 nothing that we know")
    assert "No such file" in run(MERGE, tmp_path / "absent", status=1).stderr
    assert "has no perf.data" in run(MERGE, tmp_path, status=1).stderr
    assert str(tmp_path / "text") in run(MERGE, tmp_path / "text", status=1).stderr
    assert "not a directory" in run(MERGE, small_trace.path, tmp_path / "absent", status=1).stderr
    assert "not a trace" in run(MERGE, small_trace.path, "-o", tmp_path, status=1).stderr
    assert "too few" in run(MERGE, status=2).stderr
    assert [path.name for path in tmp_path.iterdir()] == ["text"]


@pytest.mark.parametrize(
    "stored", sorted((support.ROOT / "tests/data").glob("v*")), ids=lambda path: path.name
)
def test_stored_versions_open(stored, tmp_path):
    """A trace, log and profile as each released version of the formats wrote them."""
    trace = Trace(shutil.copytree(stored / "trace", tmp_path / "trace"))
    assert trace.report("--format", "folded").stdout == (stored / "folded").read_text()
    before = trace.stacks()
    trace.merge_anew()
    for leaf in ("first", "second"):
        assert trace.stacks().ending_in(leaf).total() == before.ending_in(leaf).total() > 0


def test_stored_events_open(tmp_path):
    """An archive whose log has runtime events and a move, as version 1 wrote them."""
    archive = shutil.copy(support.ROOT / "tests/data/v1/events.trace.zip", tmp_path)
    with zipfile.ZipFile(archive) as stored:
        stored.extractall(tmp_path)
    Trace(tmp_path / "trace").merge_anew()
    for trace in (Trace(archive), Trace(tmp_path / "trace")):
        assert trace.stacks("--view", "exceptions") == {("host", "moved", "Refused"): 2}
        assert trace.stacks("--view", "locks") == {("host", "moved"): 250}
        assert trace.stacks("--view", "alloc") == {("host", "moved", "Basket"): 4096}
