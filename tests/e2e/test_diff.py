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
    rows = re.findall(r"(?m)^ *([-+][\d.]+) pt  ([a-z ]{10}) .*  (\w+)$", text)
    assert [(points, remark.strip(), name) for points, remark, name in rows] == [
        ("+23.83", "", "hash"),
        ("-16.33", "share only", "parse"),
        ("-12.93", "gone", "old"),
        ("+5.35", "new", "new"),
        ("+0.08", "noise", "log"),
        ("+16.25", "", "work"),
    ]
    assert "(+61.0%)" in text and "3 of 5 methods changed" in text
    assert re.findall(r"(?m)%.*  (\w+)$", diff(*runs, "-n", 2).stdout) == ["hash", "old", "work"]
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
    assert "20 points: a method grew by 23.83 points of the run: hash\n" in failed.stderr
    assert "hash" in failed.stdout
    diff(*runs, "--threshold", 25)
    failed = diff(*runs, "--threshold", 62, "--absolute", status=1)
    assert "62%: a method grew by 64.66% of the earlier run: hash" in failed.stderr
    diff(*runs, "--threshold", 0, "--method", "log")
    diff(*runs, "--threshold", "much", status=2)


def test_an_improvement_or_a_longer_run_passes_the_threshold(scripts):
    diff(*scripts({"a": 2000, "b": 2000}, {"a": 2000, "b": 200}), "--threshold", 1)
    runs = scripts({"a": 1000, "b": 500}, {"a": 3000, "b": 1500})
    diff(*runs, "--threshold", 0)
    diff(*runs, "--threshold", 100, "--absolute", status=1)


def spread(caller, count, samples):
    return {f"main;{caller};{caller}{i}": samples for i in range(count)}


def test_the_whole_run_is_judged(scripts):
    gate = ["--absolute", "--threshold", 5]
    before = {f"f{i}": 25 for i in range(40)}
    runs = scripts(before, {name: 28 for name in before})
    assert diff(*runs, *gate, status=1).stderr.endswith("the whole run grew by 12.0%\n")
    assert "Passed: no method or caller" in diff(*runs, *gate, "--method", "f1").stdout
    runs = scripts(before, {name: 26 for name in before})
    assert "(+4.0%, noise up to 5.0%)" in diff(*runs, "--absolute", "--threshold", 1).stdout


def test_callers_are_judged(scripts):
    before = spread("parse", 40, 25) | spread("draw", 40, 75)
    runs = scripts(before, before | spread("parse", 40, 40))
    assert set(verdicts(*runs).values()) == {"noise"}
    failed = diff(*runs, "--threshold", 5, status=1)
    assert "with what it calls grew by 9.78 points of the run: parse\n" in failed.stderr
    renamed = {stack.replace(";parse;", ";read;"): count for stack, count in before.items()}
    diff(*scripts(before, renamed), "--threshold", 0)


@pytest.fixture
def several(tmp_path):
    def write(side, runs):
        return [write_script(tmp_path / f"{side}{i}", run.items()) for i, run in enumerate(runs)]

    return lambda before, after: [*write("before", before), "vs", *write("after", after)]


def test_several_runs_tell_the_program_from_the_machine(several):
    def at(*speeds):
        return [{"a": 3 * speed, "b": 2 * speed} for speed in speeds]

    gate = ["--absolute", "--threshold", 5]
    text = diff(*several(at(200, 202, 300), at(340, 204, 201)), *gate).stdout
    assert "3510 samples in 3 runs, the fastest 1000" in text
    failed = diff(*several(at(200, 202, 300), at(221, 220, 222)), *gate, status=1)
    assert "the whole run grew by 10.0%" in failed.stderr
    text = diff(*several(at(200, 260, 300), at(240, 280, 330)), *gate).stdout
    assert "(+20.0%, noise up to 30.0%)" in text
    busy = (200, 202, 204, 250, 260, 300, 340, 380)  # three quiet runs are enough
    failed = diff(*several(at(*busy), at(*(speed + 20 for speed in busy))), *gate, status=1)
    assert "the whole run grew by 10.0%" in failed.stderr
    runs = several(at(200, 201), at(200))
    assert "put 'vs' between" in diff(*runs[:2], runs[3], status=2).stderr


def test_what_varies_among_runs_is_noise(page, several, tmp_path):
    def run_with(collecting, parsing):
        return {"collect": collecting, "parse": parsing, "rest": 4000 - collecting - parsing}

    before = [run_with(collecting, 400) for collecting in (200, 900, 400)]
    runs = several(before, [run_with(collecting, 700) for collecting in (1200, 500, 700)])
    found = changes(*runs, "-o", tmp_path / "diff.html")
    assert found["collect"]["change"] == found["parse"]["change"] == 7.5
    assert (found["collect"]["verdict"], found["parse"]["verdict"]) == ("noise", "changed")
    page.open(tmp_path / "diff.html", "tab=methods")
    shown = page.methods()
    assert (shown["collect"][0], shown["parse"][0]) == ("noise +7.50 pt", "+7.50 pt")


def test_runs_that_do_not_see_the_kernel_alike(tmp_path):
    command = ["dd", "if=/dev/urandom", "of=/dev/null", "bs=1M", "count=80", "status=none"]
    full = support.record(tmp_path / "full", command)
    if not any(frame.endswith("_[k]") for frame in full.stacks().frames()):
        pytest.skip("needs the right to sample the kernel")
    timer = support.record(tmp_path / "timer", command, "--sampler", "timer", "-F", 250)
    for runs in (full.path, timer.path), (timer.path, full.path):
        text = diff(*runs, "--threshold", 30).stdout
        assert "its time counts towards its callers" in text and "_[k]" not in text
    command = ["sh", "-c", f"{' '.join(command)}; {support.NATIVE} spin 0.2"]
    full = support.record(tmp_path / "full", command)
    user = support.record(tmp_path / "user", command, "-e", "cpu-clock:u")
    text = diff(full.path, user.path, "--threshold", 20).stdout
    assert "are left out" in text and "_[k]" not in text


def test_markdown(scripts, tmp_path):
    names = ["a|b", "``x` @you <img src=x>", "c\\|d"]
    runs = scripts(BEFORE, BEFORE | {names[0]: 1000, names[1]: 100, names[2]: 100})
    path = tmp_path / "comment.md"
    assert diff(*runs, "--threshold", 5, "-o", path, status=1).stdout == diff(*runs).stdout
    lines = path.read_text().splitlines()
    assert lines[0] == (
        "**Failed**, over the threshold of 5 points: "
        "a method grew by 28.41 points of the run: `a|b`"
    )
    assert "| **+28.41 pt** | new | 0.00% (0) | 28.41% (1000) | `a\\|b` |" in lines
    cells = {line.split(") | ")[-1] for line in lines}
    assert {"``` ``x` @you <img src=x> ``` |", "`c\\x5c\\|d` |"} < cells
    assert diff(*runs, "-f", "markdown", "--threshold", 50).stdout.startswith("**Passed**: ")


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
        "Change +23.83 pt",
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
