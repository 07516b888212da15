"""CoreCLR's stubs say what they are, and its JIT's helpers have names without any symbols."""

import re

from tests.support import JITAGENT, Trace, run, start

INDIRECT_CALLS = {"DOTNET_TieredPGO": 0}  # or the JIT would remove them


def check_leaf(stacks, leaf, caller):
    assert stacks.ending_in(leaf).share(lambda s: re.search(caller, s[-2]), least=3) >= 0.9, leaf


def check_stubs(stacks):
    check_leaf(stacks, "[stub] delegate", "Names.CallsDelegate")
    one_shape = stacks.through("Names.OneShape(").ending_in("[stub] virtual dispatch")
    assert one_shape.share(lambda s: s[-1].endswith(" for Shop.Pentagon.Sides()"), least=3) >= 0.9
    assert stacks.through("Names.Dispatch(").ending_in("[stub] virtual dispatch")


def check_glue(stacks):
    check_stubs(stacks)
    check_leaf(stacks, "CORINFO_HELP_NEWSFAST", "Names.Allocates")
    check_leaf(stacks, "[stub] write barrier", "Stores|Allocates")


def test_each_kind_of_glue_is_under_the_method_that_needs_it(coreclr, workloads, record):
    check_glue(record(coreclr.command(workloads, "glue", 1), env=INDIRECT_CALLS).stacks())


def test_a_stub_keeps_its_method_until_the_newer_code_exists(net10, workloads, record):
    settings = {"DOTNET_TieredCompilation": 0}
    trace = record(net10.command(workloads, "glue", 0.6), env=settings)
    notes = trace.path / "glue"
    ahead = re.sub(
        r"(?m)^(stub \d+ \d+ \w+) [1-9a-f]\w* virtual dispatch$",
        r"\g<0>\n\1 1000 virtual dispatch",
        notes.read_text(),
    )
    assert ahead != notes.read_text()
    notes.write_text(ahead)
    (trace.path / "profile").unlink()
    run(JITAGENT, "merge", trace.path)
    check_stubs(Trace(trace.path).stacks())


def test_a_later_window_of_an_attach(net10, workloads, tmp_path):
    with start(*net10.command(workloads, "glue", 60), env=INDIRECT_CALLS) as process:
        try:
            run(JITAGENT, "record", "-o", tmp_path / "t", "--every", 1, "-d", 2, "-p", process.pid)
        finally:
            process.kill()
    check_glue(Trace(tmp_path / "t/window-000002").stacks())


def test_few_stubs_of_a_compile_are_anonymous(roslyn_trace):
    stacks = roslyn_trace.stacks()
    assert stacks.share(lambda stack: stack[-1] == "[stub]") < 0.01
    for name in ("[stub] call counting", "[stub] generic lookup", "[stub] precode for Microsoft."):
        assert stacks.ending_in(name), name
