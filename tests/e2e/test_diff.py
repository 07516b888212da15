"""jitagent diff: its table, its exit status and its page."""

import json
import os
import random
import re
from collections import Counter

import pytest

from tests import jits, support
from tests.e2e import pages
from tests.e2e.conftest import require
from tests.e2e.pages import HOSTILE_NAMES, SHOWN_NAMES, number_in, write_script
from tests.support import AGENT_HOST, JITAGENT, run

chromium, page = pages.chromium, pages.page

BEFORE = {"main;load;parse": 1000, "main;work;hash": 1000, "main;work;old": 300, "main;log": 20}
AFTER = {"main;load;parse": 1000, "main;work;hash": 2500, "main;work;new": 200, "main;log": 35}


def diff(*arguments, **keywords):
    return run(JITAGENT, "diff", *arguments, **keywords)


def changes(*arguments):
    lines = diff(*arguments, "--json").stdout.split("\n")[:-1]
    return {change["method"]: change for change in map(json.loads, lines)}


def verdicts(*arguments):
    return {name: change["verdict"] for name, change in changes(*arguments).items()}


@pytest.fixture
def scripts(tmp_path):
    """The later run has another name and other addresses."""
    return lambda before, after: (
        write_script(tmp_path / "before.txt", before.items()),
        write_script(tmp_path / "after.txt", after.items(), "app2", 0x900000),
    )


def test_table(scripts):
    runs = scripts(BEFORE, AFTER)
    text = diff(*runs).stdout
    rows = re.findall(r"(?m)^ *([-+][\d.]+)%  ([a-z ]{10}) .*  (\w+)$", text)
    assert [(points, remark.strip(), name) for points, remark, name in rows] == [
        ("+23.83", "", "hash"),
        ("-16.33", "share only", "parse"),
        ("-12.93", "gone", "old"),
        ("+5.35", "new", "new"),
        ("+0.08", "noise", "log"),
    ]
    assert "(+61.0%)" in text and "3 of 5 methods changed" in text
    assert re.findall(r"(?m)%.*  (\w+)$", diff(*runs, "-n", 2).stdout) == ["hash", "old"]
    assert changes(*runs, "--absolute")["hash"]["change"] == pytest.approx(100 * 1500 / 2320)
    assert verdicts(*runs, "--absolute")["parse"] == "noise"
    totals = changes(*runs, "--total")
    assert (totals["work"]["before"], totals["work"]["after"]) == (1300, 2700)
    assert totals["main"]["verdict"] == "noise"


def test_a_method_that_only_calls_is_not_gone(scripts):
    text = diff(*scripts({"outer": 500, "other": 500}, {"outer;inner": 500, "other": 500})).stdout
    assert "gone" not in text and re.search(r"new .* inner", text)


def test_threshold(scripts):
    runs = scripts(BEFORE, AFTER)
    failed = diff(*runs, "--threshold", "20%", status=1)
    assert "+23.83% in hash" in failed.stderr and "hash" in failed.stdout
    diff(*runs, "--threshold", 25)
    diff(*runs, "--threshold", 25, "--absolute", status=1)
    diff(*runs, "--threshold", 0, "--method", "log")
    diff(*runs, "--threshold", "much", status=2)


def test_an_improvement_or_a_longer_run_passes_the_threshold(scripts):
    diff(*scripts({"a": 2000, "b": 2000}, {"a": 2000, "b": 200}), "--threshold", 1)
    runs = scripts({"a": 1000, "b": 500}, {"a": 3000, "b": 1500})
    diff(*runs, "--threshold", 0)
    diff(*runs, "--threshold", 100, "--absolute", status=1)


def test_chance_is_marked_as_noise(scripts):
    choose = random.Random(8)
    names = [f"method{i}" for i in range(400)]
    weights = [1 / (i + 1) for i in range(400)]
    for sizes in [(1000, 20000), (20000, 1000)] + [(4000, 6000)] * 6:
        before, after = (Counter(choose.choices(names, weights, k=k)) for k in sizes)
        assert set(verdicts(*scripts(before, after)).values()) == {"noise"}
    after["method50"] += 150
    found = verdicts(*scripts(before, after))
    assert [name for name in found if found[name] == "changed"] == ["method50"]


def test_addresses_in_names_do_not_count(scripts):
    runs = scripts(
        {"App$$Lambda$14/0x00007f1a2c0.run": 50, "[lib.so+0x10]": 50},
        {"App$$Lambda$9/0x00007e99000.run": 50, "[lib.so+0x20];[lib.so+0x30]": 50},
    )
    assert verdicts(*runs) == {"App$$Lambda.run": "noise", "[lib.so]": "noise"}


@pytest.mark.extended
def test_a_script_that_was_edited_in_another_checkout(tmp_path):
    require(jits.find_node("node"), "Node")
    for checkout, comment in [("main", ""), ("branch", "// One more line.\n")]:
        script = tmp_path / checkout / "shares.js"
        script.parent.mkdir()
        script.write_text(comment + jits.NODE_PROGRAM.read_text())
        support.record(script.parent / "trace", [jits.find_node("node"), script, "shares", 200])
    found = changes(tmp_path / "main/trace", tmp_path / "branch/trace")
    assert [name for name in found if name.startswith("six ")] == ["six shares.js"]
    assert min(found["six shares.js"][side] for side in ("before", "after")) > 20000


def test_real_runs_in_other_tiers_and_at_other_rates(net10, workloads, tmp_path):
    before = support.record(tmp_path / "before", net10.command(workloads, "split", 0.6))
    after = support.record(
        tmp_path / "after",
        net10.command(workloads, "threads", 0.6),
        "-F",
        1999,
        env={"DOTNET_TieredCompilation": 0},
    )
    six = "Shop.Split.Six(int)"
    tiers = [{f for f in run.stacks("--tiers").frames() if six in f} for run in (before, after)]
    assert all(tiers) and not tiers[0] & tiers[1]
    found = changes(before.path, after.path, "--total", "--absolute")
    for side, trace, rate in ("before", before, before.figure(r"at (\d+) Hz")), (
        "after",
        after,
        1999,
    ):
        microseconds = trace.stacks().through(six).total() * 1e6 / rate
        assert found[six][side] == pytest.approx(microseconds, abs=1) and microseconds > 100_000
    leaves = found["Shop.Stacks.Leaves(int)"]
    assert (leaves["before"], leaves["verdict"]) == (0, "changed")
    assert set(verdicts(before.path, before.path).values()) == {"noise"}


def test_page(page, scripts, tmp_path):
    runs = scripts(BEFORE, AFTER)
    assert diff(*runs, "-o", tmp_path / "diff.html").stdout == diff(*runs).stdout
    assert page.open(tmp_path / "diff.html") == "ready"
    assert "+60.99% in all" in page.text("#facts")
    assert page.tooltip_at(3, 0.1) == [
        "hash",
        "Before 43.10% (1,000 samples)",
        "After 66.93% (2,500 samples)",
        "Change +23.83%",
    ]
    colours = page.flame_colours(3)
    for name, share in [("more-2", 0.55), ("less-3", 0.065), ("more-3", 0.027), ("plain", 0.35)]:
        assert colours[page.theme_colour(name)] / colours.total() == pytest.approx(share, abs=0.01)
    page.click("#views button", "after")
    assert not page.flame_colours(3)[page.theme_colour("less-3")]
    assert page.tooltip_at(2, 0.1)[:2] == ["work", "Before 56.03% (1,300 samples)"]
    page.press("i")
    assert page.tooltip_at(2, 0.1)[:2] == ["work", "Before 43.10% (1,000 samples)"]
    page.press("m")
    page.click("#methods td.name", "work")
    assert [row[0] for row in page.section("Callees")] == ["hash", "old", "new"]


@pytest.mark.parametrize("options", [[], ["--absolute"]])
def test_page_and_table_agree(page, scripts, tmp_path, options):
    choose = random.Random(3)
    before = {f"main;m{i}": choose.randrange(20, 300) for i in range(60)}
    after = {name: int(count * choose.uniform(0.6, 3)) for name, count in before.items()}
    found = changes(*scripts(before, after), *options, "-o", tmp_path / "diff.html")
    page.open(tmp_path / "diff.html", "tab=methods")
    shown = page.methods()
    assert len({change["verdict"] for change in found.values()}) == 3 - len(options)
    for name, change in found.items():
        assert number_in(shown[name][0]) == pytest.approx(change["change"], abs=0.006)
        assert (re.match("[a-z ]*", shown[name][0]).group().strip() or "changed") == change[
            "verdict"
        ]


def test_names_stay_text(page, record, small_trace, tmp_path):
    runs = small_trace.path, record([AGENT_HOST, "run", *HOSTILE_NAMES]).path
    text = diff(*runs, "-o", tmp_path / "diff.html").stdout
    assert all(name in text for name in SHOWN_NAMES) and "\x1b" not in text
    assert {SHOWN_NAMES[0], "bad\\xff\\xc3 \u202e\x1b[31m\n🔥"} < set(changes(*runs))
    page.open(tmp_path / "diff.html", "tab=methods")
    assert set(SHOWN_NAMES) < set(page.methods())
    page.click("#methods td.name", "</script>")
    assert page.text("#panel h2") == SHOWN_NAMES[0]
    page.press("f", "i")
    assert page.tooltip_at(1, 0.5)[0] and page.is_harmless()


def test_bad_input_keeps_the_good_file(record, small_trace, tmp_path):
    (tmp_path / "out").mkdir()
    path = tmp_path / "out/diff.html"
    diff(small_trace.path, small_trace.path, "-o", path)
    good = path.read_text()
    for arguments, message in [
        ([record(["true"], "-F", 1).path], "no samples"),
        ([tmp_path / "missing"], "missing"),
        ([small_trace.path, "--view", "alloc"], "--events alloc"),
        ([small_trace.path, "--method", "no such"], "no method"),
    ]:
        assert message in diff(small_trace.path, *arguments, "-o", path, status=1).stderr
    assert path.read_text() == good and os.listdir(path.parent) == ["diff.html"]
    assert "usage" in diff(small_trace.path, status=2).stderr
