"""The shares of samples whose leaf is named and whose stack is whole, beside perf and dotnet-trace.

The leaf is the innermost frame outside the kernel. A stack is whole if it reaches the start of its
thread in the C library. dotnet-trace sees only managed frames, also of threads that wait, so its
leaf is the innermost of those, and its stack is whole if it is below the runtime's limit."""

import json
import re

from tests import jits, support
from tests.bench.measure import report
from tests.bench.servers import DOTNET_TRACE, Service
from tests.support import Stacks, Trace, dotnet, is_unnamed, run, take_perf_map

ROOTS = re.compile(r"_start|_dl_start\w*|__libc_start_\w+|start_thread|\w*clone3?")
ANONYMOUS = ("[stub]", "[truncated]", "[interpreted Java]", "Interpreter")
MOST_EVENTPIPE_FRAMES = 100

# perf follows frame pointers, and reads names from a map that the runtime has to write.
DOTNET_FOR_PERF = [
    "env",
    "DOTNET_PerfMapEnabled=3",
    "DOTNET_PerfMapStubGranularity=2",
    "DOTNET_ReadyToRun=0",
    "DOTNET_EnableWriteXorExecute=0",
]
MONO_FOR_PERF = ["env", "MONO_DEBUG=disable_omit_fp", "mono", "--jitmap", "-O=-aot"]
JAVAC_FOR_PERF = [
    f"-J-XX:+{flag}"
    for flag in ("PreserveFramePointer", "UnlockDiagnosticVMOptions", "DumpPerfMapAtExit")
]
NODE_FOR_PERF = ["--perf-basic-prof", "--interpreted-frames-native-stack"]


def shares(stacks):
    """Of stacks with only their user frames."""
    stacks = stacks.where(bool)
    named = stacks.share(lambda s: not is_unnamed(s[-1]) and s[-1] not in ANONYMOUS)
    return 100 * named, 100 * stacks.share(lambda s: any(map(ROOTS.fullmatch, s)))


def our_shares(trace):
    stacks = Stacks()
    for (_, *frames), weight in trace.stacks().items():
        stacks[tuple(f for f in frames if not f.endswith("_[k]") and f != "[unsampled]")] += weight
    return shares(stacks)


def perf_shares(samples):
    stacks, pids = Stacks(), set()
    script = run("perf", "script", "-f", "--no-inline", "-Fpid,ip,sym", "-i", samples).stdout
    for sample in script.strip().split("\n\n"):
        pid, *lines = sample.strip().split("\n")
        pids.add(pid.strip())
        frames = [line.split(maxsplit=1) for line in reversed(lines)]
        stacks[tuple(name for address, name in frames if int(address, 16) >> 56 != 0xFF)] += 1
    for pid in pids:
        take_perf_map(pid)
    return shares(stacks)


def dotnet_trace(directory, *arguments):
    run(DOTNET_TRACE, *arguments, env={"DOTNET_ROOT": dotnet(10).parent, "HOME": directory})


def dotnet_trace_shares(path):
    converted = path.with_name("peer.speedscope.json")
    dotnet_trace(path.parent, "convert", path, "--format", "speedscope", "-o", path.parent / "peer")
    document = json.loads(converted.read_text())
    names = [frame["name"] for frame in document["shared"]["frames"]]
    stacks = Stacks()
    for profile in document["profiles"]:
        stack, since = [], 0
        for event in profile["events"]:
            stacks[tuple(frame for frame in stack if "!" in frame)] += event["at"] - since
            since = event["at"]
            stack = [*stack, names[event["frame"]]] if event["type"] == "O" else stack[:-1]
    stacks = stacks.where(bool)
    named = stacks.share(lambda s: not s[-1].endswith("!?"))
    return 100 * named, 100 * stacks.share(lambda s: len(s) < MOST_EVENTPIPE_FRAMES)


def report_shares(what, ours, perf, managed=None):
    for index, kind in enumerate(("named leaves", "whole stacks")):
        detail = f"perf has {perf[index]:.1f}%"
        detail += f"; dotnet-trace {managed[index]:.1f}%, by managed frames" if managed else ""
        report(f"{kind} of {what}", ours[index], "%", detail, at_least=perf[index])


def compare(directory, what, command, for_perf, managed=None):
    ours = our_shares(support.record(directory / "trace", command, cwd=directory))
    options = ["-g", "-F", 999, "-e", "cpu-clock", "-N", "-o", directory / "perf.data"]
    run("perf", "record", *options, "--", *for_perf, cwd=directory)
    report_shares(what, ours, perf_shares(directory / "perf.data"), managed)


def bench_names_roslyn(directory):
    command = support.roslyn_compile(directory, 300)
    dotnet_trace(directory, "collect", "-o", directory / "peer.nettrace", "--", *command)
    managed = dotnet_trace_shares(directory / "peer.nettrace")
    compare(directory, "Roslyn", command, DOTNET_FOR_PERF + command, managed)


def bench_names_mcs(directory):
    command = support.mcs_compile(directory)
    compare(directory, "mcs", command, MONO_FOR_PERF + command[1:])


def bench_names_kestrel(directory):
    service = Service("kestrel", directory)
    for prefix, names in ([], ["record", "dotnet-trace"]), (DOTNET_FOR_PERF, ["perf-p"]):
        with service.running(*prefix):
            for name in names:
                with service.watched_by(name):
                    service.load(2)
    ours, perf = our_shares(Trace(directory / "record.out")), perf_shares(directory / "perf-p.out")
    report_shares("Kestrel", ours, perf, dotnet_trace_shares(directory / "dotnet-trace.out"))


def bench_names_javac(directory):
    command = jits.javac_compile(jits.find_java(17), directory, 60)
    compare(directory, "javac", command, command + JAVAC_FOR_PERF)


def bench_names_tsc(directory):
    node, *arguments = jits.tsc_compile(jits.find_node("node"), directory, 100)
    compare(directory, "tsc", [node, *arguments], [node, *NODE_FOR_PERF, *arguments])
