#!/usr/bin/env python3
"""Checks that includes run one way: check_includes.py [ROOT]

A module is x.c with x.h. Modules form no circle, and neither do folders that lie side by side.
Code that runs in the profiled process includes nothing from tools/, no stage includes tools/cli,
and record, merge and report meet only through files. The public headers lie below everything.
"""

import graphlib
import os
import re
import sys
from collections import defaultdict
from pathlib import Path
from typing import Iterator

IN_HOST = ("agent", "*-plugin", "other-plugins", "common")
STAGES = {("tools", "record"), ("tools", "merge"), ("tools", "report")}
PUBLIC = Path("agent/include")
INCLUDE = re.compile(r'^\s*#\s*include\s*["<]([^">]+)[">]', re.MULTILINE)

Include = tuple[Path, Path]


def read_includes(root: Path) -> Iterator[Include]:
    for folder in (*IN_HOST, "tools"):
        for source in sorted(root.glob(f"{folder}/**/*.[ch]")):
            for name in INCLUDE.findall(source.read_text(errors="replace")):
                found = [path for path in (source.parent / name, root / name) if path.is_file()]
                if found:
                    yield source.relative_to(root), Path(os.path.relpath(found[0], root))


def broken_rule(source: Path, header: Path) -> str:
    ends = {source.parts[:2], header.parts[:2]}
    if source.parts[0] != "tools" and header.parts[0] == "tools":
        return "code in the profiled process may not include tools/"
    if len(ends) == 2 and header.parts[:2] == ("tools", "cli"):
        return "a stage may not include the command line"
    if len(ends) == 2 and ends <= STAGES:
        return "record, merge and report may not include each other"
    return ""


def sibling_folders(source: Path, header: Path) -> tuple[Path, Path]:
    """Where the paths part. The two are equal if one file's folder holds the other file."""
    if header.is_relative_to(PUBLIC):
        return source, source
    for depth, (ours, theirs) in enumerate(zip(source.parent.parts, header.parent.parts), 1):
        if ours != theirs:
            return Path(*source.parts[:depth]), Path(*header.parts[:depth])
    return source, source


def circles(includes: list[Include]) -> Iterator[str]:
    graph: dict[str, dict[str, str]] = defaultdict(dict)
    for source, header in includes:
        modules = source.with_suffix(""), header.with_suffix("")
        for mark, (ours, theirs) in (("", modules), ("/", sibling_folders(source, header))):
            if ours != theirs:
                graph[f"{ours}{mark}"][f"{theirs}{mark}"] = f"{source} includes {header}"
    while True:
        try:
            graphlib.TopologicalSorter(graph).prepare()
            return
        except graphlib.CycleError as error:
            nodes = error.args[1][::-1]
            steps = [graph[ours][theirs] for ours, theirs in zip(nodes, nodes[1:])]
            yield "\n    ".join([f"a circle: {' -> '.join(nodes)}", *steps])
            del graph[nodes[0]][nodes[1]]


def main() -> int:
    includes = list(read_includes(Path(sys.argv[1] if len(sys.argv) > 1 else ".")))
    faults = [
        f"{source} includes {header}: {rule}"
        for source, header in includes
        if (rule := broken_rule(source, header))
    ]
    faults += circles(includes) if includes else ["no includes were found"]
    for fault in faults:
        print(fault, file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
