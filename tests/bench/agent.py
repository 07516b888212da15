"""What the agent costs the program."""

import re
from functools import partial
from pathlib import Path

from tests import support
from tests.bench.measure import cost_of, in_turns, report
from tests.support import AGENT, AGENT_HOST, BUILD, Runtime, run


def bench_preload(directory):
    costs = in_turns(
        1500,
        bare=lambda: cost_of("/bin/true"),
        agent=lambda: cost_of("/bin/true", env={"LD_PRELOAD": AGENT}),
    )
    added = 1000 * (costs["agent"].wall - costs["bare"].wall)
    report("preload on /bin/true", added, " ms", "added wall time", at_most=0.3)


def many_methods(directory):
    """A program that calls 20,000 small methods once each."""
    source = []
    for group in range(200):
        source.append(f"class G{group} {{")
        for i in range(100):
            source.append(
                "[System.Runtime.CompilerServices.MethodImpl((short)8)]"
                f"static int M{i}(int x) {{ return x > {i} ? x * {group} - {i} : x + 1; }}"
            )
        calls = " ".join(f"x = M{i}(x);" for i in range(100))
        source.append(f"public static int All(int x) {{ {calls} return x; }} }}")
    calls = " ".join(f"x = G{group}.All(x);" for group in range(200))
    source.append(f"class P {{ static void Main() {{ int x = 1; {calls} }} }}")
    (directory / "many.cs").write_text("\n".join(source))
    return support.mcs(directory / "many.cs", directory / "many.exe")


def compare_compiling(directory, runtime, peer_settings, **others):
    """`others` are the settings of further contenders, which only the detail tells of."""
    program = directory / "many.exe"
    command = runtime.command(program if program.exists() else many_methods(directory))

    def run_with(settings):
        cost = cost_of(*command, env=settings)
        left = (
            f"/tmp/{name}" % cost.pid for name in ("perf-%d.map", "perfinfo-%d.map", "jit-%d.dump")
        )
        for path in [*directory.glob("jit-*"), *map(Path, left)]:
            path.unlink(missing_ok=True)
        return cost

    agent_settings = {"LD_PRELOAD": AGENT, "JITAGENT_DIR": directory}
    contenders = {"bare": {}, "peer": peer_settings, "agent": agent_settings} | others
    costs = in_turns(15, **{name: partial(run_with, each) for name, each in contenders.items()})
    bare, peer, agent = (costs[name].wall for name in ("bare", "peer", "agent"))
    detail = f"agent {agent / bare:.2f}x and peer {peer / bare:.2f}x of {bare:.2f} s"
    for name in others:
        detail += f"; {name.replace('_', ' ')} {costs[name].wall / peer:.2f}x of the peer"
    return agent / peer, detail


def bench_compiling(directory):
    for name in ("net8", "net10"):
        ratio, detail = compare_compiling(directory, Runtime(name), {"DOTNET_PerfMapEnabled": 1})
        report(
            f"20,000 methods on {name} / its perf map and jitdump", ratio, "x", detail, at_most=1
        )


def bench_compiling_on_mono(directory):
    def writing(options):
        profiler = f"--profile=write:{directory}/jit-names"
        return {"LD_LIBRARY_PATH": BUILD / "tests", "MONO_ENV_OPTIONS": profiler + options}

    ratio, detail = compare_compiling(
        directory,
        Runtime("mono"),
        {"MONO_ENV_OPTIONS": "--jitmap"},
        no_perf_map={"LD_PRELOAD": AGENT, "JITAGENT_DIR": directory, "JITAGENT_OUTPUT": "none"},
        one_write=writing(""),
        one_write_and_IL_maps=writing(" --debug"),
    )
    report("20,000 methods on Mono / mono --jitmap", ratio, "x", detail, at_most=1.05)


def bench_agent_memory(directory):
    def megabytes(methods):
        status = run(AGENT_HOST, "memory", methods, env={"JITAGENT_DIR": directory}).stdout
        support.take_perf_map(status.split()[0])
        return int(re.search(r"VmHWM:\s+(\d+)", status).group(1)) / 1024

    peak, idle = megabytes(1000000), megabytes(0)
    detail = "peak resident memory over the idle host"
    report("agent memory for a million methods", peak - idle, " MB", detail, at_most=16)
