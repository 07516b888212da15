"""The ways of loading the agent into real runtimes, and what it logs there."""

import re
import shutil
from pathlib import Path

import pytest

from tests import support
from tests.code_log import MODULE_LOAD, MODULE_UNLOAD, logs_in
from tests.support import AGENT, BUILD, CORECLR_PLUGIN, run, start, take_perf_map

MAIN = "Shop.Program.Main(string[])"


def preloaded(directory, **more):
    return {"LD_PRELOAD": AGENT, "JITAGENT_DIR": directory, "JITAGENT_OUTPUT": "none", **more}


def only_log(directory):
    (log,) = logs_in(directory)
    return log


def test_preload_alone_writes_the_map_while_the_program_runs(runtime, workloads, tmp_path):
    settings = {"LD_PRELOAD": "libjitagent.so", "LD_LIBRARY_PATH": BUILD / "lib"}
    with start(*runtime.command(workloads, "wait"), env=settings | {"JITAGENT_DIR": tmp_path}) as p:
        assert p.stdout.readline() == "ready\n"
        perf_map = take_perf_map(p.pid)
        assert p.communicate("\n") == ("", "")
    assert all(re.fullmatch(r"[0-9a-f]+ [0-9a-f]+ .+", line) for line in perf_map.splitlines())
    assert f" {MAIN}\n" in perf_map and " Early(int)\n" in perf_map


def test_preload_reaches_child_processes(runtime, workloads, tmp_path):
    command = runtime.command(workloads, "split", 0)
    run("bash", "-c", '"$@"; "$@"; true', "bash", *command, env=preloaded(tmp_path))
    assert [MAIN in log.names for log in logs_in(tmp_path)] == [True, True]


@pytest.mark.parametrize("build", ["workloads", "roslyn_workloads", "embedded_workloads"])
def test_output_and_status_are_unchanged(runtime, build, request, tmp_path):
    """The program prints a stack trace, which Mono's debug support would change."""
    command = runtime.command(request.getfixturevalue(build), "trace")
    bare = run(*command, status=3)
    profiled = run(*command, status=3, env=preloaded(tmp_path))
    assert (profiled.stdout, profiled.stderr) == (bare.stdout, bare.stderr)
    assert MAIN in only_log(tmp_path).names


@pytest.mark.parametrize("preload", [False, True])
@pytest.mark.parametrize("debug", [[], ["--debug"]])
def test_mono_profile_option(mono, workloads, tmp_path, preload, debug):
    settings = {"LD_PRELOAD": AGENT} if preload else {"LD_LIBRARY_PATH": BUILD / "lib"}
    option = f"--profile=jitagent:dir={tmp_path},output=none"
    result = run("mono", *debug, option, workloads, "trace", env=settings, status=3)
    log = only_log(tmp_path)
    assert log.names.count(MAIN) == 1 and take_perf_map(log.header.pid) is None
    assert ("Workloads.cs:" in result.stdout) == bool(debug) and result.stderr == ""


def test_mono_misspelt_option_is_one_line(mono, workloads, tmp_path):
    settings = {"LD_LIBRARY_PATH": BUILD / "lib", "JITAGENT_DIR": tmp_path}
    result = run("mono", "--profile=jitagent:ouput=none", workloads, "split", 0, env=settings)
    (line,) = result.stderr.splitlines()
    assert "'ouput=none'" in line and MAIN in take_perf_map(only_log(tmp_path).header.pid)


def test_mono_logs_every_kind_of_code(mono, workloads, tmp_path):
    run(*mono.command(workloads, "sort", 0.01), env=preloaded(tmp_path))
    log = only_log(tmp_path)
    tiers = {load.name: load.tier for load in log.loads}
    assert tiers[MAIN] == "JIT" and tiers["[trampoline: generic jit]"] == "trampoline"
    assert any(name.startswith("(wrapper managed-to-native) Shop.Stacks.qsort(") for name in tiers)
    assert any(
        name.startswith("(wrapper native-to-managed) Shop.Stacks.Compare(") for name in tiers
    )
    has_aot_images = any(Path("/usr/lib/mono").glob("**/mscorlib.dll.so"))
    assert ("AOT" in tiers.values()) == has_aot_images


def test_runtimes_own_map_is_left_alone(runtime, workloads, tmp_path):
    settings = preloaded(
        tmp_path, JITAGENT_OUTPUT="perfmap", MONO_ENV_OPTIONS="--jitmap", DOTNET_PerfMapEnabled=3
    )
    assert run(*runtime.command(workloads, "split", 0), env=settings).stderr == ""
    log = only_log(tmp_path)
    perf_map = take_perf_map(log.header.pid)
    Path(f"/tmp/perfinfo-{log.header.pid}.map").unlink(missing_ok=True)
    assert re.search(r"Shop\.Program::?Main", perf_map) and MAIN not in perf_map
    assert MAIN in log.names


def main_slot(path):
    class_id = "{6A17A6E7-52C4-4B0D-9E3B-7F1D0C5A8E21}"
    return dict(CORECLR_ENABLE_PROFILING=1, CORECLR_PROFILER=class_id, CORECLR_PROFILER_PATH=path)


@pytest.mark.parametrize("preload", ["", AGENT])
def test_coreclr_profiler_variables(coreclr, workloads, tmp_path, preload):
    settings = preloaded(tmp_path, LD_PRELOAD=preload, **main_slot(CORECLR_PLUGIN))
    assert run(*coreclr.command(workloads, "split", 0), env=settings).stderr == ""
    assert only_log(tmp_path).names.count(MAIN) == 1


def test_coreclr_beside_another_profiler(coreclr, workloads, tmp_path):
    settings = preloaded(tmp_path, **main_slot(BUILD / "tests/other_profiler.so"))
    result = run(*coreclr.command(workloads, "split", 0), env=settings)
    assert re.search(r"the other profiler saw [1-9]", result.stdout)
    assert MAIN in only_log(tmp_path).names


def test_coreclr_logs_tiers_and_il_stubs(coreclr, workloads, tmp_path):
    run(*coreclr.command(workloads, "sort", 1.5), env=preloaded(tmp_path))
    log = only_log(tmp_path)
    tiers = {load.tier for load in log.loads if load.name.startswith("Shop.")}
    assert {"Tier0", "Tier1", "Tier1-OSR"} <= tiers
    assert any(load.tier == "IL stub" and "IL_STUB_" in load.name for load in log.loads)
    modules = {module.module: module.name for module in log.of_type(MODULE_LOAD)}
    assert {modules[load.module] for load in log.loads if load.name == MAIN} == {"shop"}


def test_coreclr_unloads_a_collectible_context(coreclr, workloads, record):
    trace = record(coreclr.command(workloads, "context"))
    log = only_log(trace.path / "logs")
    (unload,) = log.of_type(MODULE_UNLOAD)
    assert "Shop.Names.Lines(int)" in [x.name for x in log.loads if x.module == unload.module]
    assert trace.stacks("--thread", "plugin").ending_in("Shop.Names.Lines(int)").total() > 20


def test_build_in_a_path_with_blanks(runtime, workloads, tmp_path):
    for part in ("bin", "lib"):
        shutil.copytree(BUILD / part, tmp_path / "my tools" / part, symlinks=True)
    trace = support.Trace(tmp_path / "my trace")
    command = runtime.command(workloads, "split", 0.2)
    run(tmp_path / "my tools/bin/jitagent", "record", "-o", trace.path, "--", *command)
    assert "Shop.Split.Six(int)" in trace.stacks().frames()
