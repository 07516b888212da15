"""jitagent.h, as the author of a JIT uses it: the example, and a JIT with odd frames."""

from collections import Counter

import pytest

from tests import support
from tests.support import AGENT, BUILD, JITAGENT, ROOT, line_of, run, take_perf_map

TINY_JIT = BUILD / "tests/tiny-jit"
STATING_JIT = BUILD / "tests/stating_jit"
DEMO = ROOT / "examples/tiny-jit/demo.tiny"


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    command = [TINY_JIT, DEMO, 9000]
    return support.record(tmp_path_factory.mktemp("tiny") / "trace", command, "-F", 2999)


def test_without_the_agent_the_calls_do_nothing(tmp_path):
    result = run(TINY_JIT, DEMO, 1000, env={"JITAGENT_DIR": tmp_path})
    assert (result.stdout, result.stderr) == ("ran main 1000 times, without the agent\n", "")
    assert "jitagent" not in run("ldd", TINY_JIT).stdout and not list(tmp_path.iterdir())


def test_the_header_serves_cxx_and_every_function_is_optional(tmp_path):
    names = [
        line.split("(")[0].split()[-1]
        for line in (ROOT / "agent/include/jitagent.h").read_text().splitlines()
        if line.startswith("JITAGENT_API ")
    ]
    assert len(names) >= 12
    checks = "".join(f"#ifndef {name}\n#error {name}\n#endif\n" for name in names)
    body = (
        'int main() { jitagent_stop(); return jitagent_start("x", nullptr) + jitagent_version(); }'
    )
    (tmp_path / "a.cc").write_text(
        f"#define JITAGENT_OPTIONAL\n#include <jitagent.h>\n{checks}{body}"
    )
    flags = ["-Wall", "-Wextra", "-pedantic", "-Werror", "-I", ROOT / "agent/include"]
    run("g++", *flags, "a.cc", cwd=tmp_path)
    run(tmp_path / "a.out")
    run(tmp_path / "a.out", env={"LD_PRELOAD": AGENT}, status=2)


def test_the_example_keeps_its_names_while_its_code_moves(example):
    assert example.result.stdout == "ran main 9000 times, with the agent\n"
    stacks = example.stacks().where(lambda s: s[-1] in ("six", "three", "one", "[unknown]"))
    for name, expected in (("six", 0.6), ("three", 0.3), ("one", 0.1)):
        share = stacks.share(lambda s: s[1] == "_start" and s[-3:] == ("main", "main", name))
        assert share == pytest.approx(expected, abs=0.06)
    assert not stacks.through("[unknown]")


def test_inlined_frames_have_lines_and_a_listing(example):
    outer = f"main (demo.tiny:{line_of(DEMO, 'inline one')})"
    inner = f"one (demo.tiny:{line_of(DEMO, 'spin 10000')})"
    assert example.stacks("--lines").where(lambda s: s[-2:] == (outer, inner)).total() > 10
    assert "demo.tiny:6" in run(JITAGENT, "annotate", example.path, "main").stdout


@pytest.mark.parametrize("form", ["perf-script", "perfview"])
def test_inlined_frames_survive_in_text(example, tmp_path, form):
    example.report("--format", form, "-o", tmp_path / "samples.txt")
    read_back = support.Trace(tmp_path / "samples.txt").stacks()
    inlined = read_back.where(lambda s: s[-1].split()[-1] == "one" and s[-2].endswith("main"))
    assert inlined.total() == example.stacks().where(lambda s: s[-1] == "one").total() > 10


@pytest.mark.parametrize("way", ["rules", "cfi", "nothing"])
def test_stated_rules_unwind_what_the_code_does_not_tell(record, way):
    stacks = record([STATING_JIT, way]).stacks().ending_in("odd_frame")
    whole = stacks.share(lambda s: s[1] == "_start" and s[-2] == "caller_of_jit", least=120)
    # Its first and last instruction need no rule.
    assert whole < 0.05 if way == "nothing" else whole > 0.97


@pytest.mark.parametrize("way", ["late", "early"])
def test_only_code_that_is_marked_late_names_earlier_samples(record, way):
    stacks = record([STATING_JIT, way]).stacks()
    stacks = stacks.where(lambda s: s[-1] in ("afterwards", "[unknown]"))
    named = stacks.share(lambda s: s[-1] == "afterwards")
    assert named > 0.9 if way == "late" else named == 0


def test_an_interpreters_frame_is_named_only_by_bytecode(record):
    trace = record([STATING_JIT, "bytecode"])
    assert "script (a:2)" in trace.stacks("--lines").frames()
    stacks = trace.stacks().through("handler")
    assert {stack[stack.index("handler") - 1] for stack in stacks} == {"script", "interpreter"}
    assert stacks.share(lambda s: "script" in s) == pytest.approx(1 / 3, abs=0.1)
    assert stacks.share(lambda s: s[1] == "_start") > 0.97


def test_moves_from_several_threads_reach_the_perf_map(tmp_path):
    result = run(STATING_JIT, "moves", env={"LD_PRELOAD": AGENT, "JITAGENT_DIR": tmp_path})
    lines = [line.split() for line in take_perf_map(result.stdout.strip()).splitlines()]
    assert Counter(line[2] for line in lines) == dict.fromkeys(
        ["zero", "one", "two", "three"], 5001
    )
    assert len({(line[0][:-3], line[2]) for line in lines}) == 4 and result.stderr == ""
