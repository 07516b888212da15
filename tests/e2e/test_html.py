"""The page of `jitagent report`, used in Chromium with the mouse and the keyboard."""

import json
import re
import shutil

import pytest

from tests import jits, support
from tests.e2e import pages, test_summary
from tests.e2e.conftest import require
from tests.e2e.pages import HOSTILE_NAMES, SHOWN_NAMES, number_in, table_of, write_script
from tests.e2e.test_pprof_input import pprof_file
from tests.support import AGENT_HOST, EARLY_TIERING, JITAGENT, ROOT, WORKLOADS, Trace, line_of, run

chromium, page = pages.chromium, pages.page
app, contended = test_summary.app, test_summary.contended

SIX, LEAVES = "Shop.Split.Six(int)", "Shop.Stacks.Leaves(int)"


def page_of(trace, *options):
    path = trace.path.with_suffix(".html")
    assert trace.report("-o", path, *options).stdout == ""
    return path


@pytest.fixture(scope="module")
def known(tmp_path_factory):
    """A second of samples: 400 of warm-up, then 600 of work."""
    stacks = [
        ("main;load;read", 100),
        ("main;load;parse", 300),
        ("main;work;walk;walk;walk", 150),
        ("main;work;walk;parse", 50),
        ("main;work;hash", 350),
        ("main;work", 50),
    ]
    return page_of(Trace(write_script(tmp_path_factory.mktemp("known") / "known.txt", stacks)))


@pytest.fixture(scope="module")
def recorded(tmp_path_factory, net10, roslyn_workloads):
    """Straight from `record`: two threads of .NET, one after the other."""
    path = tmp_path_factory.mktemp("recorded") / "profile.html"
    command = net10.command(roslyn_workloads, "threads", 0.7)
    run(JITAGENT, "record", "-o", path, "--", *command, env=EARLY_TIERING)
    return path, Trace(path.with_suffix(".trace"))


def test_zoom_breadcrumbs_and_history(page, known):
    assert page.open(known) == "ready"
    assert page.tooltip_at(3, 0.3)[:3] == [
        "work",
        "Total 60.00% (600 samples)",
        "Self 5.00% (50 samples)",
    ]
    assert page.tooltip_at(4, 0.95)[0] == "read"
    assert page.tooltip_at(4, 0.58) == [""]
    page.click_at(*page.point(3, 0.8))
    assert page.texts("#breadcrumbs button") == ["all", "app", "main", "load"]
    assert [page.tooltip_at(4, part)[0] for part in (0.02, 0.73, 0.77)] == [
        "parse",
        "parse",
        "read",
    ]
    page.click("#breadcrumbs button", "main")
    assert page.tooltip_at(4, 0.02)[0] == "hash"
    page.evaluate("history.back()")
    page.wait_for("document.querySelector('#breadcrumbs').textContent.endsWith('load')")


def test_inverted_and_flipped(page, known):
    page.open(known)
    page.click("#toggles button", "Inverted")
    leaves = [tuple(page.tooltip_at(1, part)[:2]) for part in (0.1, 0.5, 0.8)]
    assert set(leaves[:2]) == {(name, "Self 35.00% (350 samples)") for name in ("hash", "parse")}
    assert leaves[2] == ("walk", "Self 15.00% (150 samples)")
    page.click_at(*page.point(1, 0.1 if leaves[0][0] == "parse" else 0.5))
    assert page.tooltip_at(2, 0.1)[:2] == ["load", "Total 30.00% (300 samples)"]
    assert page.tooltip_at(2, 0.9)[:2] == ["walk", "Total 5.00% (50 samples)"]
    page.click("#toggles button", "Flip")
    box = page.rectangle("#flame-canvas")
    page.hover(box["x"] + 20, box["bottom"] - 9)
    assert page.text("#tooltip .name") == "all"


def test_keyboard(page, known):
    page.open(known)
    page.press(*["ArrowDown"] * 4, "ArrowRight")
    assert page.text("#tooltip .name") == "load"
    page.press("ArrowLeft", "ArrowDown", "ArrowRight", "Enter")
    assert page.texts("#breadcrumbs button")[-2:] == ["work", "walk"]
    page.press("Backspace", "ArrowUp", "d")
    assert page.text("#panel h2") == page.texts("#breadcrumbs button")[-1] == "work"
    page.press("Escape", "Escape")
    assert page.fragment() == {} and not page.text("#panel")
    page.press("/", *"parse", "Enter")
    assert page.text("#tooltip").split("\n")[:2] == ["parse", "Total 30.00% (300 samples)"]
    page.press("n")
    assert page.text("#tooltip").split("\n")[:2] == ["parse", "Total 5.00% (50 samples)"]
    page.press("Escape", "m", "ArrowDown", "ArrowDown", "ArrowDown")
    assert page.text("#panel h2") == "walk"
    page.press("?")
    assert "zoom in" in page.text("#help")


def test_search_counts_a_stack_once(page, known):
    page.open(known)
    for search, outcome in [
        ("WALK", "20.00% matched"),
        ("/^(walk|parse)$/", "50.00% matched"),
        ("wal.", "0.00% matched"),
        ("/(/", "Not a regular expression"),
        ("load", "40.00% matched"),
    ]:
        page.evaluate("document.querySelector('#search').select()")
        page.type(search)
        assert page.text("#matched") == outcome
    colours = page.flame_colours(3)
    assert colours[page.theme_colour("match")] / colours.total() == pytest.approx(0.4, abs=0.01)


def test_table_sorts_and_shows_neighbours(page, known):
    page.open(known, "tab=methods")
    assert page.weights()["walk"] == ("150", "200")
    assert list(page.methods())[2:5] == ["walk", "read", "work"]
    page.click("th button", "Total")
    assert list(page.methods())[:3] == ["main", "work", "load"]
    page.click("th button", "Method")
    page.click("th button", "Method")
    assert list(page.methods()) == ["work", "walk", "read", "parse", "main", "load", "hash"]
    page.click("#methods td.name", "walk")
    assert page.section("Callers") == [["work", "20.00%"], ["walk", "15.00%"]]
    assert page.section("Callees") == [["walk", "15.00%"], ["parse", "5.00%"]]
    page.click("[aria-label=Callees] button", "parse")
    assert page.section("Callers") == [["load", "30.00%"], ["walk", "5.00%"]]


def test_range_filters_everything_and_the_address_keeps_it(page, known):
    page.open(known, "method=parse&search=parse")
    page.drag_time(0.35, 0.2)
    assert number_in(page.text("#selection")) == pytest.approx(150, abs=2)
    assert page.text("#matched") == "100.00% matched"
    assert page.section("Callers") == [["load", "100.00%"]]
    assert page.tooltip_at(3, 0.1)[0] == "load"
    page.click("#timeline-tools button", "Magnify")
    page.drag_time(0, 0.5)
    assert number_in(page.text("#selection")) == pytest.approx(75, abs=2)
    page.click_at(*page.point(3, 0.1))
    page.click("#theme")
    page.hover(0, 0)
    shown = page.text("body"), page.flame_colours(3)
    page.open(known, page.evaluate("location.hash")[1:])
    assert (page.text("body"), page.flame_colours(3)) == shown
    page.click("#timeline-tools button", "Show all")
    assert page.text("#selection") == "1,000 samples"


def test_nonsense_in_the_address(page, known):
    keys = "view tab range span threads zoom kind method version sort theme lines".split()
    for value in ("constructor", "9999999999.-1.%ff", "5-1"):
        assert page.open(known, "&".join(f"{key}={value}" for key in keys)) == "ready"
        assert "no method" in page.text("#link-notice") and not page.text("#panel")
        assert page.text("#selection") == "1,000 samples"
    page.open(known, "range=10-20")
    page.click("#empty button", "Show all")
    assert page.tooltip_at(2, 0.5)[0] == "main"


def test_light_and_dark_are_readable(page, known):
    def luminance(colour):
        parts = [value / 255 for value in bytes.fromhex(colour[1:])]
        linear = [v / 12.92 if v <= 0.04045 else ((v + 0.055) / 1.055) ** 2.4 for v in parts]
        return 0.05 + sum(v * weight for v, weight in zip(linear, (0.2126, 0.7152, 0.0722)))

    kinds = re.findall(r'key: "(\w+)"', (ROOT / "tools/report/html/viewer/theme.js").read_text())
    for scheme in ("light", "dark"):
        page.prefer(scheme)
        page.open(known, "method=walk")
        assert (luminance(page.theme_colour("page")) > 0.5) == (scheme == "light")
        assert page.flame_colours(0).most_common(1)[0][0] == page.theme_colour("plain")
        for name in [*kinds, "page", "match", "more-3", "less-3"]:
            dark, light = sorted(luminance(page.theme_colour(each)) for each in (name, "text"))
            assert light / dark >= 4.2, (scheme, name)
        assert page.evaluate("document.body.scrollWidth <= innerWidth")
        assert page.rectangle("#flame")["height"] > 400


def test_figures_are_those_of_the_terminal(page, recorded):
    path, trace = recorded
    for fragment, options in [("", []), ("&lines=1&tiers=1", ["--lines", "--tiers"])]:
        page.open(path, "tab=methods&addresses=1" + fragment)
        stacks, shown = trace.stacks(*options), page.weights()
        assert len(shown) >= 50 and shown.items() <= table_of(stacks).items()
    facts = page.text("#facts")
    assert f"{stacks.total():,} samples at 999 Hz" in facts and re.search(r"\d+ lost", facts)
    assert f"{trace.figure(r'Named: +([0-9.]+)'):.1f}% of samples named" in facts
    assert f"{trace.figure(r'Stacks: +([0-9.]+)'):.1f}% of stacks whole" in facts
    assert number_in(facts) == pytest.approx(trace.figure(r"in ([\d.]+) s,"), rel=0.02)
    assert page.text("#command").endswith("shop.exe threads 0.7")


def test_stacks_that_may_be_whole_are_not_said_to_be_cut(page, tmp_path):
    (tmp_path / "a.pprof").write_bytes(pprof_file(["samples/count"], [("main;hot", [3])]))
    page.open(page_of(Trace(tmp_path / "a.pprof")))
    assert "up to 100.0% of stacks whole" in page.text("#facts")


def test_the_page_opens_as_the_options_say(page, recorded, tmp_path):
    options = ["--mine=Shop.Split.*", "--group", "type"]
    recorded[1].report(*options, "--sort", "total", "-o", tmp_path / "a.html")
    page.open(tmp_path / "a.html", "tab=methods")
    assert page.weights() == table_of(recorded[1].stacks(*options))
    assert page.text("th[aria-sort]") == "Total" and "Shop.Stacks" not in page.methods()
    page.press("c", "g", "g", "g")
    assert page.fragment() == {"tab": "methods", "group": "method", "mine": "0"}
    assert LEAVES in page.methods()


def test_the_findings_are_those_of_the_terminal(page, contended, known, tmp_path):
    expected = test_summary.findings(contended.report().stdout)
    contended.report("--view", "locks", "-o", tmp_path / "a.html")
    page.resize(1024, 700)
    page.open(tmp_path / "a.html")
    page.click("#tabs button", f"Summary ({len(expected)})")
    shown = {title: rest for title, *rest in map(str.splitlines, page.texts("#findings .notice"))}
    assert "A contended lock" in shown and page.cut_off() == []
    for title, (*evidence, command) in shown.items():
        assert " ".join([*evidence, "$", command]).split() == expected[title].split()
    page.open(known, "tab=summary")
    assert page.text("#summary") and not page.text("#findings")


def test_threads_on_the_timeline(page, recorded):
    path, trace = recorded
    page.open(path, "tab=methods")
    page.click(".lane.thread button", "second")
    assert LEAVES in page.methods() and SIX not in page.methods()
    assert number_in(page.text("#selection")) == trace.stacks("--thread", "second").total()
    page.click(".lane.thread button", "first", modifiers=2)
    assert number_in(page.text("#selection")) == trace.stacks("-t", "first,second").total()
    page.open(page_of(Trace(shutil.copytree(trace.path, path.parent / "one")), "-t", "first"))
    assert [name.split()[0] for name in page.texts(".lane.thread .name")] == ["first"]


def test_threads_do_not_hide_other_processes(page, tmp_path):
    threads = [("server", 7, tid) for tid in range(7, 27)] + [("client", 50, 50)] * 5
    (tmp_path / "two.txt").write_text(
        "".join(
            f"{name} {pid}/{tid} {1 + i / 1000:.6f}: 1 cpu-clock:\n\t10 work (/no/such/app)\n\n"
            for i, (name, pid, tid) in enumerate(threads)
        )
    )
    page.open(page_of(Trace(tmp_path / "two.txt")))
    assert page.texts(".lane .name") == ["server 7", "client 50"]
    page.click(".lane.process button", "server")
    assert len(page.texts(".lane.thread")) == 20 and page.colours(".lane.thread canvas", 16)
    lanes = page.rectangle("#lanes")
    for kind, down in [("mousePressed", 0), ("mouseMoved", 200), ("mouseReleased", 200)]:
        page.mouse(kind, lanes["right"] - 4, lanes["bottom"] - 4 + down, button="left")
    assert page.rectangle("#lanes")["height"] > lanes["height"] + 150


def test_a_short_label_keeps_the_function(page, tmp_path):
    labels = {
        "wait_for_the_slow_semaphore.constprop.0": "wait_for",
        "add /a/long/way/down/cart.js:12:13": "add cart.js",
        "addUpAllOfTheItemsInTheCart /app/cart.js:12:13": "addUpAll",
        "py::total:/a/long/way/down/cart.py": "py::total:cart",
        "Shop.BasketOfManyThings<int, long>.Weigh(int)": "Weigh(int)",
    }
    stacks = [(name, 1) for name in labels] + [("rest", 6)]
    page.open(page_of(Trace(write_script(tmp_path / "names.txt", stacks))))
    page.evaluate("drawn = []; CanvasRenderingContext2D.prototype.fillText = t => drawn.push(t)")
    page.press("u")
    drawn = page.evaluate("drawn")
    for start in labels.values():
        assert any(text.startswith(start) for text in drawn), drawn


def test_colours_and_legend(page, recorded):
    page.open(recorded[0], "managed=1&inverted=1")
    legend = dict(re.findall(r"(.+) ([\d.]+)%", page.text("#legend")))
    assert {"Tier0", "Optimised", "JIT compiler", "Runtime"} <= set(legend)
    expected = recorded[1].figure(r"optimised ([\d.]+)%")
    assert float(legend["Optimised"]) == pytest.approx(expected, abs=0.11)
    colours = page.flame_colours(1)
    share = 100 * colours[page.theme_colour("optimised")] / colours.total()
    assert share > float(legend["Optimised"]) - 5 and not colours[page.theme_colour("native")]
    page.click("#legend button", "Tier0")
    assert not page.flame_colours(1)[page.theme_colour("optimised")]


def test_unnamed_frames_fold(page, recorded):
    page.open(recorded[0], "tab=methods&search=[libcoreclr.so")
    expected = recorded[1].stacks().through("[libcoreclr.so+").total()
    assert [(name, number_in(total)) for name, (_, total) in page.weights().items()] == [
        ("[libcoreclr.so]", expected)
    ]
    page.press("a")
    assert len(page.methods()) > 10


def test_versions_lines_and_disassembly(page, recorded):
    path, trace = recorded
    page.open(path, "tab=methods")
    page.click("#methods td.name", "Split.Six")
    page.wait_for("!!document.querySelector('.listing')")
    tiers = {
        re.search(r" \[(.*)\]", f).group(1) for f in trace.stacks("--tiers").frames() if SIX in f
    }
    versions = page.section("Compiled versions")
    assert len(tiers) >= 2 and {row[0].split(",")[0] for row in versions} == tiers
    assert all(re.fullmatch(r"[\d.]+ m?s", row[1]) for row in versions)
    assert page.colours("tr.chosen .history canvas", 17)[page.theme_colour("optimised")]
    hottest = page.section("Hot lines")[0][0]
    assert hottest.startswith(f"Workloads.cs:{line_of(WORKLOADS, 'long Six(')}  ")
    assert "x = x * x + 3" in hottest

    annotated = run(JITAGENT, "annotate", trace.path, SIX, "-n", 1).stdout
    expected = re.findall(r"(?m)^ *([\d.]+%) +(\d+) [ ,`|>-]+[0-9a-f]+  (\w+)", annotated)
    rows = page.section("Disassembly")
    assert expected == [
        (row[0], row[1], row[4].split()[0]) for row in rows if len(row) == 5 and row[0]
    ]
    assert any(row[-1].startswith(("imul", "mul")) for row in rows) and any(
        "╰" in row[-2] for row in rows
    )
    page.click("[aria-label='Compiled versions'] tbody tr:not(.chosen)")
    page.wait_for("!!document.querySelector('#panel [aria-label=Disassembly] .hint')")
    assert page.section("Disassembly") != rows


def test_a_hot_line_leads_to_its_instructions(page, recorded):
    in_sight = "row => row.getBoundingClientRect().bottom <= innerHeight - 20"
    page.resize(1024, 700)
    page.open(recorded[0], f"method={SIX}")
    for row in "last-child", "first-child", "first-child":
        page.wait_for("!!document.querySelector('.listing')")
        page.evaluate("document.querySelector('#panel').scrollTop = 0")
        page.click(f"[aria-label='Hot lines'] tr:{row} td")
        if "line" not in page.fragment():
            continue  # the samples without a line
        page.wait_for("!!document.querySelector('.aim')")
        assert page.each(".aim", in_sight) == [True] and page.evaluate("panel.scrollTop") > 0
    rows = page.each(".listing tr", "row => [row.className, row.textContent]")
    aim = next(i for i, (classes, _) in enumerate(rows) if "aim" in classes)
    source = [text for classes, text in rows[:aim] if classes == "source"][-1]
    assert page.fragment()["line"] in source and "x = x * x + 3" in source and "%" in rows[aim][1]


def test_arrows_visit_each_line_and_tier(page, recorded):
    for switches in "tiers=1", "lines=1&tiers=1&sort=name":
        page.open(recorded[0], f"tab=methods&search=Shop.Split&{switches}")
        names = list(page.methods())[:8]
        assert len({re.sub(r" [(\[].*", "", name) for name in names}) < len(names)
        for key, expected in ("ArrowDown", names), ("ArrowUp", names[-2::-1]):
            for name in expected:
                page.press(key)
                assert page.each("#methods .chosen .name", "cell => cell.title") == [name]
        page.back()
        assert not page.text("#panel")


def test_compilations_are_counted_in_the_range(page, recorded):
    page.open(recorded[0])
    whole = number_in(page.text(".lane.jit .muted"))
    parts = []
    for part in "0-100000", "100000-99000000":
        page.follow(f"range={part}")
        parts.append(number_in(page.text(".lane.jit .muted")))
    # One that runs across the border is in both.
    assert whole <= sum(parts) <= whole + 4


def test_views_pauses_and_compilations(page, net10, tmp_path):
    source = ROOT / "tests/programs/Events.cs"
    command = net10.command(support.mcs(source, tmp_path / "events.exe"), "known+churn")
    options = ["--off-cpu", "--events", "gc,alloc,exceptions,locks", "-e", "cpu-clock,page-faults"]
    trace = support.record(tmp_path / "trace", command, *options)
    page.open(page_of(trace, "--view", "exceptions"), "tab=methods")
    views = ["CPU", "Off-CPU", "Allocations", "Exceptions", "Locks", "page-faults"]
    assert page.texts("#views button")[:6] == views
    assert page.text("#views [aria-pressed=true]") == "Exceptions"
    assert page.weights()["Events.ThrowExceptions(int)"][1] == "250"
    page.click("#views button", "page-faults")
    assert number_in(page.text("#selection")) == trace.stacks("-e", "page-faults").total()
    page.click("#views button", "Allocations")
    allocated = trace.stacks("--view", "alloc").total()
    assert number_in(page.text("#selection")) == pytest.approx(allocated / 2**20, rel=0.01)
    page.click("#views button", "Locks")
    assert re.fullmatch(r"[\d.]+ m?s", page.weights()["Events.WaitForLock()"][1])

    # A range in the middle of a wait gets its part of it.
    path = page_of(trace)
    page.open(path)
    length = int(trace.figure(r"in ([\d.]+) s,") * 1e6)
    search, parts = "view=off-cpu&tab=methods&search=SleepOneSecond", []
    for start in range(0, length, 300000):
        page.evaluate(f"location.hash = '{search}&range={start}-{start + 300000}'")
        page.settle()
        parts += [total for _, total in page.weights().values()]
    assert parts.count("300 ms") >= 2 and len(parts) >= 4

    page.open(path)
    events = [
        json.loads(line)
        for line in run(JITAGENT, "events", trace.path, "--json").stdout.splitlines()
    ]
    for lane, title, y in [("gc", "GC pause", 9), ("jit", "Compiled", 16)]:
        count = sum(event["event"] == lane for event in events)
        assert count >= 7 and number_in(page.text(f".lane.{lane} .muted")) == count
        box = page.rectangle(f".lane.{lane} canvas")
        painted = page.evaluate(
            f"{{ const c = document.querySelector('.lane.{lane} canvas');"
            f"c.getContext('2d').getImageData(0, {y}, c.width, 1).data.findIndex(v => v) >> 2 }}"
        )
        page.hover(box["x"] + painted + 1, box["y"] + 9)
        assert title in page.text("#tooltip")


def test_inlined_java_methods(page, tmp_path):
    require(jits.find_java(17), "OpenJDK 17")
    command = [jits.find_java(17), "-cp", jits.compile_java(tmp_path), "Shares", "shares", 500]
    trace = support.record(tmp_path / "trace", command)
    mix = "Shares.mix(long)"
    page.open(page_of(trace), "tab=methods&method=" + mix)
    assert number_in(page.weights()[mix][0]) == trace.stacks().ending_in(mix).total() > 100
    assert page.section("Callers")[0][0] == "Shares.spin(long, int)"
    assert any("inlined in Shares." in row[0] for row in page.section("Compiled versions"))
    assert page.section("Hot lines")[0][0].startswith("Shares.java:")
    page.wait_for("!!document.querySelector('.listing .hottest')")
    page.press("f", "i")
    assert page.flame_colours(1)[page.theme_colour("inlined")] > 100
    compiling = trace.figure(r"JIT compiler ([\d.]+)%")
    assert number_in(page.text(".lane.jit .muted")) == pytest.approx(compiling, abs=0.11)
    assert page.colours(".lane.jit canvas", 16)[page.theme_colour("compiler")]


def test_a_real_compile_fits_in_three_megabytes(page, roslyn_trace, tmp_path):
    roslyn_trace.report("-o", tmp_path / "csc.html")
    assert (tmp_path / "csc.html").stat().st_size < 3e6
    assert page.open(tmp_path / "csc.html", "search=/CSharp.Binder/") == "ready"
    share = roslyn_trace.stacks().share(lambda stack: any("CSharp.Binder" in f for f in stack))
    assert number_in(page.text("#matched")) == pytest.approx(100 * share, abs=0.01)


def test_names_stay_text(page, record, tmp_path):
    host = shutil.copy(AGENT_HOST, tmp_path / "<img src=x>'\"")
    trace = record([host, "run", *HOSTILE_NAMES], env={"LD_LIBRARY_PATH": support.BUILD / "lib"})
    path = page_of(trace)
    assert path.read_text(encoding="utf-8").count("</script") == 3
    assert page.open(path, "inverted=1") == "ready"
    names = {page.tooltip_at(1, part)[0] for part in (0.1, 0.3, 0.5, 0.7, 0.9)}
    assert names > set(SHOWN_NAMES) and max(map(len, names)) <= 1001
    assert page.texts(".lane.thread .name")[0].startswith("<img src=x>'\"")
    page.press("m")
    for name in list(page.methods())[:5]:
        page.press("ArrowDown")
        page.open(path, page.evaluate("location.hash")[1:])
        assert page.text("#panel h2") == name and page.section("Compiled versions")
        assert page.is_harmless() and page.evaluate("document.body.scrollWidth <= innerWidth")


def test_empty_profile_is_explained(page, record):
    assert page.open(page_of(record(["true"], "-F", 1))) == "ready"
    assert "Nothing was sampled" in page.text("#empty") and "raise -F" in page.text("#empty")
    page.press("m", "ArrowDown", "f", "ArrowDown", "Enter", "d", "n", "v")


def test_cut_file_says_so(page, known, tmp_path):
    text = known.read_text()
    (tmp_path / "cut.html").write_text(text[: text.index('<script id="data"') + 200])
    assert page.open(tmp_path / "cut.html") == "failed"
    assert "cut short" in page.text("#empty")
