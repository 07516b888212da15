"""Fixed work in the standard library. With the argument `one` or `all`, it repeats that many of
its chores along the way, so that it uses a tenth more CPU time."""

import ast
import difflib
import inspect
import json
import sys
import textwrap
import time

SOURCE = inspect.getsource(textwrap.dedent) + inspect.getsource(textwrap.shorten)
LINES = SOURCE.splitlines()


def rewrite():
    ast.unparse(ast.parse(SOURCE))


def compare():
    list(difflib.unified_diff(LINES, LINES[::-1]))


def wrap():
    textwrap.fill(SOURCE, 30)


def serialise():
    json.loads(json.dumps([{"number": i, "text": line} for i, line in enumerate(LINES)], indent=1))


def all_chores():
    for chore in rewrite, compare, wrap, serialise:
        chore()


more = {"one": wrap, "all": all_chores}.get(sys.argv[1])
added = 0
for _ in range(350):
    all_chores()
    while 11 * added < (began := time.process_time()) and more:
        more()
        added += time.process_time() - began
