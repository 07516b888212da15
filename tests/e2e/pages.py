"""What the tests of the two kinds of page share: a browser, and reading the page like a user."""

import json
import re
from collections import Counter
from urllib.parse import parse_qsl

import pytest

from tests.browser import Browser, find_chromium
from tests.e2e.conftest import require

ROW_HEIGHT = 18

HOSTILE_NAMES = [
    b"</script><script>window.ran=1</script><!--",
    b"<img src=x onerror=\"window.ran=1\"> 'a' &amp; `${window.ran=1}` \\",
    b"bad\xff\xc3 \xe2\x80\xae\x1b[31m\n\xf0\x9f\x94\xa5",
    b"__proto__",
    b"Long" + b"Name.Space<" * 5000,
]
SHOWN_NAMES = [
    *(name.decode() for name in HOSTILE_NAMES[:2]),
    r"bad\xff\xc3 \xe2\x80\xae\x1b[31m\x0a🔥",
    "__proto__",
]

# What lies outside the window with no way to scroll there, needs scrolling sideways, or is a
# heading, figure or switch that does not fit its box. Long names may be cut: they have tooltips.
CUT_OFF = """element => {
    const box = element.getBoundingClientRect();
    let scrolls = false;
    for (let above = element.parentElement; above; above = above.parentElement)
        scrolls ||= getComputedStyle(above).overflowY === "auto";
    const isOutside = box.left < 0 || box.right > innerWidth + 0.5 ||
        (!scrolls && (box.top < 0 || box.bottom > innerHeight + 0.5));
    const isSqueezed = element.matches("td.name, #search, #command")
        ? box.width < 170
        : element.matches("th, .number, .listing td, #toolbar button") &&
          element.scrollWidth > box.width + 1;
    return (isOutside || isSqueezed) && element.outerHTML;
}"""


class Page(Browser):
    def point(self, depth, part):
        """Where a row of the flame graph is, `part` of the way across."""
        box = self.rectangle("#flame-canvas")
        return box["x"] + part * box["width"], box["y"] + (depth + 0.5) * ROW_HEIGHT

    def tooltip_at(self, depth, part):
        self.hover(*self.point(depth, part))
        return self.text("#tooltip").split("\n")

    def flame_colours(self, depth):
        return self.colours("#flame-canvas", depth * ROW_HEIGHT + 1)

    def methods(self):
        """The table's other cells by method, in the table's order."""
        names = self.each("#methods td.name:not(.module)", "cell => cell.title")
        return dict(zip(names, self.rows("#methods")))

    def weights(self):
        """The self and total weight of each method in a profile's table."""
        figures = self.texts("#methods .bar .muted")
        return dict(zip(self.methods(), zip(figures[::2], figures[1::2])))

    def section(self, title):
        return self.rows(f"#panel [aria-label='{title}']")

    def fragment(self):
        return dict(parse_qsl(self.evaluate("location.hash")[1:]))

    def drag_time(self, start, end):
        box = self.rectangle("#ruler")
        self.drag(*(box["x"] + part * box["width"] for part in (start, end)), box["y"] + 40)

    def back(self):
        self.evaluate("new Promise(done => { onhashchange = () => done(); history.back() })")
        self.settle()

    def follow(self, fragment):
        """As when a link is pasted into the address of the open page."""
        self.evaluate(f"location.hash = {json.dumps(fragment)}")
        self.settle()

    def focus(self, selector, text=""):
        self.each(selector, f"e => e.textContent.includes({json.dumps(text)}) && e.focus()")

    def focused(self):
        return self.evaluate("document.activeElement.id || document.activeElement.textContent")

    def cut_off(self):
        parts = "button, input, select, h1, th, td, dt, dd, .fact, .notice, footer > *"
        return [markup[:200] for markup in self.each(parts, CUT_OFF) if markup]

    def is_harmless(self):
        return self.evaluate("!window.ran && !document.images.length")


@pytest.fixture(scope="module")
def chromium(extended):
    require(find_chromium(), "Chromium")
    with Page() as started:
        yield started


@pytest.fixture
def page(chromium):
    """A test fails if its page throws, logs an error or asks the network for anything."""
    chromium.problems.clear()
    chromium.prefer("light")
    chromium.resize(1366, 768)
    yield chromium
    assert chromium.problems == []


def number_in(text):
    return float(re.search(r"[-+]?[\d.]+", text.replace(",", "").replace("−", "-")).group())


def table_of(stacks):
    """What `Page.weights` should give for these folded stacks."""
    own, total = Counter(), Counter()
    for stack, weight in stacks.items():
        own[stack[-1]] += weight
        total.update(dict.fromkeys(set(stack[1:]) - {"[truncated]"}, weight))
    return {name: (f"{own[name]:,}", f"{total[name]:,}") for name in total}


def write_script(path, stacks, process="app", address=0x1000):
    """Text as perf script prints it, a sample each millisecond. `stacks` are pairs of frames,
    outermost first with semicolons between them, and a number of samples."""
    samples = [frames for frames, count in stacks for _ in range(count)]
    with open(path, "w") as file:
        for number, frames in enumerate(samples):
            file.write(f"{process} 7 {1 + number / 1000:.6f}: 1000000 cpu-clock:\n")
            for name in reversed(frames.split(";")):
                file.write(f"\t{address + sum(name.encode()) * 16:x} {name} (/no/such/app)\n")
            file.write("\n")
    return path
