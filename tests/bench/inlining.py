"""What inlined .NET frames add to a recording, and how long its merge takes."""

from tests import support
from tests.bench.measure import cost_of, in_turns, report
from tests.support import JITAGENT, MERGE


def bench_inlined_frames(directory):
    command = support.roslyn_compile(directory, 150)

    def record(name, offsets):
        settings = {"DOTNET_RichDebugInfo": offsets}
        return cost_of(JITAGENT, "record", "-o", directory / name, "--", *command, env=settings)

    costs = in_turns(5, bare=lambda: record("bare", 0), inlined=lambda: record("inlined", 1))
    inlined, bare = costs["inlined"].cpu, costs["bare"].cpu
    detail = f"{inlined:.2f} s against {bare:.2f} s"
    report(
        "CPU of recording Roslyn, with / without inlined frames",
        inlined / bare,
        "x",
        detail,
        at_most=1.02,
    )


def bench_roslyn_merge(directory):
    trace = support.record(directory / "trace", support.roslyn_compile(directory))

    def merge():
        (trace.path / "profile").unlink()
        return cost_of(MERGE, "-q", trace.path)

    cost = in_turns(5, merge=merge)["merge"]
    detail = f"{trace.figure(r'Samples: +([0-9]+)'):.0f} samples, {cost.cpu:.2f} s of CPU"
    report("merge of a Roslyn compile", cost.wall, " s", detail, at_most=1)
