"""CoreCLR's stubs say what they are, and its JIT's helpers have names without any symbols."""

import re


def test_each_kind_of_glue_is_under_the_method_that_needs_it(coreclr, workloads, record):
    settings = {"DOTNET_TieredPGO": 0}  # or the JIT would remove the indirect calls
    stacks = record(coreclr.command(workloads, "glue", 1), env=settings).stacks()
    for leaf, caller in {
        "[stub] delegate": "Names.CallsDelegate(",
        "CORINFO_HELP_NEWSFAST": "Names.Allocates(",
    }.items():
        assert stacks.ending_in(leaf).share(lambda s: caller in s[-2], least=3) >= 0.9, leaf
    one_shape = stacks.through("Names.OneShape(").ending_in("[stub] virtual dispatch")
    assert one_shape.share(lambda s: s[-1].endswith(" for Shop.Pentagon.Sides()"), least=3) >= 0.9
    assert stacks.through("Names.Dispatch(").ending_in("[stub] virtual dispatch")
    barriers = stacks.ending_in("[stub] write barrier")
    assert barriers.share(lambda s: re.search("Stores|Allocates", s[-2]), least=3) >= 0.9


def test_few_stubs_of_a_compile_are_anonymous(roslyn_trace):
    stacks = roslyn_trace.stacks()
    assert stacks.share(lambda stack: stack[-1] == "[stub]") < 0.01
    for name in ("[stub] call counting", "[stub] generic lookup", "[stub] precode for Microsoft."):
        assert stacks.ending_in(name), name
