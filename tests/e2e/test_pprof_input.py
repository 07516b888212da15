"""pprof files as the input of report and diff."""

import gzip
import json
import shutil

import pytest

from tests import consumers
from tests.e2e.conftest import require
from tests.support import JITAGENT, Trace, run


def varint(number):
    number %= 2**64
    return bytes([number]) if number < 128 else bytes([number % 128 + 128]) + varint(number >> 7)


def message(*fields):
    """Of (number, value), where bytes are a string or a message."""
    return b"".join(
        (
            varint(number * 8 + 2) + varint(len(value)) + value
            if isinstance(value, bytes)
            else varint(number * 8) + varint(value)
        )
        for number, value in fields
    )


def pprof_file(types, samples, period=None, start=0, seconds=10):
    """A sample is a stack, values and perhaps labels. In a stack, "a+b" has b inlined into a.
    Unlike ours, it has sparse ids, numbers that are not packed, and no mappings."""
    strings, places = [""], {}

    def text(word):
        strings.extend([word] if word not in strings else [])
        return strings.index(word)

    def value_type(both):
        return message(*enumerate(map(text, both.split("/")), 1))

    fields = [(1, value_type(both)) for both in types]
    for stack, values, *labels in samples:
        ids = [places.setdefault(place, 7 * len(places) + 7) for place in stack.split(";")[::-1]]
        tags = [
            message((1, text(key)), (2, text(value)) if isinstance(value, str) else (3, value))
            for key, value in dict(*labels).items()
        ]
        parts = [(1, i) for i in ids] + [(2, value) for value in values] + [(3, t) for t in tags]
        fields.append((2, message(*parts)))
    for place, number in places.items():
        lines = [(4, message((1, 1000 + text(name)), (2, 12))) for name in place.split("+")[::-1]]
        fields.append((4, message((1, number), *lines)))
    for name in {name for place in places for name in place.split("+")}:
        fields.append((5, message((1, 1000 + text(name)), (2, text(name)), (4, text("/a/m.go")))))
    fields += [(11, value_type(period[0])), (12, period[1])] if period else []
    fields += [(9, start * 10**9), (10, seconds * 10**9)]
    return message(*fields, *((6, word.encode()) for word in strings))


def heap_like_go(kept=2**20, **keywords):
    types = ["alloc_objects/count", "alloc_space/bytes", "inuse_objects/count", "inuse_space/bytes"]
    samples = [
        ("main;load+grow", [900, 8 * 2**20, 30, kept], {"bytes": 64, "tenant": "a"}),
        ("main;parse", [7, 2**19, 0, 0]),
    ]
    return pprof_file(types, samples, ("space/bytes", 2**19), **keywords)


@pytest.fixture
def saved(tmp_path):
    def save(data, name="profile.pb.gz"):
        (tmp_path / name).write_bytes(data)
        return Trace(tmp_path / name)

    return save


@pytest.mark.parametrize("pack", [gzip.compress, bytes])
def test_views_inlined_lines_and_labels(saved, pack):
    heap = saved(pack(heap_like_go()), "download")
    grow = ("pprof", "main", "load", "grow")
    assert heap.stacks() == heap.stacks("--view", "heap") == {grow: 2**20}
    assert heap.stacks("--view", "alloc") == {grow: 2**23, ("pprof", "main", "parse"): 2**19}
    assert heap.stacks("--event", "alloc_objects").total() == 907
    assert heap.stacks("--no-inline") == {grow[:-1]: 2**20}
    assert "grow (m.go:12)" in heap.stacks("--lines").frames()
    assert heap.stacks("--view", "alloc", "--where", "bytes=64", "--by", "tenant") == {
        ("pprof", "[tenant=a]", *grow[1:]): 2**23
    }


@pytest.mark.parametrize(
    "types, values, period",
    [
        (["samples/count", "cpu/nanoseconds"], lambda n: [n, n * 10**7], None),
        (["cpu/microseconds"], lambda n: [n * 10**4], ("cpu/milliseconds", 10)),
        (["samples/count"], lambda n: [n], ("cpu/nanoseconds", 10**7)),
        (["cpu/nanoseconds", "wall/seconds"], lambda n: [n * 10**7, 5], ("cpu/seconds", 1)),
    ],
)
def test_cpu_time_however_it_is_stated(saved, types, values, period):
    def with_hot(count, name):
        counts = {"main;rare": 1, "main;hot": count, "main;rest": 100_000}
        samples = [(stack, values(count)) for stack, count in counts.items()]
        return saved(pprof_file(types, samples, period), name)

    before, near, far = (with_hot(count, f"{count}.pprof") for count in (1000, 1050, 1300))
    assert "Samples:  101001 of cpu-clock" in before.report("-f", "top").stdout
    for after, verdict in (near, "noise"), (far, "changed"):
        lines = run(JITAGENT, "diff", before.path, after.path, "--json", "-m", "hot").stdout
        hot = json.loads(lines)
        assert (hot["before"], hot["unit"], hot["verdict"]) == (10**7, "microseconds", verdict)


def test_stacks_that_may_be_whole_are_not_said_to_be_cut(saved):
    samples = [("main;hot", [3]), ("[truncated];hot", [1])]
    summary = saved(pprof_file(["samples/count"], samples)).report().stdout
    assert "Stacks:   up to 75.0% whole" in summary


def test_waits_without_a_count_are_not_taken_for_millions(saved):
    def with_long(seconds):
        waits = {"main;short": 5000, "main;long": seconds * 10**9, "main;other": 2 * 10**9}
        samples = [(stack, [length]) for stack, length in waits.items()]
        return saved(pprof_file(["off_cpu/nanoseconds"], samples), f"{seconds}.pprof").path

    result = run(JITAGENT, "diff", with_long(2), with_long(3), "--json", "--view", "off-cpu")
    assert {json.loads(line)["verdict"] for line in result.stdout.splitlines()} == {"noise"}
    assert "its mean value of off_cpu" in result.stderr


def test_a_file_that_begins_with_its_time_as_the_jvms_agent_writes_it(saved):
    start = message((9, 1669024310183627448), (10, 5013459240), (12, 10**7 + 10**4))
    assert saved(start + heap_like_go(), "download").stacks().total() == 2**20


def test_the_runtime_and_its_compiler_are_known_by_their_files(saved):
    def place(number):
        return (3, message((1, number), (5, number + 2))), (4, message((1, number), (2, number)))

    strings = ["", "samples", "count", "/a/libclrjit.so", "/a/libcoreclr.so"]
    samples = [(2, message((1, number), (2, count))) for number, count in ((1, 3), (2, 1))]
    fields = [(1, message((1, 1), (2, 2))), *samples, *place(1), *place(2)]
    profile = saved(message(*fields, *((6, word.encode()) for word in strings)))
    assert "JIT compiler 75.0%, runtime 25.0%" in profile.report().stdout


def test_our_export_reads_as_its_trace(roslyn_trace, tmp_path):
    exported = Trace(tmp_path / "cpu.pb.gz")
    roslyn_trace.report("-o", exported.path)
    assert exported.stacks() == roslyn_trace.stacks()
    lines = run(JITAGENT, "diff", exported.path, roslyn_trace.path, "--json", "--absolute").stdout
    assert {json.loads(line)["change"] for line in lines.splitlines()} == {0}


@pytest.mark.extended
def test_what_pprof_has_merged(roslyn_trace, tmp_path):
    require(shutil.which(consumers.PPROF), "pprof")
    exported = Trace(tmp_path / "cpu.pb.gz")
    roslyn_trace.report("-o", exported.path)
    merged = Trace(tmp_path / "merged")
    run(consumers.PPROF, "-proto", "-output", merged.path, exported.path, exported.path)
    assert merged.stacks() == {stack: 2 * weight for stack, weight in exported.stacks().items()}


GOOD = heap_like_go()


@pytest.mark.parametrize(
    "data, cause",
    [
        (b"", "no table of strings"),
        (b"<html>Unauthorized</html>", "cut or damaged"),
        (GOOD[:-3], "cut or damaged"),
        (gzip.compress(GOOD)[:-9], "unexpected end of file"),
        (GOOD + message((2, message((2, 1)))), "one value for each sample type"),
        (GOOD + message((2, message((1, 5), *[(2, 1)] * 4))), "a location or a function"),
        (GOOD + message((13, 999)), "a string that it does not have"),
        (heap_like_go(-5), "negative values"),
        (heap_like_go(2**63 - 1), "add up to more"),
        (pprof_file(["samples/count"], [("a", [2**50])]), "more than 2^37 samples"),
    ],
    ids=range(10),
)
def test_bad_files(saved, data, cause):
    result = saved(data).report(status=1)
    assert cause in result.stderr and "profile.pb.gz" in result.stderr and not result.stdout


@pytest.mark.extended
def test_a_file_past_the_limit(saved):
    assert "at most 256 MB" in saved(gzip.compress(bytes(2**20)) * 999).report(status=1).stderr
