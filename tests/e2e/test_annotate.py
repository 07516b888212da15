"""`jitagent annotate`."""

import os
import pty
import re
import shutil

import pytest

from tests import support
from tests.support import JITAGENT, NATIVE, WORKLOADS, line_of, run


def annotate(trace, *arguments, **options):
    return run(JITAGENT, "annotate", trace.path, *arguments, **options)


def samples_of(listing):
    return [int(count) for count in re.findall(r"(?m)^ *[\d.]+% +(\d+) ", listing)]


def test_jit_code_from_the_profile_alone(runtime, record, tmp_path):
    (tmp_path / "app").mkdir()
    source = shutil.copy(WORKLOADS, tmp_path / "app")
    trace = record(runtime.command(support.mcs(source, tmp_path / "app/a.exe", "-debug"), "lines"))
    for gone in (tmp_path / "app", trace.path / "logs"):
        shutil.rmtree(gone)
    listing = annotate(trace, "Names.Lines").stdout
    own = trace.stacks().where(lambda stack: stack[-1] == "Shop.Names.Lines(int)").total()
    assert sum(samples_of(listing)) == own > 300
    versions = [int(count) for count in re.findall(r"(?m)^(\d+) samples", listing)]
    assert versions == sorted(versions, reverse=True) and (runtime.is_mono or len(versions) > 1)
    hot = line_of(WORKLOADS, "the hot line")
    assert re.search(rf"Workloads\.cs:{hot}  for \(int i = 0;.*\n(.*\n)*?.*% .* i?mul", listing)
    assert re.search(r"(call|blr?) .*; Shop\.Clock\.Spin\(int\)", listing)
    assert re.search(r",[-|]*> [0-9a-f]+  ", listing) and re.search(
        r"`-+ [0-9a-f]+  (j|b\.?|[ct]b)\w* ", listing
    )
    assert "\x1b" not in listing


def test_ready_to_run_code(roslyn_trace):
    top = roslyn_trace.report("--tiers", "-n", 0).stdout
    name = re.search(r"  (Microsoft\.CodeAnalysis\..*\)) \[ReadyToRun\]", top).group(1)
    listing = annotate(roslyn_trace, name).stdout
    assert f"{name} [ReadyToRun] in " in listing and "IL_0000" in listing
    assert samples_of(listing) and re.search(r"[0-9a-f]+  (ret|jmp|call|bl?r?)\b", listing)


@pytest.fixture(scope="module")
def native(tmp_path_factory):
    return support.record(tmp_path_factory.mktemp("native") / "trace", [NATIVE, "spin", 0.3])


def test_native_code_agrees_with_objdump(native):
    listing = annotate(native, "spin").stdout
    theirs = run("objdump", "--disassemble=spin", "--no-show-raw-insn", NATIVE).stdout
    assert re.findall(r"(?m)^.{24}([0-9a-f]+)  ", listing) == re.findall(r"(?m)^ +(\w+):\t", theirs)
    assert "clock_gettime@plt" in listing and "the hot line" in listing


def test_ambiguous_and_absent_names(small_trace):
    result = annotate(small_trace, "ir", status=1)
    assert (
        result.stdout == "" and re.search(r"% +first\n", result.stderr) and "third" in result.stderr
    )
    assert "no sampled method" in annotate(small_trace, "fourth", status=1).stderr
    assert re.search(r"  (dec|subs) ", annotate(small_trace, "firs").stdout)


@pytest.mark.parametrize("refusal, has_colour", [("", True), ("1", False)])
def test_colour_on_a_terminal(native, refusal, has_colour):
    ours, theirs = pty.openpty()
    settings = {"NO_COLOR": refusal, "TERM": "xterm"}
    with support.start(JITAGENT, "annotate", native.path, "spin", stdout=theirs, env=settings) as p:
        shown = b""
        while b"mul" not in shown:
            shown += os.read(ours, 65536)
        p.kill()
    os.close(ours)
    os.close(theirs)
    assert (b"\x1b[" in shown) == has_colour
