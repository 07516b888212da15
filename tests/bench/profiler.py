"""What recording, unwinding, merging and reporting cost, beside perf."""

import json
import os
import re
import time
from pathlib import Path

from tests import support, synthetic
from tests.bench.measure import cost_of, in_turns, report
from tests.support import BUILD, JITAGENT, MERGE, NATIVE, run, start

PERF_RECORD = ["perf", "record", "-g", "-F", 999, "-e", "cpu-clock"]


def bench_record(directory):
    workloads = support.mcs(support.WORKLOADS, directory / "shop.exe", "-debug")
    for name in ("csc", "mcs"):
        (directory / name).mkdir()
    programs = {
        "csc.dll": support.roslyn_compile(directory / "csc", 300),
        "mcs.exe": support.mcs_compile(directory / "mcs", 2400),
        "a steady loop on .NET 10": support.Runtime("net10").command(workloads, "osr", 4),
    }
    # perf keeps copies of what it sampled under HOME.
    options = {"cwd": directory, "env": {"HOME": directory}}
    for name, command in programs.items():
        costs = in_turns(
            9,
            perf=lambda: cost_of(*PERF_RECORD, "--", *command, **options),
            ours=lambda: cost_of(JITAGENT, "record", "--", *command, **options),
        )
        ours, perf = costs["ours"].cpu, costs["perf"].cpu
        detail = f"{ours:.2f} s against {perf:.2f} s"
        report(f"CPU of record on {name} / perf record -g", ours / perf, "x", detail, at_most=1.05)
        ours, perf = (
            (directory / path / "perf.data").stat().st_size for path in ("jitagent.trace", "")
        )
        detail = f"{ours // 1024} KB against {perf // 1024} KB"
        report(f"stored samples of {name} / perf record -g", ours / perf, "x", detail, at_most=0.5)


def bench_unwinding(directory):
    runs = [json.loads(run(BUILD / "tests/against_libunwind").stdout) for _ in range(7)]
    middle = sorted(runs, key=lambda each: each["ours_ns"] / each["libunwind_ns"])[3]
    ours, theirs = (middle[key] / middle["samples"] / 1000 for key in ("ours_ns", "libunwind_ns"))
    frames = middle["frames"] // middle["samples"]
    detail = f"{ours:.1f} us against {theirs:.1f} us for {frames} frames, both from a cold start"
    report("unwinding / libunwind with its cache", ours / theirs, "x", detail, at_most=0.2)


def bench_time_to_report(directory):
    command = support.roslyn_compile(directory)
    stamped = ["sh", "-c", '"$@" && touch ended', "sh", *command]
    cost_of(JITAGENT, "record", "--", *stamped, cwd=directory)
    cost_of(JITAGENT, "report", "jitagent.trace", "--format", "folded", cwd=directory)
    ours = time.time() - (directory / "ended").stat().st_mtime

    # The only settings with which perf names all of it, ReadyToRun code included.
    settings = {
        "HOME": directory,
        "DOTNET_PerfMapEnabled": 2,
        "DOTNET_PerfMapJitDumpPath": directory,
        "DOTNET_PerfMapStubGranularity": 2,
        "DOTNET_ReadyToRun": 0,
    }
    options = {"cwd": directory, "env": settings}
    cost_of(*PERF_RECORD, "-k", "mono", "--", *command, **options)
    perf = cost_of("perf", "inject", "--jit", "-i", "perf.data", "-o", "jit.data", **options).wall
    perf += cost_of("perf", "script", "-i", "jit.data", **options).wall
    detail = f"{ours:.2f} s against {perf:.1f} s and {len(list(directory.glob('jitted-*')))} files"
    what = "perf inject and script / end of csc.dll to folded report"
    report(what, perf / ours, "x", detail, at_least=20)


def merge_and_report(directory, samples, methods, stacks):
    """Returns our time and peak memory, and the time of perf script."""
    pid = 5000000 + os.getpid()  # above any real one
    loads = synthetic.numbered_methods(methods)
    synthetic.write_code_log(directory / "logs", pid, loads)
    synthetic.write_perf_data(
        directory / "perf.data", pid, synthetic.random_samples(samples, methods, stacks)
    )
    perf_map = Path(f"/tmp/perf-{pid}.map")
    perf_map.write_text("".join(f"{address:x} 40 {name}\n" for _, address, _, name in loads))
    perf = in_turns(3, perf=lambda: cost_of("perf", "script", cwd=directory))["perf"]
    perf_map.unlink()
    costs = in_turns(
        3,
        merge=lambda: cost_of(MERGE, "-q", "perf.data", "logs", "-o", "out", cwd=directory),
        report=lambda: cost_of(JITAGENT, "report", "out", "--format", "folded", cwd=directory),
    ).values()
    assert "100.0% of samples, 100.0% of" in run(JITAGENT, "report", directory / "out").stdout
    return sum(cost.wall for cost in costs), max(cost.megabytes for cost in costs), perf.wall


def bench_million_samples(directory):
    for shape, stacks in (("100,000 stacks", 100000), ("nearly all different", 0)):
        tenth, _, _ = merge_and_report(directory, 100000, 10000, stacks // 10)
        ours, megabytes, perf = merge_and_report(directory, 1000000, 100000, stacks)
        what = f"perf script / merge and report, a million samples, {shape}"
        report(what, perf / ours, "x", f"{ours:.2f} s against {perf:.1f} s", at_least=5)
        report("memory for that", megabytes, " MB", "peak resident", at_most=500)
        detail = f"{ours:.2f} s against {tenth:.2f} s; 10 is linear, and caches blur it"
        report("time for that / a tenth of it", ours / tenth, "x", detail, at_most=13)


def bench_recorder_memory(directory):
    command = [JITAGENT, "record", "-F", 9999, "--", NATIVE, "family", 22]
    with start(*command, cwd=directory) as recorder:
        sizes = []
        for pause in (4, 16):
            time.sleep(pause)
            status = Path(f"/proc/{recorder.pid}/status").read_text()
            sizes.append(int(re.search(r"VmRSS:\s+(\d+)", status).group(1)) / 1024)
        recorder.communicate()
    detail = f"{sizes[0]:.1f} MB after 4 s and {sizes[1]:.1f} MB after 20 s, at 9999 Hz"
    report("recorder memory, late / early", sizes[1] / sizes[0], "x", detail, at_most=1.1)
