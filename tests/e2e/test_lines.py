"""Source lines, tiers and kinds of code."""

import random
import re
import shutil

import pytest

from tests import support
from tests.support import EARLY_TIERING, NATIVE, WORKLOADS, line_of, run

HOT = f"Shop.Names.Lines(int) (Workloads.cs:{line_of(WORKLOADS, 'the hot line')})"
COLD = f"Shop.Names.Lines(int) (Workloads.cs:{line_of(WORKLOADS, 'the cold call')})"


@pytest.mark.parametrize("build", ["workloads", "roslyn_workloads", "embedded_workloads"])
def test_hot_line_and_calling_line(runtime, build, request, record):
    command = runtime.command(request.getfixturevalue(build), "lines")
    stacks = record(command, "-F", 2999).stacks("--lines")
    assert stacks.ending_in("Names.Lines").share(lambda stack: stack[-1] == HOT) >= 0.95
    spinning = stacks.through("Names.Lines").ending_in("Clock.Spin")
    assert spinning.share(lambda stack: stack[-2] == COLD, least=5) >= 0.95


def copy_of(program, directory):
    for path in program.parent.iterdir():
        shutil.copy(path, directory)
    return directory / program.name


def test_without_symbols_the_il_offset_is_shown(runtime, workloads, record, tmp_path):
    trace = record(runtime.command(shutil.copy(workloads, tmp_path), "lines", 0.4))
    hot = trace.stacks("--lines").ending_in("Names.Lines")
    assert hot.share(lambda stack: re.search(r" \(IL_00[0-9a-f]{2}\)$", stack[-1])) >= 0.9
    assert "warning:" not in trace.result.stderr


def test_merging_without_the_assembly_gives_a_warning(runtime, workloads, record, tmp_path):
    program = copy_of(workloads, tmp_path)
    trace = record(runtime.command(program, "lines", 0.2))
    assert "warning:" not in trace.result.stderr and HOT in trace.stacks("--lines").frames()
    for damage, problem in [
        (lambda: program.write_text("text"), "it is damaged"),
        (lambda: program.write_text(""), "it can no longer be read"),
        (program.unlink, "it was deleted"),
    ]:
        damage()
        warnings = run(support.JITAGENT, "merge", trace.path).stderr
        assert warnings.count(f"cannot take source lines from {program}: {problem}") == 1


def test_assembly_loaded_from_bytes_is_not_missed(runtime, workloads, record, tmp_path):
    source = tmp_path / "Loader.cs"
    source.write_text(
        "class Loader { static void Main(string[] path) {"
        "  System.Reflection.Assembly.Load(System.IO.File.ReadAllBytes(path[0]))"
        '    .EntryPoint.Invoke(null, new object[] { new[] { "lines", "0.2" } }); } }'
    )
    trace = record(runtime.command(support.mcs(source, tmp_path / "loader.exe"), workloads))
    assert "warning:" not in trace.result.stderr and trace.stacks().through("Names.Lines")


def test_mono_aot_code_has_lines(mono, workloads, record, tmp_path):
    program = copy_of(workloads, tmp_path)
    run("mono", "--debug", "--aot", program)
    stacks = record(mono.command(program, "lines", 0.5)).stacks("--lines", "--tiers")
    expected = HOT.replace(" (W", " [AOT] (W")
    assert stacks.ending_in("Names.Lines").share(lambda stack: stack[-1] == expected) >= 0.95


def test_mono_aot_code_without_lines_is_explained(mono, workloads, record, tmp_path):
    program = copy_of(workloads, tmp_path)
    run("mono", "--aot", program)
    trace = record(mono.command(program, "lines", 0.5))
    assert "Shop.Names.Lines(int)" in trace.stacks("--lines").frames()
    assert trace.report("--lines").stderr.count("mono --debug --aot") == 1


@pytest.mark.parametrize("wanted", [0, 1])
def test_missing_il_maps_are_explained(coreclr, workloads, record, wanted):
    trace = record(coreclr.command(workloads, "lines", 0.3), env={"JITAGENT_LINES": wanted})
    lacks_maps = coreclr.major == 8 and not wanted
    assert (HOT not in trace.stacks("--lines").frames()) == lacks_maps
    assert trace.report("--lines").stderr.count("JITAGENT_LINES=1") == lacks_maps
    assert trace.report().stderr == ""


def test_ready_to_run_code_has_il_offsets(coreclr, workloads, record):
    frames = record(coreclr.command(workloads, "throw", 0.3)).stacks("--lines", "--tiers").frames()
    precompiled = [frame for frame in frames if "[ReadyToRun]" in frame]
    offsets = [re.search(r"\(IL_(\w+)\)$", frame) for frame in precompiled]
    offsets = [int(match.group(1), 16) for match in offsets if match]
    assert len(offsets) > 0.6 * len(precompiled) > 3
    assert 0 < max(offsets) < 0x4000


@pytest.mark.parametrize("build, suffix", [("workloads", ".exe.mdb"), ("roslyn_workloads", ".pdb")])
@pytest.mark.parametrize("fault", ["mismatched", "cut", "noise"])
def test_bad_symbols_give_a_warning_and_no_line(mono, build, suffix, fault, request, tmp_path):
    compile_with = support.mcs if build == "workloads" else support.roslyn_for_all_runtimes
    source = tmp_path / "Workloads.cs"
    source.write_text(WORKLOADS.read_text() + "class OnlyInThisBuild { void Method() { } }")
    other_build = request.getfixturevalue(build)
    flag = "-debug" if build == "workloads" else "-debug:portable"
    program = compile_with(source, tmp_path / "shop.exe", flag)
    symbols = program.with_suffix(suffix)
    good = symbols.read_bytes()
    if fault == "mismatched":
        symbols.write_bytes(other_build.with_suffix(suffix).read_bytes())
    else:
        symbols.write_bytes(
            good[: len(good) // 2] if fault == "cut" else random.Random(1).randbytes(4000)
        )
    trace = support.record(tmp_path / "trace", mono.command(program, "lines", 0.2))
    assert f"source lines from {symbols}" in trace.result.stderr
    assert ("another build" in trace.result.stderr) == (fault == "mismatched")
    frames = trace.stacks("--lines").frames()
    assert not [frame for frame in frames if "Workloads.cs" in frame]
    assert any(frame.startswith("Shop.Names.Lines(int) (IL_") for frame in frames)
    assert trace.result.stdout == ""


@pytest.mark.parametrize("compiler", ["gcc", pytest.param("clang", marks=pytest.mark.extended)])
def test_native_lines_with_inlined_frames(record, tmp_path, compiler):
    source = support.ROOT / "tests/programs/native.c"
    run(compiler, "-O2", "-g", "-D_GNU_SOURCE", source, "-o", tmp_path / "native")
    trace = record([tmp_path / "native", "spin"])
    expected = (
        f"spin (native.c:{line_of(source, 'the inlined call')})",
        f"inlined_work (native.c:{line_of(source, 'the hot line')})",
    )
    for options, ending in (["--lines"], expected), ([], ("main", "spin")):
        stacks = trace.stacks(*options).where(lambda stack: "clock_gettime" not in str(stack))
        assert stacks.share(lambda stack: stack[-2:] == ending) >= 0.9


def test_tiers_are_merged_unless_asked_for(coreclr, workloads, record):
    trace = record(coreclr.command(workloads, "lines", 1.5), env=EARLY_TIERING)
    split = trace.stacks("--tiers").ending_in("Names.Lines")
    assert len({stack[-1] for stack in split}) >= 2
    merged = trace.stacks().ending_in("Names.Lines")
    assert {stack[-1] for stack in merged} == {"Shop.Names.Lines(int)"}
    assert merged.total() == split.total()


def kinds_of(trace, *options):
    line = re.search(r"Time in: +(.*)", trace.report(*options).stdout).group(1)
    kinds = {kind: float(share) for kind, share in re.findall(r"(\w[\w ]*) ([\d.]+)%", line)}
    assert sum(kinds.values()) == pytest.approx(100, abs=0.6)
    return kinds


def test_stubs_are_known_without_write_xor_execute(coreclr, workloads, record):
    settings = {"DOTNET_EnableWriteXorExecute": 0, "DOTNET_TieredPGO": 0}
    stacks = record(coreclr.command(workloads, "dispatch"), env=settings).stacks()
    stubs = stacks.through("Shop.Names.Dispatch").ending_in("[stub]")
    assert stubs.share(lambda stack: stack[-2] == "Shop.Names.Dispatch(int)") >= 0.99
    assert stacks.share(lambda stack: stack[-1] == "[unknown]") < 0.01


def test_kinds_of_code(roslyn_trace, mcs_trace, record):
    common = {"optimised", "ReadyToRun or AOT", "stub", "JIT compiler", "runtime", "GC", "native"}
    assert common | {"Tier0"} <= set(kinds_of(roslyn_trace))
    assert common <= set(kinds_of(mcs_trace))
    assert kinds_of(record([NATIVE, "spin"]))["native"] > 90
