"""What runtime events cost the program."""

import shutil

from tests import support
from tests.bench.measure import cost_of, in_turns, report
from tests.code_log import logs_in
from tests.support import AGENT, BUILD, ROOT, Runtime, run


def events_program(directory):
    program = directory / "Events.exe"
    return program if program.exists() else support.mcs(ROOT / "tests/programs/Events.cs", program)


def under_agent(directory, command, events, **variables):
    def measure():
        shutil.rmtree(directory / "logs", ignore_errors=True)
        settings = dict(JITAGENT_DIR=directory / "logs", JITAGENT_OUTPUT="none", **variables)
        return cost_of(*command, env=dict(LD_PRELOAD=AGENT, JITAGENT_EVENTS=events, **settings))

    return measure


def percent_over(cost, base):
    return 100 * (cost / base - 1)


def compare_on_coreclr(directory, name):
    command = Runtime(name).command(events_program(directory), "churn", 40)
    costs = in_turns(
        9, off=under_agent(directory, command, "none"), all=under_agent(directory, command, "all")
    )
    detail = f"{costs['all'].cpu:.2f} s of CPU against {costs['off'].cpu:.2f} s without events"
    added = percent_over(costs["all"].cpu, costs["off"].cpu)
    report(f"all events, allocating on {name}", added, "%", detail, at_most=5)


def bench_events_on_net8(directory):
    compare_on_coreclr(directory, "net8")


def bench_events_on_net10(directory):
    compare_on_coreclr(directory, "net10")


def bench_events_on_mono(directory):
    plain = ["mono", events_program(directory), "churn", 6]
    empty = ["mono", "--profile=empty", *plain[1:]]
    costs = in_turns(
        9,
        off=under_agent(directory, plain, "none"),
        empty=under_agent(directory, empty, "none", LD_LIBRARY_PATH=BUILD / "tests"),
        all=under_agent(directory, plain, "all"),
    )
    off, empty, all = (costs[name].cpu for name in ("off", "empty", "all"))
    detail = f"over an empty allocation callback, which adds {percent_over(empty, off):.0f}% itself"
    report("all events, allocating on mono", percent_over(all, empty), "%", detail, at_most=10)


def bench_events_off(directory):
    """A run without the work is taken off, so that the start of the agent cancels out."""
    for name, millions in ("mono", 5), ("net10", 15):
        short, long = (
            Runtime(name).command(events_program(directory), "churn", count)
            for count in (0, millions)
        )
        costs = in_turns(
            11,
            bare_start=lambda: cost_of(*short),
            bare=lambda: cost_of(*long),
            start=under_agent(directory, short, "none"),
            agent=under_agent(directory, long, "none"),
        )
        bare = costs["bare"].cpu - costs["bare_start"].cpu
        added = percent_over(costs["agent"].cpu - costs["start"].cpu, bare)
        detail = f"of {bare:.2f} s of CPU without the agent, start-up aside"
        report(f"events off, allocating on {name}", added, "%", detail, at_most=2)


def bench_exception_flood(directory):
    for name, count in ("mono", 1_000_000), ("net10", 400_000):
        few, many = (
            Runtime(name).command(events_program(directory), "flood", number)
            for number in (count // 10, count)
        )
        small = under_agent(directory, few, "exceptions")()
        large = under_agent(directory, many, "exceptions")()
        (log,) = logs_in(directory / "logs")
        listed = run(support.JITAGENT, "events", log.path.parent, "--json", "-e", "exceptions")
        kept = listed.stdout.count("OrderRejected")
        base = [under_agent(directory, command, "none")() for command in (few, many)]
        growth = large.megabytes - small.megabytes - (base[1].megabytes - base[0].megabytes)
        detail = (
            f"from {count // 10} to {count} exceptions, of which {kept} were logged; "
            f"{large.wall:.2f} s against {base[1].wall:.2f} s without events"
        )
        report(f"memory in a flood of exceptions on {name}", growth, " MB", detail, at_most=4)
