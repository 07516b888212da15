"""What runtime events cost the program."""

import os
import shutil
import statistics
import subprocess

from tests import jits, support
from tests.bench.measure import cost_of, report
from tests.support import AGENT, BUILD, ROOT, Runtime, run


def events_program(directory):
    program = directory / "Events.exe"
    return program if program.exists() else support.mcs(ROOT / "tests/programs/Events.cs", program)


def with_agent(directory, events):
    logs = directory / "logs"
    return dict(LD_PRELOAD=AGENT, JITAGENT_EVENTS=events, JITAGENT_DIR=logs, JITAGENT_OUTPUT="none")


def under_agent(directory, command, events):
    shutil.rmtree(directory / "logs", ignore_errors=True)
    return cost_of(*command, env=with_agent(directory, events))


def side_by_side(rounds, *contenders):
    """The CPU time of each command and its variables, for each round. They run at once on one CPU,
    which they get in turns of a few milliseconds, so whatever slows the machine slows all alike."""
    cpus = os.sched_getaffinity(0)
    for _ in range(rounds):
        processes = [
            subprocess.Popen(
                list(map(str, command)),
                env=support.environment(DOTNET_PROCESSOR_COUNT=len(cpus), **variables),
                preexec_fn=lambda: os.sched_setaffinity(0, {max(cpus)}),
            )
            for command, variables in contenders
        ]
        times = []
        for process in processes:
            _, status, usage = os.wait4(process.pid, 0)
            process.returncode = os.waitstatus_to_exitcode(status)
            assert process.returncode == 0, process.args
            times.append(usage.ru_utime + usage.ru_stime)
        yield times


def report_added(what, pairs, detail, at_most):
    """Each pair is a cost and its base."""
    added = [100 * (cost / base - 1) for cost, base in pairs]
    base = statistics.median(base for _, base in pairs)
    detail = f"{min(added):.1f} to {max(added):.1f}% in {len(added)} runs, of {base:.2f} s {detail}"
    report(what, statistics.median(added), "%", detail, at_most=at_most)


def compare_on_coreclr(directory, name):
    command = Runtime(name).command(events_program(directory), "churn", 40)
    quiet = with_agent(directory, "none")
    unheard = quiet | {"JITAGENT_PROVIDERS": "Microsoft-Windows-DotNETRuntime:1:5"}
    settings = with_agent(directory, "all"), quiet, unheard
    runs = list(side_by_side(7, *((command, variables) for variables in settings)))
    floor = statistics.median(100 * (raised / off - 1) for _, off, raised in runs)
    detail = f"of CPU without events; the runtime's allocation ticks alone add {floor:.1f}%"
    report_added(f"all events, allocating on {name}", [x[:2] for x in runs], detail, 5)


def bench_events_on_net8(directory):
    compare_on_coreclr(directory, "net8")


def bench_events_on_net10(directory):
    compare_on_coreclr(directory, "net10")


def bench_events_on_mono(directory):
    plain = ["mono", events_program(directory), "churn", 6]
    empty = ["mono", "--profile=empty", *plain[1:]]
    quiet = with_agent(directory, "none")
    runs = list(
        side_by_side(
            7,
            (plain, with_agent(directory, "all")),
            (empty, quiet | {"LD_LIBRARY_PATH": BUILD / "tests"}),
            (plain, quiet),
        )
    )
    hook = statistics.median(100 * (hooked / off - 1) for _, hooked, off in runs)
    detail = f"of CPU with an empty allocation callback, which adds {hook:.0f}% itself"
    report_added("all events, allocating on mono", [x[:2] for x in runs], detail, 10)


def bench_heap(directory):
    """100 MB stay among 4 GB."""
    program = support.mcs(ROOT / "tests/programs/Leaks.cs", directory / "Leaks.exe")
    commands = {name: Runtime(name).command(program) for name in ("net8", "net10", "mono")}
    classes = jits.compile_java(directory, ROOT / "tests/programs/Leaks.java")
    commands["java17"] = [jits.find_java(17), "-Xms600m", "-Xmx600m", "-cp", classes, "Leaks"]
    for name, command in commands.items():
        command = [*command, "leak:100:40"]
        runs = side_by_side(9, *((command, with_agent(directory, x)) for x in ("heap", "alloc")))
        report_added(f"heap on {name}", list(runs), "of CPU with alloc", 2)


def bench_events_off(directory):
    """A run without the work is taken off, so that the start of the agent cancels out."""
    for name, millions in ("mono", 5), ("net10", 15):
        short, long = (
            Runtime(name).command(events_program(directory), "churn", count)
            for count in (0, millions)
        )
        quiet = with_agent(directory, "none")
        runs = side_by_side(9, (long, quiet), (short, quiet), (long, {}), (short, {}))
        pairs = [(agent - start, bare - bare_start) for agent, start, bare, bare_start in runs]
        detail = "of CPU without the agent, start-up aside"
        report_added(f"events off, allocating on {name}", pairs, detail, 2)


def bench_exception_flood(directory):
    for name, count in ("mono", 1_000_000), ("net10", 400_000):
        few, many = (
            Runtime(name).command(events_program(directory), "flood", number)
            for number in (count // 10, count)
        )
        small = under_agent(directory, few, "exceptions")
        large = under_agent(directory, many, "exceptions")
        listed = run(support.JITAGENT, "events", directory / "logs", "--json", "-e", "exceptions")
        kept = listed.stdout.count("OrderRejected")
        base = [under_agent(directory, command, "none") for command in (few, many)]
        growth = large.megabytes - small.megabytes - (base[1].megabytes - base[0].megabytes)
        detail = (
            f"from {count // 10} to {count} exceptions, of which {kept} were logged; "
            f"{large.wall:.2f} s against {base[1].wall:.2f} s without events"
        )
        report(f"memory in a flood of exceptions on {name}", growth, " MB", detail, at_most=4)
