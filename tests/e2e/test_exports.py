"""pprof, speedscope and the Firefox Profiler, each with the program that reads it."""

import json
import os
import re
import resource
import shutil
import time
from collections import Counter

import pytest

from tests import consumers, support
from tests.browser import Browser, find_chromium
from tests.consumers import Pprof, firefox_profiler, firefox_stacks, gather, pprof, read_json
from tests.consumers import speedscope_stacks, speedscope_table
from tests.e2e.conftest import require
from tests.support import AGENT_HOST, JITAGENT, NATIVE, ROOT, Trace, run

EVENTS = ROOT / "tests/programs/Events.cs"
VIEWS = ["cpu", "off-cpu", "alloc", "exceptions", "locks"]
RATE = 3999  # so that the runtime's own threads have samples too
EXTENSIONS = {"pprof": "pb.gz", "speedscope": "speedscope.json", "firefox": "firefox.json"}
AWKWARD = b"</script>\"'\\\n\x1b[31m\xff\xc3\xa9"
AS_TEXT = "</script>\"'\\" + r"\x0a\x1b[31m\xffé"
AS_JSON = "</script>\"'\\\n\x1b[31m" + r"\xffé"
LONG_NAME = "Long<" + "Name.Space.Type, " * 900 + "int>.Run()"


@pytest.fixture
def has_pprof(extended):
    require(consumers.PPROF.exists(), "pprof")


@pytest.fixture
def has_firefox(extended):
    require(consumers.NODE.exists() and consumers.FIREFOX.exists(), "the Firefox Profiler")


@pytest.fixture(scope="module")
def everything(mono, net10, tmp_path_factory):
    """.NET with all views. It throws 250 exceptions and forces 7 collections."""
    directory = tmp_path_factory.mktemp("everything")
    program = support.roslyn_for_all_runtimes(EVENTS, directory / "events.exe", "-debug:portable")
    command = net10.command(program, "known+others")
    return support.record(directory / "trace", command, "-F", RATE, "--off-cpu", "--events", "all")


@pytest.fixture(scope="module")
def awkward(tmp_path_factory):
    """AWKWARD is in the name of a method, a process, a thread, a module and a source file."""
    directory = tmp_path_factory.mktemp("awkward")
    source = directory / "spin.c"
    spelt = "".join(f"\\{byte:03o}" for byte in b"/" + AWKWARD)
    source.write_text(
        f'#include <sys/prctl.h>\n#include <time.h>\n#line 7 "{spelt}"\n'
        "static inline __attribute__((always_inline)) void inner(void) "
        "{ for (volatile int i = 0; i < 100000; i++); }\n"
        "__attribute__((noinline)) void outer(void) { while (clock() < 100000) inner(); }\n"
        f'int main(void) {{ prctl(PR_SET_NAME, "{spelt}" + 8); outer(); }}'
    )
    run("gcc", "-g", "-O1", source, "-o", directory / "spin")
    program = bytes(directory) + b"/" + AWKWARD.replace(b"/", b"")
    os.rename(directory / "spin", program)
    script = '"$0"; exec "$1" run "$2" "$3"'
    return support.record(
        directory / "trace", ["sh", "-c", script, program, AGENT_HOST, AWKWARD, LONG_NAME]
    )


def export(trace, format, directory, *options):
    path = directory / f"profile.{EXTENSIONS[format]}"
    assert trace.report("-o", path, *options).stdout == ""
    return path


def folded(trace, *options, marks_kernel=False):
    """Without the process, which the exports keep apart from the stack."""
    return gather(
        ([frame if marks_kernel else frame.removesuffix("_[k]") for frame in stack[1:]], weight)
        for stack, weight in trace.stacks(*options).items()
    )


def check_same(exported, expected, scale=1):
    """Folded stacks round each wait to a microsecond, and leave out those that round to none."""
    assert expected.total() > 0
    for stack in {*exported, *expected}:
        margin = 0 if scale == 1 else 20 + expected[stack] * 0.02
        assert abs(exported[stack] * scale - expected[stack]) <= margin, stack


@pytest.mark.parametrize(
    "view, types, column, scale",
    [
        ("cpu", "samples/count cpu/nanoseconds", 0, 1),
        ("off-cpu", "waits/count off_cpu/nanoseconds", 1, 0.001),
        ("alloc", "samples/count alloc_space/bytes", 1, 1),
        ("exceptions", "samples/count exceptions/count", 1, 1),
        ("locks", "contentions/count delay/nanoseconds", 1, 0.001),
    ],
)
def test_pprof_has_each_view(has_pprof, everything, tmp_path, view, types, column, scale):
    read = Pprof(export(everything, "pprof", tmp_path, "--view", view))
    assert read.types == types.split()
    check_same(read.stacks(column), folded(everything, "--view", view), scale)


def test_pprof_has_lines_mappings_and_labels(has_pprof, everything, tmp_path):
    labels = ["--label", "service=shop", "--label", "zone=a=1,pid=given"]
    path = export(everything, "pprof", tmp_path, "--view", "exceptions", *labels)
    read = Pprof(path)
    line = support.line_of(EVENTS, "ThrowExceptions(250)")
    assert ("Events.Run(string, int)", str(EVENTS), line) in read.places
    assert re.search(rf"250 +{line}: +ThrowExceptions", pprof("-list", "Events.Run", path))
    assert "[jit:events.exe]" in read.mappings
    for _, _, given in read.samples:
        assert given.pop("tid").isdigit() and given.pop("thread")
        assert given == {"process": "dotnet", "service": "shop", "zone": "a=1", "pid": "given"}
    assert "accounting for 250," in pprof("-top", "-tagfocus", "service=shop", path)

    read = Pprof(export(everything, "pprof", tmp_path))
    library, build_id = re.search(r"(\S+/libcoreclr\.so) (\w+)", read.mappings).groups()
    assert f"Build ID: {build_id}" in run("readelf", "-n", library).stdout
    assert re.match(r"1: \S+ \S+/dotnet ", read.mappings)
    assert read.stacks(1).total() == pytest.approx(read.stacks(0).total() * 1e9 / RATE, rel=0.001)


def test_options_apply_to_each_format(has_pprof, everything, tmp_path):
    options = ["--tiers", "--thread", "dotnet"]
    expected = folded(everything, *options)
    assert expected.through("[ReadyToRun]") and expected.total() < everything.stacks().total()
    assert Pprof(export(everything, "pprof", tmp_path, *options)).stacks(0) == expected
    assert firefox_stacks(read_json(export(everything, "firefox", tmp_path, *options))) == expected
    options += ["--lines"]
    stacks = speedscope_stacks(read_json(export(everything, "speedscope", tmp_path, *options)))
    assert set(stacks) == set(folded(everything, *options, marks_kernel=True))


def test_inlined_functions_come_with_lines(has_pprof, awkward, tmp_path):
    for options, expected in ([], ("outer",)), (["--lines"], ("outer", "inner")):
        for stacks in (
            Pprof(export(awkward, "pprof", tmp_path, *options)).stacks(0),
            firefox_stacks(read_json(export(awkward, "firefox", tmp_path, *options))),
        ):
            assert stacks.where(lambda stack: stack[-len(expected) :] == expected).total() > 50


def test_other_events_and_text_without_periods(has_pprof, record, tmp_path):
    trace = record([NATIVE, "spin", 0.05], "-e", "page-faults", "-c", 2, "--format", "pprof")
    (path,) = trace.path.glob("page-faults*.pb.gz")
    read = Pprof(path)
    assert read.types[1].startswith("page-faults") and "Period: 2" in read.head
    assert read.stacks(1).total() == 2 * trace.stacks().total() > 0
    text = tmp_path / "script.txt"
    text.write_text("app 7 1.5: cpu-clock:\n\t10 leaf+0x1 (/a)\n\t20 root+0x1 (/a)\n\n" * 3)
    read = Pprof(export(Trace(text), "pprof", tmp_path))
    assert read.types == ["samples/count"] and read.stacks() == {("root", "leaf"): 3}
    assert "Time:" not in read.head


def test_windows_as_pprof(has_pprof, record):
    began = time.time()
    options = ["--every", 0.3, "--keep", 100, "--off-cpu", "--format", "pprof", "--label", "app=x"]
    trace = record([NATIVE, "spin", 0.8], *options)
    windows = sorted(trace.path.glob("window-*"))
    assert len(windows) >= 2
    starts = []
    for window in windows:
        read = Pprof(window / "cpu.pb.gz")
        assert read.stacks(0) == folded(Trace(window))
        assert all(labels["app"] == "x" for _, _, labels in read.samples)
        assert Pprof(window / "off-cpu.pb.gz").types[1] == "off_cpu/nanoseconds"
        starts.append(
            float(run("date", "+%s.%N", "-d", read.head.split("Time: ")[1].split(" UTC")[0]).stdout)
        )
    assert began < starts[0] and starts == sorted(set(starts)) and starts[-1] < time.time()
    merged = pprof("-top", "-sample_index", "samples", *(w / "cpu.pb.gz" for w in windows))
    assert f"Total samples = {sum(Trace(w).stacks().total() for w in windows)} " in merged


def test_record_goes_straight_to_a_file(tmp_path):
    support.record(tmp_path / "app.speedscope.json", [NATIVE, "spin", 0.1])
    stacks = speedscope_stacks(read_json(tmp_path / "app.speedscope.json"))
    assert set(stacks) == set(folded(Trace(tmp_path / "app.trace"), marks_kernel=True)) != set()


@pytest.mark.parametrize(
    "words, message",
    [
        ("record --label a=b true", "only pprof has labels"),
        ("report --label a=b -o x.firefox.json", "only pprof has labels"),
        ("record --format pprof --label a true", "'a' has no value"),
        ("record --format pprof --label a=b,c true", "'c' has no value"),
        ("record --format pprof --label =b true", "cannot be a label's key"),
        ("report -f pprof --label a-b=c", "cannot be a label's key"),
        ("record --format pprof --label a=b --label a=c true", "given twice"),
        ("record --format prof true", "did you mean pprof"),
        ("record --format callers true", "jitagent report --format callers"),
        ("record --every 1 -o x.pb.gz true", "add --format pprof"),
    ],
)
def test_wrong_usage(tmp_path, words, message):
    assert message in run(JITAGENT, *words.split(), status=2, cwd=tmp_path).stderr
    assert os.listdir(tmp_path) == []


@pytest.mark.parametrize("view", VIEWS)
def test_json_formats_have_each_view(everything, tmp_path, view):
    is_wait = view in ("off-cpu", "locks")
    file = read_json(export(everything, "firefox", tmp_path, "--view", view))
    check_same(firefox_stacks(file), folded(everything, "--view", view), 1000 if is_wait else 1)
    unit = "tracing-ms" if is_wait else "bytes" if view == "alloc" else "samples"
    for thread in file["threads"]:
        assert thread["samples"]["weightType"] == unit
        assert thread["samples"]["time"] == sorted(thread["samples"]["time"])

    file = read_json(export(everything, "speedscope", tmp_path, "--view", view))
    stacks = speedscope_stacks(file)
    if view == "cpu":
        stacks = gather((stack, round(weight * RATE / 1000)) for stack, weight in stacks.items())
    expected = folded(everything, "--view", view, marks_kernel=True)
    check_same(stacks, expected, 1000 if is_wait else 1)
    unit = {"alloc": "bytes", "exceptions": "none"}.get(view, "milliseconds")
    assert {profile["unit"] for profile in file["profiles"]} == {unit}


@pytest.mark.extended
def test_speedscope_loads_it(everything, awkward, record, tmp_path):
    require(find_chromium() and consumers.SPEEDSCOPE.exists(), "Chromium with speedscope")
    # It draws with WebGL, which a machine without a GPU only has in software.
    with Browser("--enable-unsafe-swiftshader") as browser:
        path = export(everything, "speedscope", tmp_path, "--view", "exceptions")
        assert ["250 (100%)", "250 (100%)", "OrderRejected"] in speedscope_table(browser, path)
        frames = read_json(path)["shared"]["frames"]
        assert {"name": "Events.Run(string, int)", "file": str(EVENTS)} in frames

        rows = speedscope_table(browser, export(awkward, "speedscope", tmp_path))
        assert {AS_JSON, LONG_NAME} <= {row[2] for row in rows}
        empty = export(record(["true"], "-F", 1), "speedscope", tmp_path)
        assert speedscope_table(browser, empty) == [["No symbols found."]]
        assert browser.problems == []


def test_firefox_profiler_loads_it(has_firefox, everything, tmp_path):
    path = export(everything, "firefox", tmp_path)
    threads = read_json(path)["threads"]
    main = next(i for i, thread in enumerate(threads) if thread["isMainThread"])
    tid = threads[main]["tid"]
    with firefox_profiler(path) as query:
        info = query("profile info --all")
        functions = query(f"thread functions --thread t-{main} --limit 0")["functions"]
        markers = query(f"thread markers --thread t-{main}")
        by_name = {kind["markerName"]: kind for kind in markers["byType"]}
        collection = query(f"marker info {by_name['GC']['topMarkers'][0]['handle']}")
        thrown = query(f"marker info {by_name['Exception']['topMarkers'][0]['handle']}")
        summary = json.dumps(query(f"thread samples --thread t-{main}"))
    assert (info["processCount"], info["threadCount"]) == (1, len(threads))
    assert ".NET Finalizer" in json.dumps(info) or ".NET Tiered" in json.dumps(info)
    own, expected = Counter(), Counter()
    for function in functions:
        own[function["name"]] += function["selfSamples"]
    for stack, weight in folded(everything, "--tid", tid).items():
        expected[stack[-1]] += weight
    assert +own == expected
    assert '"JIT compiler"' in summary and '"kernel"' in summary

    listed = run(JITAGENT, "events", everything.path, "--json", "--thread", tid).stdout
    events = [json.loads(line) for line in listed.splitlines()]
    counts = Counter(event["event"] for event in events)
    assert markers["totalMarkerCount"] == len(events)
    assert by_name["GC"]["count"] == counts["gc"] >= 7
    assert by_name["JIT"]["count"] == counts["jit"] > 0 and by_name["JIT"]["isInterval"]
    longest = max(event["duration"] for event in events if event["event"] == "gc")
    assert by_name["GC"]["durationStats"]["max"] == pytest.approx(longest / 1e6)
    assert {"generation", "reason", "pause"} <= {field["key"] for field in collection["fields"]}
    assert "OrderRejected" in json.dumps(thrown["fields"])
    assert "Events.ThrowExceptions(int)" in json.dumps(thrown["stack"])


def test_firefox_profiler_loads_other_views_and_odd_profiles(
    has_firefox, everything, awkward, record, tmp_path
):
    def functions(trace, *options):
        with firefox_profiler(export(trace, "firefox", tmp_path, *options)) as query:
            found = query("thread functions --thread t-0 --limit 0")["functions"]
        return {function["name"]: function["totalSamples"] for function in found}

    for view, name, scale in ("alloc", "byte[]", 1), ("locks", "Events.WaitForLock()", 1000):
        expected = everything.stacks("--view", view, "--thread", "dotnet")
        expected = expected.where(lambda stack: name in stack).total() / scale
        assert functions(everything, "--view", view)[name] == pytest.approx(expected, rel=0.01)
    assert {AS_JSON, LONG_NAME} <= set(functions(awkward))
    assert functions(record(["true"], "-F", 1)) == {}


def test_firefox_keeps_the_images_of_a_process_apart(record, tmp_path):
    script = f"i=0; while [ $i -lt 30000 ]; do i=$((i+1)); done; exec {NATIVE} spin 0.05"
    threads = read_json(export(record(["sh", "-c", script]), "firefox", tmp_path))["threads"]
    assert {thread["processName"] for thread in threads} >= {"sh", "native"}
    assert len({t["pid"] for t in threads}) == len({t["tid"] for t in threads}) == len(threads)


def test_names_stay_text_in_exports(has_pprof, awkward, tmp_path):
    read = Pprof(export(awkward, "pprof", tmp_path))
    assert read.stacks(0) == folded(awkward) and read.stacks().ending_in(LONG_NAME)
    assert ("outer", "/" + AS_TEXT, 8) in read.places
    assert AS_TEXT.replace("/", "") in read.mappings
    assert any(labels["thread"] == AS_TEXT[7:] for _, _, labels in read.samples)

    file = read_json(export(awkward, "speedscope", tmp_path))
    assert {"name": "outer", "file": "/" + AS_JSON} in file["shared"]["frames"]
    assert any(profile["name"].startswith(AS_JSON[7:]) for profile in file["profiles"])
    file = read_json(export(awkward, "firefox", tmp_path))
    assert {AS_JSON, "/" + AS_JSON, AS_JSON.replace("/", "")} <= set(file["shared"]["stringArray"])
    assert AS_JSON[7:] in [thread["name"] for thread in file["threads"]]


TEXT_COMMANDS = [
    *(f"report TRACE --lines --format {format}" for format in ("top", "callers", "callees")),
    *(f"report TRACE --lines --format {name}" for name in ("folded", "perf-script", "perfview")),
    *(f"report TRACE --format {format}" for format in ("speedscope", "firefox")),
    "annotate TRACE outer",
    "annotate TRACE script",
    "diff TRACE OTHER",
    "diff TRACE OTHER --json",
]


def command_line(words, trace, other=None):
    places = {"TRACE": trace.path, "OTHER": (other or trace).path}
    return [JITAGENT, *(places.get(word, word) for word in words.split())]


@pytest.mark.parametrize("words", TEXT_COMMANDS)
def test_names_stay_text_in_every_output(awkward, small_trace, words):
    result = run(*command_line(words, awkward, small_trace))  # which decodes strictly
    assert r"\xffé" in result.stdout and "\n\x1b" not in result.stdout
    assert not re.search(r"[\0-\x08\x0b-\x1f\x7f-\x9f]", result.stdout + result.stderr)
    assert not re.search(r"(?m)^(\\x1b|\\u001b)", result.stdout), "a name has broken its line"


@pytest.mark.parametrize("words", [*TEXT_COMMANDS, "report TRACE --format pprof"])
def test_failed_export_keeps_the_good_file(awkward, tmp_path, words):
    def limit_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (64, 64))

    (tmp_path / "good").write_text("good")
    (tmp_path / "link").symlink_to("good")
    for name in ("good", "link") if words.startswith("report") else ("good",):
        command = [*command_line(words, awkward), "-o", tmp_path / name]
        assert "File too large" in run(*command, status=1, preexec_fn=limit_size).stderr
        assert (tmp_path / "good").read_text() == "good"
        assert sorted(os.listdir(tmp_path)) == ["good", "link"]
    run(*command)
    assert (tmp_path / "link").is_symlink() and (tmp_path / "good").stat().st_size > 64


@pytest.mark.parametrize("kind", ["html", "top", "callers", "folded", "speedscope", "firefox"])
def test_an_export_is_not_taken_for_a_recording(tmp_path, kind):
    Trace(ROOT / "tests/data/v1/trace").report("-f", kind, "-o", tmp_path / "export")
    assert "neither a trace" in Trace(tmp_path / "export").report(status=1).stderr


def test_standard_output_by_name_is_not_replaced(small_trace, tmp_path):
    with open(tmp_path / "out", "w+") as file:
        small_trace.report("-f", "folded", "-o", "/dev/stdout", capture_output=False, stdout=file)
        assert file.read() == small_trace.report("-f", "folded").stdout


def test_empty_and_stored_profiles(has_pprof, record, tmp_path):
    assert Pprof(export(record(["true"], "-F", 1), "pprof", tmp_path)).samples == []
    (stored,) = (path.parent for path in (ROOT / "tests/data/v1").rglob("profile"))
    old = Trace(shutil.copytree(stored, tmp_path / "old"))
    assert Pprof(export(old, "pprof", tmp_path)).stacks(0) == folded(old) != {}
    assert firefox_stacks(read_json(export(old, "firefox", tmp_path))) == folded(old)
