"""What a sample weighs, and the records and forms of a recording that bear on that."""

import gzip
import json
import re
import shutil
import struct

import pytest

from tests import synthetic
from tests.e2e import pages
from tests.support import JITAGENT, MERGE, NATIVE, ROOT, Trace, run
from tests.synthetic import CODE_START, CONTEXT_USER, padded

chromium, page = pages.chromium, pages.page

PID = 5000000
LIGHT, HEAVY, CALLER = CODE_START + 8, CODE_START + 0x108, CODE_START + 0x208
CLOCK, FAULTS = 0, 2
KERNEL, GUEST_USER, DEFERRED = 2**64 - 128, 2**64 - 2560, 2**64 - 640
READ, IDENTIFIER = 0x10, 0x10000
INHERIT, FREQUENCY = 1 << 1, 1 << 10


def words(*values):
    return struct.pack(f"<{len(values)}Q", *values)


def record_of(kind, body, misc=2):
    return struct.pack("<IHH", kind, misc, 8 + len(padded(body))) + padded(body)


def side(kind, body, time=1, misc=2, tid=PID):
    return record_of(kind, padded(body) + struct.pack("<IIQQ", PID, tid, time, 1), misc)


def sample(time, period, *chain, counts=b"", misc=2, tid=PID):
    """Without a mark of their context, the addresses are the user's."""
    chain = chain if chain[0] > 2**64 - 4096 else (CONTEXT_USER, *chain)
    head = words(1, chain[1]) + struct.pack("<II", PID, tid) + words(time, period)
    return record_of(9, head + counts + words(len(chain), *chain), misc)


def event(config, name, number=1, period=1000, flags=0, read_format=0):
    fields = synthetic.SAMPLE_FIELDS | IDENTIFIER | (READ if read_format else 0)
    attributes = struct.pack("<II5Q", 1, 128, config, period, fields, read_format, flags | 1 << 18)
    name = record_of(78, words(2, number) + name.encode() + b"\0")
    return record_of(64, attributes.ljust(128, b"\0") + words(number)) + name


def recording(folder, events, *records):
    folder.mkdir(exist_ok=True)
    names = enumerate(["light", "heavy", "caller"])
    lines = [f"{CODE_START + 0x100 * number:x} 100 {name}\n" for number, name in names]
    (folder / f"perf-{PID}.map").write_text("".join(lines))
    process = struct.pack("<II", PID, PID)
    start = side(3, process + b"app\0") + side(1, process + words(*[CODE_START] * 3) + b"//anon\0")
    (folder / "p.data").write_bytes(b"PERFILE2" + words(16) + events + start + b"".join(records))
    return Trace(folder / "p.data")


def weights(trace, *options):
    lines = trace.report("-f", "folded", *options).stdout.replace("[truncated];", "").splitlines()
    return {line.rsplit(" ", 1)[0].split(";", 1)[1]: int(line.split()[-1]) for line in lines}


def text(path, name, *samples):
    each = "app 7 1.{:06}: {} {}:\n\t1000 {} (/app)\n\n"
    path.write_text(
        "".join(each.format(i, period, name, leaf) for i, (leaf, period) in enumerate(samples))
    )
    return Trace(path)


@pytest.mark.parametrize("name, unit", [("cycles", "events"), ("cpu-clock", "nanoseconds")])
def test_every_output_weighs_by_period(tmp_path, name, unit):
    trace = text(tmp_path / "t.txt", name, *[("light", 1000)] * 3, ("heavy", 997000))
    assert weights(trace) == {"light": 3000, "heavy": 997000}
    top = trace.report().stdout
    assert f"4 of {name} for 1000000 {unit}" in top and re.search(r"99.70% +997000  heavy", top)
    assert f"997000 {unit} (99.70%" in run(JITAGENT, "annotate", trace.path, "heavy").stdout
    speedscope = json.loads(trace.report("-f", "speedscope").stdout)["profiles"][0]["weights"]
    firefox = json.loads(trace.report("-f", "firefox").stdout)["threads"][0]["samples"]["weight"]
    assert [each[-1] / sum(each) for each in (speedscope, firefox)] == pytest.approx([0.997] * 2)
    trace.report("-f", "perf-script", "-o", tmp_path / "again.txt")
    run(MERGE, tmp_path / "again.txt", "-o", tmp_path / "stored")
    assert weights(Trace(tmp_path / "stored")) == weights(trace)


def test_page_weighs_by_period(page, tmp_path):
    trace = text(tmp_path / "t.txt", "cpu-clock", *[("light", 1000)] * 3, ("heavy", 997000))
    trace.report("-o", tmp_path / "page.html")
    assert page.open(tmp_path / "page.html") == "ready"
    assert "99.70% (997 µs)" in " ".join(page.tooltip_at(2, 0.1))


def test_samples_of_one_period_are_counted(tmp_path):
    trace = text(tmp_path / "t.txt", "cycles", *[("light", 500)] * 3, ("heavy", 500))
    assert weights(trace) == {"light": 3, "heavy": 1}


@pytest.mark.parametrize("name, unit", [("cycles", "events"), ("cpu-clock", "microseconds")])
def test_diff_of_runs_with_other_periods(tmp_path, name, unit):
    def changes(before, after):
        runs = text(tmp_path / "a", name, *before), text(tmp_path / "b", name, *after)
        lines = run(JITAGENT, "diff", "--json", "--absolute", *(each.path for each in runs)).stdout
        return {row["method"]: row for row in map(json.loads, lines.splitlines())}

    even = [("light", 10000), ("heavy", 10000)] * 1000
    same = changes(even, [("light", 100000)] * 100 + [("heavy", 20000)] * 500)
    assert {(row["unit"], row["change"], row["verdict"]) for row in same.values()} == {
        (unit, 0, "noise")
    }
    grown = changes(even, [("light", 10000), ("heavy", 30000)] * 1000)["heavy"]
    assert (grown["change"], grown["verdict"]) == (100, "changed") and grown["margin"] < 20
    # The same growth in one sample is no evidence.
    assert changes(even, [*even, ("heavy", 20000000)])["heavy"]["verdict"] == "noise"


def test_page_faults_at_a_frequency_and_in_a_group(tmp_path):
    command = ["python3", "-c", "for i in range(20): b = bytearray(20 << 20)"]
    for events in "page-faults", "{cpu-clock,page-faults}:S":
        path = tmp_path / "p.data"
        run("perf", "record", "-q", "-N", "-e", events, "-o", path, "--", *command)
        lines = run("perf", "script", "-i", path, "-F", "period,event").stdout.splitlines()
        faults = sum(int(line.split()[0]) for line in lines if "page-faults" in line)
        assert Trace(path).stacks("--event", "page-faults").total() == faults > 100


def test_members_of_an_inherited_group_count_for_each_thread(tmp_path):
    def read(time, address, clock, faults, tid):
        return sample(time, 1000, address, counts=words(2, 7, 7, clock, 1, faults, 2), tid=tid)

    group = {"flags": INHERIT, "read_format": 0xF}
    trace = recording(
        tmp_path,
        event(CLOCK, "cpu-clock", **group) + event(FAULTS, "page-faults", 2, 0, **group),
        read(2, LIGHT, 100, 5, PID),
        read(3, HEAVY, 200, 40, PID + 1),
        read(4, LIGHT, 400, 5, PID),
        read(5, HEAVY, 900, 90, PID + 1),
    )
    assert weights(trace, "--event", "page-faults") == {"light": 5, "heavy": 90}
    assert weights(trace, "--event", "cpu-clock") == {"light": 400, "heavy": 900}


def test_clock_period_that_the_kernel_raises(tmp_path):
    trace = recording(tmp_path, event(CLOCK, "cpu-clock"), sample(2, 1000, LIGHT))
    assert " 10000 cpu-clock:" in trace.report("-f", "perf-script").stdout


def test_each_loss_counts_once(tmp_path):
    trace = recording(
        tmp_path,
        event(FAULTS, "page-faults"),
        sample(2, 1, LIGHT),
        side(2, words(1, 30), 3),  # a full ring
        side(13, words(400), 4),  # the hardware
        side(13, words(32), 0),  # perf's total: the 30, and two that no record told of
        side(13, words(5000), 0, misc=1 << 15),  # perf's filter
    )
    assert ", 432 lost" in trace.report().stdout
    path = text(tmp_path / "t.txt", "cycles", ("light", 1)).path
    path.write_text(path.read_text() + "app 7 2.0: PERF_RECORD_LOST lost 12\n")
    assert ", 12 lost" in Trace(path).report().stdout


def test_throttling_is_told(tmp_path):
    times = [(5, 10**6), (6, 3 * 10**6), (5, 4 * 10**6), (6, 10**9)]
    records = [side(kind, words(time, 1, 9), time) for kind, time in times]
    trace = recording(tmp_path, event(CLOCK, "cpu-clock"), sample(2, 1000, LIGHT), *records)
    assert "throttled sampling 2 times, for up to 12.0 ms" in trace.report().stderr


def test_deferred_chains_and_the_kernels_own_code(tmp_path):
    program = 0xFFFFFFFFC0001000

    def in_kernel(time, cookie, tid=PID):
        return sample(time, 1, KERNEL, program + 4, DEFERRED, cookie, misc=1, tid=tid)

    trace = recording(
        tmp_path,
        event(FAULTS, "page-faults"),
        side(17, struct.pack("<QIHH", program, 64, 1, 0) + b"bpf_prog\0"),
        *[in_kernel(2, 1 << 32), in_kernel(3, 1 << 32), in_kernel(4, 2 << 32, PID + 1)],
        side(22, words(2 << 32, 1, LIGHT), 5, tid=PID + 1),
        side(22, words(1 << 32, 2, HEAVY, CALLER), 6),
        in_kernel(7, 3 << 32),
    )
    expected = {"caller;heavy;bpf_prog_[k]": 2, "light;bpf_prog_[k]": 1, "bpf_prog_[k]": 1}
    assert weights(trace) == expected


def test_guests_addresses_get_no_names_of_the_host(tmp_path):
    guest = sample(2, 1, GUEST_USER, LIGHT, misc=5)
    assert weights(recording(tmp_path, event(FAULTS, "page-faults"), guest)) == {"[unknown]": 1}


def test_unknown_architecture(tmp_path):
    feature = record_of(80, words(6) + struct.pack("<I", 12) + b"sparc64".ljust(12, b"\0"))
    trace = recording(tmp_path, event(FAULTS, "page-faults") + feature, sample(2, 1, LIGHT))
    assert "from sparc64" in run(MERGE, trace.path, tmp_path, "-o", tmp_path / "out").stderr
    assert weights(Trace(tmp_path / "out")) == {"light": 1}
    refusal = run(JITAGENT, "annotate", tmp_path / "out/profile", "light", status=1).stderr
    assert "cannot disassemble code for sparc64" in refusal


def test_no_image_of_an_unknown_architecture(tmp_path):
    path = tmp_path / "jit-7.dump"
    synthetic.write_jitdump(path, 7, synthetic.numbered_methods(1))
    run(JITAGENT, "image", path, "-o", tmp_path / "known")
    path.write_bytes(
        path.read_bytes().replace(struct.pack("<II", 40, 62), struct.pack("<II", 40, 43))
    )
    assert "ELF machine 43" in run(JITAGENT, "image", path, status=1).stderr


def record_ends(data, at=16):
    while at < len(data):
        kind, _, size = struct.unpack_from("<IHH", data, at)
        at += size
        yield kind, at


def test_cut_between_any_two_records_is_seen(record):
    trace = record([NATIVE, "spin", 0.1])
    data = (trace.path / "perf.data").read_bytes()
    assert "is cut" not in run(MERGE, trace.path).stderr
    for _, end in list(record_ends(data))[:-1]:
        (trace.path / "perf.data").write_bytes(data[:end])
        assert "is cut" in run(MERGE, trace.path).stderr, end


@pytest.mark.parametrize("version", ["v1", "samples-and-profile-2"])
def test_stored_trace_is_whole_until_it_is_cut(tmp_path, version):
    trace = Trace(shutil.copytree(ROOT / "tests/data" / version / "trace", tmp_path / "trace"))
    total = trace.stacks().total()
    assert "is cut" not in run(MERGE, trace.path).stderr and trace.stacks().total() == total > 0
    data = (trace.path / "perf.data").read_bytes()
    end = max(end for kind, end in record_ends(data) if kind == 81)
    (trace.path / "perf.data").write_bytes(data[:end])
    assert "is cut" in run(MERGE, trace.path).stderr


def test_stock_file_that_is_cut_between_records(tmp_path):
    path = tmp_path / "p.data"
    synthetic.write_perf_data(path, PID, [(time, words(LIGHT)) for time in (2, 3)])
    assert "is cut" not in Trace(path).report().stderr
    path.write_bytes(path.read_bytes()[:-64])
    assert "is cut" in Trace(path).report().stderr and Trace(path).stacks().total() == 1


def test_gzipped_recording_and_profile(tmp_path):
    trace = recording(tmp_path, event(FAULTS, "page-faults"), *[sample(2, 1, LIGHT)] * 5000)
    run(MERGE, trace.path, "-o", tmp_path / "out")
    packed = Trace(tmp_path / "packed.gz")
    for path in tmp_path / "out/profile", trace.path:
        data = path.read_bytes()
        packed.path.write_bytes(gzip.compress(data[:300]) + gzip.compress(data[300:]))
        assert weights(packed) == {"light": 5000} and "cut" not in packed.report().stderr
    run(MERGE, packed.path, "--perf-data", tmp_path / "file.data")
    assert weights(Trace(tmp_path / "file.data")) == {"light": 5000}
    packed.path.write_bytes(packed.path.read_bytes()[:-4])
    assert "the gzip data is cut" in packed.report().stderr


@pytest.mark.parametrize("head", ["dd 7 cycles:", "dd 7 1.5: cycles:", "dd cycles:"])
@pytest.mark.parametrize("gap", ["", "\n"])
def test_frames_that_are_not_indented(tmp_path, head, gap):
    frames = "7f10 LazyCompile: f (/tmp/perf-7.map)\n7f20 inner+0x4\n400 main (/app)\n"
    (tmp_path / "t.txt").write_text(f"{head}\n{frames}{gap}" * 2)
    folded = Trace(tmp_path / "t.txt").report("-f", "folded").stdout
    assert folded == "dd;main;inner;LazyCompile: f 2\n"
