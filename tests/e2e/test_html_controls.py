"""How the page answers its reader: Back, links, the keyboard's place, and what it says unasked."""

import pytest

from tests.e2e import pages
from tests.e2e.pages import number_in, write_script
from tests.support import JITAGENT, Trace, run

chromium, page = pages.chromium, pages.page

ADD = "Shop.Basket.Add(Shop.Goods.Item, System.Collections.Generic.List<System.String>)"
SCRIPT = "total /srv/app/lib/cart.js:12:13"
CALLEES = [f"callee{number}" for number in range(9)]


def write_page(script):
    Trace(script).report("-o", script.with_suffix(".html"))
    return script.with_suffix(".html")


@pytest.fixture(scope="module")
def two_threads(tmp_path_factory):
    """A second: the thread "early" runs for 400 ms, then "late" for 600."""
    path = tmp_path_factory.mktemp("controls") / "two.txt"
    stacks = [("main;load;" + ADD, 300), ("main;load;" + SCRIPT, 100), ("main;work;hash", 510)]
    stacks += [(f"main;work;{name}", 10) for name in CALLEES]
    text = write_script(path, stacks).read_text().replace("app 7 ", "early 7/7 ", 400)
    path.write_text(text.replace("app 7 ", "late 7/8 "))
    return write_page(path)


def thread_figures(page):
    names = [name.split()[0] for name in page.texts(".lane.thread .name")]
    return dict(zip(names, page.texts(".lane.thread .muted")))


def test_back_undoes_one_step(page, two_threads):
    page.open(two_threads)
    steps = [
        lambda: page.drag_time(0.1, 0.9),
        lambda: page.click_at(*page.point(3, 0.1)),
        lambda: page.press("/", *"hasx", "Backspace", "h", "Enter"),
        lambda: page.press("/", *"load"),
        lambda: page.press("Escape"),
        lambda: page.click("#legend button"),
        lambda: page.click("#theme"),
        lambda: page.press("[", "ArrowRight", "ArrowRight"),
        lambda: page.press("m"),
        lambda: page.click("th button", "Total"),
    ]
    before = []
    for step in steps:
        before.append((page.fragment(), page.text("#toolbar"), page.text("footer")))
        step()
        assert page.fragment() != before[-1][0]
    for expected in reversed(before):
        page.back()
        assert (page.fragment(), page.text("#toolbar"), page.text("footer")) == expected


def test_a_name_is_found_as_it_is_shown(page, two_threads):
    page.resize(520, 700)
    page.open(two_threads)
    page.evaluate("drawn = []; CanvasRenderingContext2D.prototype.fillText = t => drawn.push(t)")
    page.press("u")
    cut = next(text for text in page.evaluate("drawn") if "Add(" in text)
    assert cut.endswith("…") and cut[:-1] not in ADD
    for search, share in [
        (cut, 30),
        ("Basket.Add(Item, List<String>)", 30),
        (r"/^Basket\.Add\(Item/", 30),
        (f" {ADD} ", 30),
        ("total cart.js:12", 10),
        ("Basket.Add(List", 0),
    ]:
        page.evaluate("document.querySelector('#search').select()")
        page.type(search)
        assert number_in(page.text("#matched")) == share, search


def test_the_keyboard_chooses_a_range(page, two_threads):
    page.open(two_threads)
    page.focus("#help-button")
    page.press("Tab", *["PageUp"] * 3, "ArrowRight", "ArrowRight", "ArrowLeft")
    assert page.focused() == "range-start"
    page.press("Tab", *["PageDown"] * 5)
    assert page.text("#selection") == "190 samples from 310 ms to 499 ms"
    assert page.each("[role=slider]", "slider => slider.ariaValueText") == ["310 ms", "499 ms"]
    page.press("Home")
    assert number_in(page.text("#selection")) == 10
    page.press("End", "[", "Home")
    assert page.fragment() == {}


def test_the_timeline_has_the_figures_of_the_range(page, two_threads):
    page.open(two_threads)
    assert thread_figures(page) == {"late": "60.00%", "early": "40.00%"}
    page.follow("range=100000-500000")
    assert thread_figures(page) == {"late": "25.00%", "early": "75.00%"}
    assert "400 samples" in page.each(".lane.process button", "label => label.title")[0]
    page.follow("range=500000-600000")
    assert thread_figures(page) == {"late": "100.00%", "early": "0.00%"}


def test_a_link_that_does_not_fit_says_so_and_shows_the_rest(page, two_threads):
    page.open(two_threads)
    lacking = "view=alloc tab=graph range=5000000-6000000 span=2s-3s threads=77 endpoint=/x"
    lacking += " request=1 kind=green method=gone version=999 line=a.cs:1 sort=size theme=blue"
    for part in [*lacking.split(), "inverted=maybe", "widths=both"]:
        page.follow(f"{part}&search=load")
        assert "no {} “{}”".format(*part.split("=")) in page.text("#link-notice")
        assert page.text("#selection") == "1,000 samples" and "40.00%" in page.text("#matched")
    page.follow("serach=load&inverted=true&method=basket.add")
    assert "no setting “serach”" in page.text("#link-notice") and ADD in page.text("#link-notice")
    assert page.text("#panel h2") == ADD and page.text("#toggles [aria-pressed=true]") == "Inverted"
    page.click("#link-notice button")
    assert not page.text("#link-notice")


def test_a_zoom_leads_to_the_same_frames_in_another_recording(page, two_threads, tmp_path):
    page.open(two_threads)
    page.click_at(*page.point(4, 0.1))
    crumbs, link = page.texts("#breadcrumbs button"), page.evaluate("location.hash")[1:]
    stacks = [("other;first", 200), ("main;work;hash", 100), ("main;work;new", 100)]
    page.open(write_page(write_script(tmp_path / "next.txt", stacks, crumbs[1])), link)
    assert page.texts("#breadcrumbs button") == crumbs and crumbs[-1] == "hash"
    page.follow(f"{link}&range=0-250000")
    assert page.text("#zoom-share") == "20.00% of all"
    page.follow(f"{link}&range=300000-400000")
    assert page.texts("#breadcrumbs button")[-1] == "work" and "not in" in page.text("#zoom-share")


def test_too_few_samples_are_explained(page, two_threads, tmp_path):
    page.open(write_page(write_script(tmp_path / "few.txt", [("main;work", 7)])))
    assert "Only 7 samples: too few" in page.text("#few") and "raise -F" in page.text("#few")
    assert page.tooltip_at(3, 0.5)[0] == "work"
    page.open(two_threads)
    assert not page.text("#few, #few-chosen")
    page.follow("range=0-20000")
    assert not page.text("#few") and "Too few" in page.text("#few-chosen")


@pytest.mark.parametrize(
    "fragment, selector, text, afterwards",
    [
        ("", "#legend button", "", None),
        ("", ".lane.thread button", "early", None),
        ("", "#toggles button", "Lines", None),
        ("tab=methods", "th button", "Total", None),
        ("range=0-9000", "#timeline-tools button", "Magnify", "Show all"),
        ("range=0-9000", "#timeline-tools button", "Show all", "range-end"),
        ("range=10-20", "#empty button", "Show all", "flame"),
        ("method=work", "#panel button", "Close", "flame"),
        ("method=work&tab=methods", "#panel button", "Close", "methods"),
        ("method=work", "#panel button", "4 more", "callee5"),
        ("method=hash", "[aria-label=Callers] button", "work", "main"),
        ("method=hash", "[aria-label='Compiled versions'] button", "", None),
        ("tab=methods&search=a", "#search", "", "methods"),
    ],
)
def test_the_focus_stays(page, two_threads, fragment, selector, text, afterwards):
    if not page.evaluate("location.href").startswith(two_threads.as_uri()):
        page.open(two_threads)
    page.follow(fragment)
    page.focus(selector, text)
    before, shown = page.focused(), (page.fragment(), page.text("body"))
    page.press("Enter")
    assert page.focused() == (afterwards or before)
    assert (page.fragment(), page.text("body")) != shown


def test_the_page_of_a_difference_behaves_alike(page, two_threads, tmp_path):
    after = write_script(tmp_path / "after.txt", [("main;work;hash", 300), (f"main;{ADD}", 900)])
    command = [
        JITAGENT,
        "diff",
        two_threads.with_suffix(".txt"),
        after,
        "-o",
        tmp_path / "diff.html",
    ]
    table = run(*command).stdout
    page.resize(1024, 700)
    page.open(tmp_path / "diff.html", "widths=neither&method=Basket.Add&tab=methods")
    assert "no widths “neither”" in page.text("#link-notice") and page.text("#panel h2") == ADD
    assert page.cut_off() == []
    page.press("Escape")
    assert page.cut_off() == [] and not page.text("#few")
    page.press("f")
    page.focus("#views button", "after")
    page.press("Enter")
    assert page.focused() == "Widths of after" and page.fragment()["widths"] == "after"
    page.click("#notes summary")
    assert " ".join(page.texts("#notes p")[-1].split()) in " ".join(table.split())

    write_script(after, [("main;work;hash", 7)])
    run(*command)
    page.open(tmp_path / "diff.html")
    assert "Only 7 samples" in page.text("#few")
