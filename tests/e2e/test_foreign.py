"""Recordings, perf maps, jitdumps and text that other programs made."""

import gzip
import re
import struct
from pathlib import Path

import pytest

from tests import synthetic
from tests.code_log import logs_in
from tests.support import AGENT, JITAGENT, MERGE, NATIVE, Stacks, Trace, run
from tests.synthetic import CODE_START

SIX = "Shop.Split.Six(int)"
PID = 5000000


def perf_record(directory, options, command, piped=False, **settings):
    settings = {"LD_PRELOAD": AGENT, "JITAGENT_DIR": directory / "logs", **settings}
    command = ["env", "JITAGENT_OUTPUT=none", *(f"{k}={v}" for k, v in settings.items()), *command]
    output = "-" if piped else "perf.data"
    arguments = ["perf", "record", "-N", "-F", 999, *options, "-o", output, "--", *command]
    result = run(*arguments, cwd=directory, text=False)
    if piped:
        (directory / "perf.data").write_bytes(result.stdout)
    return directory / "perf.data"


def merged(recording, directory):
    output = recording.parent / "merged"
    (output / "profile").unlink(missing_ok=True)  # its names would be kept
    return Trace(output, run(MERGE, recording, directory, "-o", output))


def leaves_by_perf(recording):
    """The address of each sample of the clock, as stock perf reads it."""
    text = run("perf", "script", "-i", recording, "-G", "-F", "event,ip").stdout
    return [int(address, 16) for address in re.findall(r"cpu-clock\S*: +(\w+)", text)]


def samples_in(recording, ranges):
    assert ranges
    return sum(any(address in each for each in ranges) for address in leaves_by_perf(recording))


def samples_in_logged(recording, logs, name):
    loads = [load for log in logs_in(logs) for load in log.loads if load.name == name]
    return samples_in(recording, [range(x.address, x.address + x.size) for x in loads])


@pytest.mark.parametrize("piped", [False, True])
@pytest.mark.parametrize("compression", [[], ["-z"]])
def test_forms_of_perf_data(mono, workloads, tmp_path, piped, compression):
    options = ["-k", "mono", "-g", "-e", "cpu-clock,page-faults", *compression]
    recording = perf_record(tmp_path, options, mono.command(workloads, "split", 0.4), piped)
    trace = merged(recording, tmp_path / "logs")
    theirs = run("perf", "script", "-i", recording, "-F", "period,event").stdout
    assert trace.stacks().total() == theirs.count("cpu-clock")
    faults = sum(map(int, re.findall(r"(\d+) +page-faults", theirs)))
    assert trace.stacks("--event", "page-faults").total() == faults > 0
    assert (
        trace.stacks().ending_in(SIX).total()
        == samples_in_logged(recording, tmp_path / "logs", SIX)
        > 0
    )
    assert "--event" in trace.report().stderr and "cannot use" not in trace.result.stderr


@pytest.mark.parametrize("compression", [[], ["-z"]])
def test_the_directory_of_perf_record_threads(tmp_path, compression):
    """Stack copies make each part many steps long."""
    options = ["--threads", "-e", "cpu-clock", "-m", "8M", "--call-graph", "dwarf", *compression]
    recording = perf_record(tmp_path, options, [NATIVE, "family", 0.2])
    theirs = leaves_by_perf(recording)
    for name in recording, f"{recording}/", recording / "data":
        stacks = Trace(name).stacks()
        assert stacks.total() == len(theirs)
        assert stacks.through("in_thread") and stacks.through("in_child")
    run(MERGE, recording, "--perf-data", tmp_path / "copy")
    assert sorted(leaves_by_perf(tmp_path / "copy")) == sorted(theirs)
    text = Trace(recording).report("--format", "perf-script").stdout
    times = [float(time) for time in re.findall(r" (\d+\.\d+): ", text)]
    assert len(times) == len(theirs) and times == sorted(times)
    largest = max(recording.glob("data.*"), key=lambda path: path.stat().st_size)
    largest.write_bytes(largest.read_bytes()[:-3])
    assert f"{largest}: the file is cut" in run(MERGE, f"{recording}").stderr
    assert (tmp_path / "perf.data.trace/profile").exists()


def test_stack_copies_go_through_our_unwinder(runtime, workloads, tmp_path):
    options = ["-k", "mono", "-e", "cpu-clock", "-m", "8M", "--call-graph", "dwarf,32768"]
    recording = perf_record(tmp_path, options, runtime.command(workloads, "sort", 0.5))
    stacks = merged(recording, tmp_path / "logs").stacks().through("Stacks.Compare")
    assert stacks.share(lambda s: s[1] != "[truncated]" and "Shop.Stacks.Sort(int)" in s) >= 0.99


def test_other_clock_resolves_what_is_unambiguous(runtime, workloads, tmp_path):
    recording = perf_record(tmp_path, ["-e", "cpu-clock"], runtime.command(workloads, "dynamic"))
    trace = merged(recording, tmp_path / "logs")
    assert re.search(r"jit-.*\.log.*-k mono.*ambiguous", trace.result.stderr)
    assert trace.stacks().ending_in("[unknown]")
    for generation in range(40):
        frames = " ".join(trace.stacks("--thread", f"g{generation}").frames())
        assert set(re.findall(r"Generation\d+", frames)) <= {f"Generation{generation}"}
    recording = perf_record(tmp_path, ["-e", "cpu-clock"], runtime.command(workloads, "split", 0.3))
    assert merged(recording, tmp_path / "logs").stacks().ending_in(SIX).total() > 50


def test_runtimes_own_perf_map(runtime, workloads, tmp_path):
    own = {"MONO_ENV_OPTIONS": "--jitmap", "DOTNET_PerfMapEnabled": 3, "LD_PRELOAD": ""}
    command = [
        "sh",
        "-c",
        'echo $$ > pid; exec "$@"',
        "sh",
        *runtime.command(workloads, "split", 0.3),
    ]
    recording = perf_record(tmp_path, ["-e", "cpu-clock"], command, **own)
    stacks = Trace(recording).stacks()
    pid, six = int((tmp_path / "pid").read_text()), r"Shop\.Split::?Six"
    entries = re.findall(rf"^(\w+) (\w+) .*{six}", Path(f"/tmp/perf-{pid}.map").read_text(), re.M)
    for kind in ("perf", "perfinfo"):
        Path(f"/tmp/{kind}-{pid}.map").unlink(missing_ok=True)
    ranges = [range(int(start, 16), int(start, 16) + int(size, 16)) for start, size in entries]
    named = stacks.where(lambda stack: re.search(six, stack[-1]))
    assert named.total() == samples_in(recording, ranges) > 0


def test_runtimes_own_jitdump(coreclr, workloads, tmp_path):
    own = dict(LD_PRELOAD="", DOTNET_PerfMapEnabled=2, DOTNET_PerfMapStubGranularity=2)
    own["DOTNET_PerfMapJitDumpPath"] = tmp_path
    command = coreclr.command(workloads, "split", 0.3)
    recording = perf_record(tmp_path, ["-k", "mono", "-e", "cpu-clock"], command, **own)
    assert merged(recording, tmp_path).stacks().ending_in("Shop.Split::Six").total() > 50


@pytest.fixture
def recording(tmp_path):
    """One sample in each of three methods, at times 10, 20 and 30."""
    samples = [(10 * (i + 1), struct.pack("<Q", CODE_START + 0xA0 * i + 4)) for i in range(3)]
    synthetic.write_perf_data(tmp_path / "perf.data", PID, samples)
    return tmp_path / "perf.data"


def leaves(trace):
    return [stack[-1] for stack in trace.stacks().elements()]


NAMES = ["int Größe (a, b)", "two  blanks", "last"]
CLEAN = "".join(f"{CODE_START + 0xA0 * i:x} 1f {name}\n" for i, name in enumerate(NAMES))


def with_map(recording, text):
    (recording.parent / f"perf-{PID}.map").write_bytes(text.encode() if type(text) is str else text)
    return merged(recording, recording.parent)


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        re.sub(r"(?m)^(\w+) (\w+)", r"0x\1 0X\2", CLEAN),
        re.sub(r"(?m)^\w+ \w+", lambda match: "0000" + match.group().upper(), CLEAN),
        re.sub(r"(?m)^(\w+) (\w+) ", r" \1\t\2 \t", CLEAN),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "\ufeff" + CLEAN,
        "\n" + CLEAN.replace("\n", " \n\n"),
        CLEAN + CLEAN + "1000 0 empty\n",
    ],
)
def test_perf_map_as_it_comes(recording, text):
    trace = with_map(recording, text)
    assert leaves(trace) == NAMES and "warning:" not in trace.result.stderr


@pytest.mark.parametrize(
    "text, message, expected",
    [
        (CLEAN[:-1], ":3: .*may be cut", NAMES),
        (CLEAN[:-7], ":3: .*no name", NAMES[:2] + ["[unknown]"]),
        ("Symbols\n" + CLEAN, ":1: .*hexadecimal", NAMES),
        (CLEAN + "1000 10\n", ":4: .*no name", NAMES),
        (CLEAN + f"1000 10 {'x' * 20000}\n", ":4: .*16384", NAMES),
        (CLEAN + f"{CODE_START:x} 8 other\n", ":4: .*overlaps", ["[unknown]"] + NAMES[1:]),
        (CLEAN.encode("utf-16"), ":1: .*UTF-16", ["[unknown]"] * 3),
    ],
    ids=range(7),
)
def test_perf_map_with_a_fault(recording, text, message, expected):
    trace = with_map(recording, text)
    assert (
        re.search(rf"perf-{PID}\.map{message}", trace.result.stderr) and leaves(trace) == expected
    )


def loads():
    """Each is replaced just after its sample."""
    for i, name in enumerate(NAMES):
        yield 10 * i + 5, CODE_START + 0xA0 * i, bytes(32), name
        yield 10 * i + 11, CODE_START + 0xA0 * i, bytes(32), "too late"


@pytest.mark.parametrize("header", [{}, {"version": 2, "header_size": 8}], ids=["plain", "mono"])
def test_jitdump(recording, header):
    dump = recording.parent / f"jit-{PID}.dump"
    synthetic.write_jitdump(dump, PID, loads(), **header)
    assert leaves(merged(recording, recording.parent)) == NAMES
    dump.write_bytes(dump.read_bytes()[:-120])
    trace = merged(recording, recording.parent)
    assert re.search(r"\.dump: .*cut.* at offset \d+", trace.result.stderr)
    assert leaves(trace) == NAMES[:2] + ["[unknown]"]


def test_jitdump_with_lines_and_a_move(recording):
    dump = recording.parent / f"jit-{PID}.dump"
    synthetic.write_jitdump(dump, PID, [(5, CODE_START, bytes(32), "mover")])
    lines = struct.pack("<QQQII", CODE_START, 1, CODE_START, 12, 0) + b"a.js\0"
    move = struct.pack("<II5Q", PID, PID, 0, CODE_START, CODE_START + 0xA0, 32, 0)
    data = dump.read_bytes()
    data = data[:40] + struct.pack("<IIQ", 2, 16 + len(lines), 5) + lines + data[40:]
    dump.write_bytes(data + struct.pack("<IIQ", 1, 16 + len(move), 15) + move)
    found = {s[-1]: n for s, n in merged(recording, recording.parent).stacks("--lines").items()}
    assert found == {"mover (a.js:12)": 2, "[unknown]": 1}


@pytest.fixture(scope="module")
def odd_recording(tmp_path_factory):
    """By stock perf, of a program whose name has blanks, digits and slashes."""
    directory = tmp_path_factory.mktemp("script")
    script = (
        "printf 'my 7/8 app 9' > /proc/self/comm; i=0; while [ $i -lt 60000 ]; do i=$((i+1)); done"
    )
    # perf 6.1 dies when it looks for source lines in /proc/kcore.
    options = ["-g", "-e", "cpu-clock:u", "--sample-cpu"]
    return perf_record(directory, options, ["sh", "-c", script], LD_PRELOAD="")


def script_stacks(directory, text):
    path = directory / "script.txt"
    path.write_bytes(text.encode() if type(text) is str else text)
    result = Trace(path).report("--format", "folded")
    assert result.stderr == ""
    return Stacks.parse(result.stdout)


def by_thread_and_leaf(stacks):
    return sorted((stack[0], stack[-1]) for stack in stacks.elements())


@pytest.mark.parametrize("chains", [[], ["-G"]])
@pytest.mark.parametrize(
    "fields",
    [
        "+pid",
        "-cpu",
        "+pid,+srcline",
        "comm,tid,time,ip,sym,dso",
        "comm,pid,tid,cpu,time,period,event,ip,sym,symoff,dso",
        "comm,tid,event,ip,sym,dso",
        "comm,pid,period,event,ip,sym,dso",
        "comm,pid,tid,ip,sym,dso",
    ],
)
def test_perf_script_field_sets(odd_recording, tmp_path, fields, chains):
    script = ["perf", "script", "-i", odd_recording, *chains]
    usual = run(*script).stdout
    expected = by_thread_and_leaf(script_stacks(tmp_path, usual))
    assert len(expected) == usual.count("cpu-clock") > 20 and expected[-1][0] in (
        "my 7/8 app 9",
        "sh",
    )
    assert sum(name == "my 7/8 app 9" for name, _ in expected) == usual.count("my 7/8 app 9")
    text = run(*script, "--header", "-F", fields).stdout
    assert by_thread_and_leaf(script_stacks(tmp_path, text)) == expected


SCRIPT = """\
Web Worker 2  17/18 [001]   5.250000:    1000 cycles:u:
\tffffffff81000010 do_syscall_64+0x5e ([kernel.kallsyms])
\t            7f01 Shop:Sell (int,string)+0x3 (/tmp/perf-17.map)
\t            1234 std::map<int, int>::at(int const&) (/opt/my app/lib.so (deleted))
\t            2345 [unknown] (/bin/app)
\t            3456 _start (/bin/app)

Web Worker 2  17/18 [001]   5.260000:    1000 cycles:u:
\t            1111 work (/bin/app)
\t               0 [unknown] ([unknown])
"""
FOLDED = """\
Web Worker 2;_start;[app+0x2345];std::map<int, int>::at(int const&);Shop:Sell (int,string);\
do_syscall_64_[k] 1
Web Worker 2;[truncated];[unknown];work 1
"""


@pytest.mark.parametrize(
    "text",
    [
        SCRIPT,
        "\ufeff" + SCRIPT.replace("\n", " \r\n"),
        SCRIPT.expandtabs(4).rstrip("\n"),
        gzip.compress(SCRIPT.encode()),
        gzip.compress(SCRIPT[:99].encode()) + gzip.compress(SCRIPT[99:].encode()),
    ],
    ids=range(5),
)
def test_perf_script_as_it_comes(tmp_path, text):
    assert script_stacks(tmp_path, text) == Stacks.parse(FOLDED)


@pytest.mark.parametrize(
    "place",
    [
        "app.c:12",
        "[JIT] tid 29040[41ab8197]",
        "/home/me/my old app 2/a b.c:12",
        "add on/app.c:12",
        "app.c:12 (discriminator 3)",
    ],
)
def test_perf_script_source_lines(tmp_path, place):
    text = re.sub(r"(?m)^\t.*\n", lambda frame: f"{frame.group()}  {place}\n", SCRIPT)
    assert script_stacks(tmp_path, text) == Stacks.parse(FOLDED)
    # Without call chains, a name of 14 letters is indented just like a source line.
    text = f"  fourteen chars 17 {0x1111:17x} work (/bin/app)\n  {place}\n" * 3
    assert script_stacks(tmp_path, text) == Stacks.parse("fourteen chars;work 3\n")


@pytest.mark.parametrize("place", ["app.c:12", "add on/app.c:12"])
def test_perf_script_inlined_frame_with_a_source_line(tmp_path, place):
    text = f"app 1 1.0: cycles:\n\t11 inner+0x1\n  {place} (inlined)\n\t11 outer (/bin/app)\n"
    assert script_stacks(tmp_path, text) == Stacks.parse("app;outer;inner 1\n")
    assert "native 100.0%" in Trace(tmp_path / "script.txt").report().stdout


def test_perf_script_without_addresses(odd_recording, tmp_path):
    path = tmp_path / "script.txt"
    text = run("perf", "script", "-i", odd_recording, "-F", "comm,tid,time,event").stdout
    path.write_text(text)
    assert "no 'ip' field" in Trace(path).report().stderr
    assert Trace(path).stacks().total() == text.count("cpu-clock")
    path.write_text("")  # all that perf prints when it refuses -F -ip,-sym,-dso
    assert re.search("is empty.*'ip'", Trace(path).report(status=1).stderr)


@pytest.mark.parametrize(
    "command", ['cat "$1" | "$0" report /dev/stdin', '"$0" report <(cat "$1")']
)
def test_input_from_a_pipe(recording, tmp_path, command):
    def stacks(path):
        return Stacks.parse(run("bash", "-c", command + " --format folded", JITAGENT, path).stdout)

    (tmp_path / "script.txt").write_text((SCRIPT + "\n") * 1000)
    assert stacks(tmp_path / "script.txt") == Stacks.parse(FOLDED.replace(" 1\n", " 1000\n"))
    assert stacks(recording).total() == 3


def test_merging_a_pipe_needs_an_output():
    result = run("bash", "-c", 'echo | "$0" merge /dev/stdin', JITAGENT, status=2)
    assert "name the trace with -o" in result.stderr


def test_perf_script_with_a_fault(tmp_path):
    path = tmp_path / "script.txt"
    path.write_text(SCRIPT + "\nthis line is not from perf at all\n")
    assert f"{path}:12: " in Trace(path).report().stderr
    path.write_bytes(gzip.compress(SCRIPT.encode() * 2000)[:-200])
    assert re.search(r"script\.txt:\d+: the gzip data is cut", Trace(path).report().stderr)
    path.write_text("x" * (2 << 20))
    assert "longer than 1 MB" in Trace(path).report(status=1).stderr
    path.write_text("Dear reader, this is prose.\n")
    assert f"{path}:1: " in Trace(path).report(status=1).stderr
    path.write_text("app 1 1.0: cycles:\n" + "\t1 deep (/bin/app)\n" * 5000)
    assert "1 too-deep" in Trace(path).report().stdout


def test_perf_script_takes_names_from_a_directory(tmp_path):
    (tmp_path / "script.txt").write_text("app 17/17 1.0: cycles:\n\t7f04 [unknown] (//anon)\n")
    (tmp_path / "perf-17.map").write_text("7f00 10 found\n")
    assert leaves(merged(tmp_path / "script.txt", tmp_path)) == ["found"]


def test_recording_from_another_machine_gets_no_local_names(tmp_path):
    recording = perf_record(tmp_path, ["-B", "-e", "cpu-clock"], [NATIVE, "spin", 0.2])
    assert Trace(recording).stacks().ending_in("spin")
    host = run("uname", "-n").stdout.strip().encode()
    stored = struct.pack("<I", 64) + host + b"\0"
    recording.write_bytes(
        recording.read_bytes().replace(stored, stored.replace(host, b"?" * len(host)))
    )
    assert "another machine" in Trace(recording).report().stderr
    assert Trace(recording).stacks().ending_in("[native+0x").total() > 100
