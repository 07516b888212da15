"""Many windows, traces or pprof files as one history, and picking from it by date."""

import datetime
import json
import os
import shutil
import time

import pytest

from tests import support
from tests.e2e.test_pprof_input import heap_like_go, pprof_file
from tests.support import JITAGENT, NATIVE, Stacks, Trace, run

MIDNIGHT = 1773100800  # 2026-03-10, in UTC
CPU = ["samples/count", "cpu/nanoseconds"]


def stacks_of(*arguments, **keywords):
    return Stacks.parse(run(JITAGENT, "report", *arguments, "-f", "folded", **keywords).stdout)


def write_hours(folder, first, count):
    """A file for each hour, whose only method is named after its number."""
    for hour in range(count):
        samples = [(f"h{hour}", [100, 10**9])]
        data = pprof_file(CPU, samples, start=first + 3600 * hour, seconds=3600)
        (folder / f"{hour}.pb.gz").write_bytes(data)
    return folder


@pytest.fixture(scope="module")
def days(tmp_path_factory):
    return write_hours(tmp_path_factory.mktemp("days"), MIDNIGHT, 48)


def hours_in(*arguments):
    stacks = stacks_of(*arguments, env={"TZ": "EST5"})
    return sorted(int(frame[1:]) for frame in stacks.frames())


@pytest.mark.parametrize(
    "first, last, hours",
    [
        ("2026-03-10 09:00", "2026-03-10 11:00:00", range(14, 16)),
        ("2026-03-10T09:00:00Z", "2026-03-10t11:00:00.000z", range(9, 11)),
        ("2026-03-10T09:00+02:00", "2026-03-10 14:30:00 +0530", range(7, 9)),
        ("2026/3/10 9am UTC", "2026-03-10 1:00 PM -01", range(9, 14)),
        ("2026-03-10", "2026-03-10", range(5, 29)),
        ("2026-03-10 22:00", "02:00", range(27, 31)),
        ("09:00", "11:00", range(38, 40)),
        ("20:00", "21:00", range(25, 26)),
        ("9:00Z", "10:00Z", range(33, 34)),
        (f"@{MIDNIGHT + 3600}", "3h", range(1, 3)),
        ("-1d", "-22h", range(24, 26)),
    ],
)
def test_dates_as_people_type_them(days, first, last, hours):
    assert hours_in(days, "--from", first, "--to", last) == list(hours)


def test_days_before_today(tmp_path):
    today = int(time.time()) // 86400 * 86400
    write_hours(tmp_path, today - 3 * 86400, 72)
    weekday = datetime.datetime.fromtimestamp(today - 2 * 86400, datetime.timezone.utc)
    found = [
        hours_in(tmp_path, "--from", first, "--to", "15:00Z")
        for first in ("yesterday 14:00Z", weekday.strftime("last %A 14:00Z"))
    ]
    assert found == [[62], [38]] or time.time() >= today + 86400
    assert hours_in(tmp_path, "--from", "9d ago", "--to", "now") == list(range(72))
    minutes = (int(time.time()) - today + 2 * 3600 - 60) // 60
    for first in ("{}m ago", "{} minutes ago", "{}min ago", "now-{}m"):
        assert hours_in(tmp_path, "--from", first.format(minutes)) == [70, 71]


def test_ranges_that_choose_nothing(days, small_trace):
    def error(*arguments, status=1):
        return run(JITAGENT, "report", *arguments, status=status, env={"TZ": "EST5"}).stderr

    span = "from 2026-03-09 19:00:00 -0500 to 2026-03-11 19:00:00 -0500"
    assert span in error(days, "--from", "2026-04-01")
    assert "leave nothing of the time from" in error(small_trace.path, "--to", "2001-01-01")
    for text in "2026-02-30", "25:00", "2026-03-10 9", "10.03.2026", "last", "Z", "@":
        assert f"not '{text}'" in error(days, "--from", text, status=2)


def test_diff_of_two_ranges(days):
    ranges = ["--before-from", "2026-03-10 9:00Z", "--before-to", "10:00Z", "--from", "-1h"]
    lines = run(JITAGENT, "diff", days, days, *ranges, "--json").stdout.splitlines()
    changes = {row["method"]: row["change"] for row in map(json.loads, lines)}
    assert changes == {"h9": -100, "h47": 100}


def test_heaps_do_not_add_up(tmp_path):
    for minute, kept in enumerate([3000, 1000, 2000]):
        data = heap_like_go(kept, start=MIDNIGHT + 60 * minute)
        (tmp_path / f"{9 - minute}.pprof").write_bytes(data)
    assert stacks_of(tmp_path).total() == 2000
    assert stacks_of(tmp_path, "--to", "70").total() == 1000
    assert stacks_of(tmp_path, "--view", "alloc").total() == 3 * (2**23 + 2**19)


@pytest.fixture(scope="module")
def recording(tmp_path_factory, net10, workloads):
    began = time.time()
    path = tmp_path_factory.mktemp("history") / "trace"
    command = net10.command(workloads, "split", 1)
    support.record(path, command, "--every", 0.25, "--keep", "1h", "--events", "alloc,gc")
    windows = sorted(path.glob("window-*"))
    assert len(windows) > 1
    return Trace(path), windows, began


def test_windows_add_up_in_every_view_and_format(recording):
    trace, windows, _ = recording
    for options in (
        ["--lines", "--tiers"],
        ["--view", "alloc"],
        ["--by", "thread"],
        ["--group", "type"],
    ):
        each = sum((stacks_of(window, *options) for window in windows), Stacks())
        assert each and stacks_of(*windows[::-1], windows[0], *options) == each
        assert trace.stacks("--from", 0, *options) == each
    assert trace.stacks() == stacks_of(windows[-1])
    assert f"newest of {len(windows)} windows" in trace.report().stderr
    assert f"in {len(windows)} recordings" in trace.report("--from", 0).stdout
    for format in "callers html pprof speedscope firefox perf-script".split():
        assert trace.report("--from", 0, "-f", format, text=False).stdout


def wall_start(window):
    (line,) = [line for line in (window / "manifest").open() if line.startswith("wall-start ")]
    return int(line.split()[1]) / 1e9


def test_a_range_reads_only_its_windows(recording, tmp_path):
    trace, windows, began = recording
    assert began < wall_start(windows[0]) < wall_start(windows[1]) < time.time()
    for window in windows:
        shutil.copytree(window, tmp_path / window.name)
    assert stacks_of(tmp_path) == stacks_of(*windows)
    damaged = tmp_path / windows[0].name / "profile"
    damaged.write_bytes(damaged.read_bytes()[:500])
    (tmp_path / windows[1].name / "profile").unlink()
    moment = datetime.datetime.fromtimestamp(wall_start(windows[1]) + 2e-5).isoformat()
    result = Trace(tmp_path).report("--from", moment, "-f", "folded")
    assert "left out" not in result.stderr
    expected = stacks_of(*windows[1:]).total()
    assert Stacks.parse(result.stdout).total() == pytest.approx(expected, abs=2)
    assert "left out: " in Trace(tmp_path).report().stderr
    assert "damaged" in run(JITAGENT, "report", damaged, windows[1], status=1).stderr


def test_diff_shapes_both_sides(recording, tmp_path):
    trace, windows, _ = recording

    def amounts(*arguments):
        lines = run(JITAGENT, "diff", *arguments, "--json").stdout.splitlines()
        return {row["method"]: (row["before"], row["after"]) for row in map(json.loads, lines)}

    whole = [trace.path, trace.path, "--from", 0]
    found = amounts(*whole, "--mine", "--group", "type")
    assert "Shop.Split" in found and not any("System." in name for name in found)
    assert all(before == after for before, after in found.values())
    assert amounts(*whole, "--sort", "total") == amounts(*whole, "--total") != amounts(*whole)
    for name in "ab":
        shutil.copytree(windows[1], tmp_path / name)
    assert "in 2 runs" in run(JITAGENT, "diff", tmp_path, windows[1]).stdout


def test_keeping_by_age_and_size(tmp_path):
    path = tmp_path / "trace"

    def record(keep):
        support.record(path, [NATIVE, "spin", 0.01], "-q", "--every", 600, "--keep", keep)
        return [int(window.name[-6:]) for window in sorted(path.glob("window-*"))]

    assert [record("1d"), record("1d"), record("1d")][-1] == [1, 2, 3]
    for number in 1, 2:
        os.utime(path / f"window-00000{number}/perf.data", (0, time.time() - 7200))
    manifest = path / "window-000001/manifest"
    manifest.write_text(manifest.read_text().replace("boot ", "boot earlier-"))
    assert record("90m") == [2, 3, 4]  # for window 2, only the date has moved
    (path / "window-000003/export").write_bytes(os.urandom(5_000_000))
    assert record("1d,5MB") == [4, 5]
    assert record("1KB") == [6] and record("0.001s") == [7]
    for text in "0", "2.5", "5 parsecs", "1d,", "-1h":
        result = run(JITAGENT, "record", "--every", 1, "--keep", text, "true", status=2)
        assert "--keep takes" in result.stderr
