"""Reads exports with the programs that they are for, and the two JSON formats by their tables."""

import base64
import json
import re
import subprocess
import tempfile
import time
from collections import defaultdict
from contextlib import contextmanager
from pathlib import Path

from tests.support import ROOT, Stacks, run, start

PPROF = ROOT / ".deps/go/bin/pprof"  # what `go tool pprof` runs
SPEEDSCOPE = ROOT / ".deps/viewer/node_modules/speedscope/dist/release/index.html"
NODE = ROOT / ".deps/node24/bin/node"
FIREFOX = ROOT / ".deps/firefox-profiler/node_modules/.bin/profiler-cli"
SAMPLE = r"(?m)^([ \d]+): ([ \d]*)$(?:\n +(.*:\[.*)$)?"  # with a line of labels, if it has any


def pprof(*arguments):
    result = run(PPROF, *arguments)
    assert result.stderr == ""
    return result.stdout


class Pprof:
    """What pprof has understood. `samples` are (values, frames from the root, labels)."""

    def __init__(self, path):
        self.text = pprof("-raw", path)
        self.head, samples, locations, self.mappings = re.split(
            r"(?m)^(?:Samples:|Locations|Mappings)\n", self.text
        )
        self.types = samples.split("\n")[0].split()
        lines = defaultdict(list)
        pattern = r"(?m)^(?: *(\d+): 0x\w+ M=\d+ | +)(.*) (/.*|\S*):(\d+):0 s=0\(\)$"
        location = None
        for number, name, file, line in re.findall(pattern, locations):
            location = number or location  # the caller of an inlined function has none
            lines[location].append((name, file, int(line)))
        self.places = {place for places in lines.values() for place in places}
        self.samples = [
            (
                list(map(int, values.split())),
                [place[0] for number in stack.split() for place in lines[number]][::-1],
                dict(re.findall(r"([\w.]+):\[(.*?)\](?: |$)", labels)),
            )
            for values, stack, labels in re.findall(SAMPLE, samples)
        ]

    def stacks(self, column=-1):
        return gather((frames, values[column]) for values, frames, _ in self.samples)


def gather(weighted):
    stacks = Stacks()
    for frames, weight in weighted:
        stacks[tuple(frames)] += weight
    return stacks


def read_json(path):
    return json.loads(path.read_bytes().decode(), parse_constant=lambda word: 1 / 0)


def speedscope_stacks(file):
    names = [frame["name"] for frame in file["shared"]["frames"]]
    return gather(
        ([names[frame] for frame in stack], weight)
        for profile in file["profiles"]
        for stack, weight in zip(profile["samples"], profile["weights"], strict=True)
    )


def firefox_stacks(file):
    shared = file["shared"]
    tables = [table for table in shared.values() if isinstance(table, dict)]
    tables += [thread[name] for thread in file["threads"] for name in ("samples", "markers")]
    for table in tables:
        assert {len(c) for c in table.values() if isinstance(c, list)} == {table["length"]}
    paths = []
    for frame, back in zip(shared["stackTable"]["frame"], shared["stackTable"]["prefixOffset"]):
        name = shared["stringArray"][
            shared["funcTable"]["name"][shared["frameTable"]["func"][frame]]
        ]
        paths.append((paths[-back] if back else ()) + (name,))
    return gather(
        (() if stack is None else paths[stack], weight)
        for thread in file["threads"]
        for stack, weight in zip(thread["samples"]["stack"], thread["samples"]["weight"])
    )


def speedscope_table(browser, path):
    """Opens the file as speedscope's command does. Returns the rows of its table of functions."""
    script = path.with_suffix(".js")
    encoded = base64.b64encode(path.read_bytes()).decode()
    script.write_text(f'speedscope.loadFileFromBase64("{path.name}", "{encoded}")')
    browser.go(f"{SPEEDSCOPE.as_uri()}#localProfilePath={script}&view=sandwich")
    state = browser.wait_for("document.body?.innerText.match(/Symbol Name|went wrong/)?.[0]")
    assert state == "Symbol Name"
    cells = "row => [...row.querySelectorAll('td')].map(cell => cell.textContent)"
    rows = f"[...document.querySelectorAll('tr')].map({cells}).filter(row => row.length)"
    return browser.wait_for(f"{rows}")


@contextmanager
def firefox_profiler(path):
    """Its command line has the web page's code for loading and for call trees. Yields a function
    that runs a query. We start its daemon, because its own `load` waits for only half a second."""
    with tempfile.TemporaryDirectory() as sessions:
        variables = {"PROFILER_CLI_SESSION_DIR": sessions}
        command = [NODE, FIREFOX, "--daemon", path, "--session", "test"]
        daemon = start(*command, env=variables, stdout=subprocess.DEVNULL, stderr=None)

        def query(words):
            command = [NODE, FIREFOX, *words.split(), "--session", "test", "--json"]
            while "loading" in (result := run(*command, env=variables, status=None)).stderr:
                assert time.monotonic() < deadline and "fail" not in result.stderr, result.stderr
            assert result.returncode == 0, result.stderr
            return json.loads(result.stdout)

        try:
            deadline = time.monotonic() + 120
            while not (Path(sessions) / "test.json").exists():
                assert daemon.poll() is None and time.monotonic() < deadline
                time.sleep(0.05)
            yield query
        finally:
            daemon.kill()
            daemon.communicate()
