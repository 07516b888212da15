"""The size of a page, and how fast it opens and zooms beside speedscope in the same browser."""

import base64
import json
import os
import time

from tests import support, synthetic
from tests.bench.measure import lower_quartile, report
from tests.browser import Browser
from tests.support import JITAGENT, MERGE, ROOT, run

SPEEDSCOPE = ROOT / ".deps/viewer/node_modules/speedscope/dist/release/index.html"
ZOOMS = 5


def bench_page_size(directory):
    trace = support.record(directory / "trace", support.roslyn_compile(directory))
    trace.report("-o", directory / "csc.html")
    megabytes = (directory / "csc.html").stat().st_size / 1e6
    detail = f"{trace.stacks().total()} samples, with lines and disassembly"
    report("the page of csc.dll", megabytes, " MB", detail, at_most=3)


def write_for_speedscope(directory, trace):
    """As its own command opens a file. It gets its smallest form of the profile: each distinct
    stack once with its count, and so no order in time, which our page does carry."""
    frames, samples, weights = {}, [], []
    for line in run(JITAGENT, "report", trace, "--format", "folded").stdout.splitlines():
        stack, weight = line.rsplit(" ", 1)
        samples.append([frames.setdefault(name, len(frames)) for name in stack.split(";")])
        weights.append(int(weight))
    profile = {"type": "sampled", "name": "million", "unit": "none", "startValue": 0}
    profile |= {"endValue": sum(weights), "samples": samples, "weights": weights}
    whole = {
        "$schema": "https://www.speedscope.app/file-format-schema.json",
        "shared": {"frames": [{"name": name} for name in frames]},
        "profiles": [profile],
    }
    encoded = base64.b64encode(json.dumps(whole, separators=(",", ":")).encode()).decode()
    path = directory / "million.js"
    path.write_text(f'speedscope.loadFileFromBase64("million.speedscope.json", "{encoded}")')
    return f"{SPEEDSCOPE.as_uri()}#localProfilePath={path}&view=left-heavy"


def picture(browser):
    """Waits until what the page has drawn is on the screen, and returns a little of that."""
    browser.settle()
    corner = {"x": 600, "y": 300, "width": 100, "height": 100, "scale": 1}
    return browser.call("Page.captureScreenshot", clip=corner, optimizeForSpeed=True)["data"]


def thread_time(browser):
    metrics = browser.call("Performance.getMetrics")["metrics"]
    return next(metric["value"] for metric in metrics if metric["name"] == "ThreadTime")


def measure(url, is_open, first_keys, zoom_keys):
    """Returns the time to open, that of a zoom, and the CPU time of the page's thread in one."""
    # speedscope draws with WebGL, which a machine without a GPU only has in software.
    with Browser("--enable-unsafe-swiftshader") as browser:
        picture(browser)
        began = time.perf_counter()
        browser.go(url)
        browser.wait_for(is_open)
        picture(browser)
        opening = time.perf_counter() - began
        browser.call("Performance.enable")
        browser.press(*first_keys)
        last, zooms = picture(browser), []
        for key in zoom_keys * ZOOMS:
            cpu, began = thread_time(browser), time.perf_counter()
            browser.press(key)
            shown = picture(browser)
            zooms.append((time.perf_counter() - began, thread_time(browser) - cpu))
            assert shown != last, "the zoom did nothing"
            last = shown
        return opening, *map(lower_quartile, zip(*zooms))


def time_to_pick(url):
    with Browser() as browser:
        browser.go(url)
        browser.wait_for("document.body?.dataset.state == 'ready'")
        times = []
        for index in range(1, ZOOMS + 1):
            began = time.perf_counter()
            browser.evaluate(f"endpoint.selectedIndex = {index}; endpoint.onchange()")
            picture(browser)
            times.append(time.perf_counter() - began)
            assert "1,000,000" not in browser.text("#selection"), "nothing was picked"
        return lower_quartile(times)


def bench_page_speed(directory):
    pid = 5000000 + os.getpid()  # above any real one
    changes = [(10**9 + i * 7 * 10**6, b"GET /%d" % (i * i % 23)) for i in range(140000)]
    labels = synthetic.endpoint_batch(pid, changes)
    synthetic.write_code_log(directory / "logs", pid, synthetic.numbered_methods(20000), labels)
    samples = synthetic.random_samples(1000000, 20000, 50000)
    synthetic.write_perf_data(directory / "perf.data", pid, samples)
    run(MERGE, "-q", "perf.data", "logs", "-o", "trace", cwd=directory)
    run(JITAGENT, "report", "trace", "-o", "million.html", cwd=directory)

    # Both zoom in to about half of the samples and out again, by keys: speedscope's double click
    # would add an animation of 300 ms.
    page = (directory / "million.html").as_uri()
    ours = measure(
        page, "document.body?.dataset.state == 'ready'", ["ArrowDown"] * 6, ["Enter", "0"]
    )
    pick = time_to_pick(page)
    page = write_for_speedscope(directory, directory / "trace")
    theirs = measure(page, "document.querySelectorAll('canvas').length > 2", [], ["+", "-"])
    opening, zoom, cpu = (
        f"{a * 1000:.0f} ms against {b * 1000:.0f} ms" for a, b in zip(theirs, ours)
    )
    what = "speedscope / our page, a million samples"
    report(f"{what}, opening", theirs[0] / ours[0], "x", opening, at_least=1)
    detail = f"{zoom} to the screen without a GPU, of which the page's own thread {cpu}"
    report(f"{what}, a zoom", theirs[1] / ours[1], "x", detail, at_least=1)
    detail = f"{pick * 1000:.0f} ms"
    report("picking an endpoint / opening that page", pick / ours[0], "x", detail, at_most=0.5)
