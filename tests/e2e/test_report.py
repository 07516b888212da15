"""`jitagent report`: its formats and filters."""

import os
import re
import subprocess

import pytest

from tests import support
from tests.support import AGENT_HOST, JITAGENT, NATIVE, run, start


@pytest.fixture(scope="module")
def threads(mono, workloads, tmp_path_factory):
    """A shell that runs a native program and then Mono, with two threads."""
    script = f"{NATIVE} spin 0.2; mono {workloads} threads 0.5; true"
    return support.record(tmp_path_factory.mktemp("threads") / "trace", ["sh", "-c", script])


def rows_of(text):
    rows = re.findall(r"(?m)^ *([\d.]+)% +([\d.]+)% +(\d+)  (.*?)(?:  in .*)?$", text)
    return {name: (float(own), float(total), int(samples)) for own, total, samples, name in rows}


def test_top_agrees_with_folded(threads):
    stacks = threads.stacks()
    rows = rows_of(threads.report("--format", "top", "--limit", 0).stdout)
    assert set(rows) == stacks.frames() - {"[truncated]"}
    for name, (own, total, samples) in rows.items():
        assert samples == stacks.where(lambda stack: stack[-1] == name).total()
        assert own == pytest.approx(100 * samples / stacks.total(), abs=0.01)
        assert total == pytest.approx(100 * stacks.share(lambda s: name in s[1:]), abs=0.01)
    assert list(rows.values()) == sorted(rows.values(), reverse=True)
    assert len(rows_of(threads.report("-n", 3).stdout)) == 3


def test_recursion_counts_once(mono, workloads, record):
    trace = record(mono.command(workloads, "recurse600", 0.3))
    assert 70 < rows_of(trace.report("-n", 0).stdout)["Shop.Stacks.Recurse(int)"][1] <= 100
    assert "Shop.Stacks.Recurse(int) (600 times)" in trace.report("--format", "callers").stdout


def branches(text):
    return [(float(share), name) for share, name in re.findall(r"([\d.]+)% [ <>-]*(.*)", text)]


def test_callers(threads):
    found = branches(threads.report("--format", "callers", "--method", "Split.Six").stdout)
    expected = 100 * threads.stacks().share(lambda stack: "Shop.Split.Six(int)" in stack)
    assert found[0] == (pytest.approx(expected, abs=0.01), "Shop.Split.Six(int)")
    assert [name for _, name in found[1:4]] == [
        "Shop.Split.Run.lambda#0()",
        "Shop.Clock.RunFor(double, System.Action)",
        "Shop.Split.Run(double)",
    ]


def test_callees(threads):
    found = branches(threads.report("--format", "callees", "--method", "Split.Run.lambda").stdout)
    methods = [name for _, name in found if re.match(r"Shop\.Split\.[SOT]", name)]
    assert methods == ["Shop.Split.Six(int)", "Shop.Split.Three(int)", "Shop.Split.One(int)"]
    roots = re.findall(r"(?m)^ *[\d.]+%  (\w+)$", threads.report("--format", "callees").stdout)
    assert roots[:2] == ["mono", "native"]


def test_filters(threads):
    assert {stack[0] for stack in threads.stacks("--process", "native")} == {"native"}
    assert {stack[0] for stack in threads.stacks("-p", "nat*,mono")} == {"native", "mono"}
    first, second = threads.stacks("--thread", "first"), threads.stacks("--thread", "second")
    assert first.through("Split") and not first.through("Leaves")
    assert second.through("Leaves") and not second.through("Split")
    listing = threads.report("--thread", "third", status=1).stderr
    assert threads.stacks("--tid", re.search(r"second \((\d+)\)", listing).group(1)) == second
    listing = threads.report("--process", "java", status=1).stderr
    pid = re.search(r"native \((\d+)\)", listing).group(1)
    assert threads.stacks("--pid", pid, "--thread", "native") == threads.stacks("-p", "native")


def test_output_file(small_trace, tmp_path):
    assert small_trace.report("--format", "folded", "-o", tmp_path / "out").stdout == ""
    good = (tmp_path / "out").read_text()
    assert good == small_trace.report("--format", "folded").stdout
    small_trace.report("-f", "callers", "-m", "no such", "-o", tmp_path / "out", status=1)
    assert (tmp_path / "out").read_text() == good and os.listdir(tmp_path) == ["out"]
    assert "No space" in small_trace.report("-o", "/dev/full", status=1).stderr


def test_closed_pipe_is_no_error(roslyn_trace):
    with start(
        JITAGENT, "report", roslyn_trace.path, "-f", "folded", stdin=subprocess.DEVNULL
    ) as p:
        p.stdout.read(10)
        p.stdout.close()
        assert (p.wait(), p.stderr.read()) == (0, "")


def test_names_stay_text(record):
    trace = record([AGENT_HOST, "run", b'a;b "c"\n\x1b[31m\xff\xc2\x9b \xc3\xa9 1'])
    assert trace.stacks().ending_in(r'a:b "c"\x0a\x1b[31m\xff\xc2\x9b é 1').total() > 50
    for text in [trace.result.stderr] + [trace.report("-f", f).stdout for f in ("top", "callers")]:
        assert r'a;b "c"\x0a\x1b[31m' in text and "\x1b" not in text


def test_empty_profile_is_explained(record):
    trace = record(["true"], "-F", 1)
    assert "Nothing was sampled" in trace.report().stdout
    assert [trace.report("-f", f).stdout for f in ("folded", "callers", "callees")] == [""] * 3


def test_wrong_usage(small_trace):
    assert "did you mean folded" in small_trace.report("--format", "foldd", status=2).stderr
    assert "did you mean report" in run(JITAGENT, "reprot", status=2).stderr
    assert "Commands:" in run(JITAGENT, status=2).stderr
    assert "Examples:" in run(JITAGENT, "report", "--help").stdout


def test_a_file_of_a_trace_stands_for_it(trace_copy, tmp_path):
    expected = trace_copy.stacks()
    assert expected.through("second")
    (trace_copy.path / "profile").rename(tmp_path / "sent by mail")
    assert support.Trace(tmp_path / "sent by mail").stacks() == expected
    assert support.Trace(trace_copy.path / "perf.data").stacks() == expected
    run(support.MERGE, trace_copy.path / "perf.data")
    assert support.Trace(trace_copy.path / "profile").stacks() == expected
