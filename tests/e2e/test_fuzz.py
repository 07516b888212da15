"""Each fuzz target on seeds made from real files: briefly, or for FUZZ_SECONDS (`make fuzz`)."""

import gzip
import importlib
import os
import shutil
import struct

import pytest

from tests import support
from tests.code_log import logs_in
from tests.support import BUILD, NATIVE, ROOT, run

pytestmark = pytest.mark.extended


def code_log_seeds(fixture, directory):
    command = fixture("mono").command(fixture("workloads"), "split", 0)
    (log,) = logs_in(support.record(directory / "trace", command).path / "logs")
    yield log.path.read_bytes()[:20000]
    yield from (path.read_bytes() for path in (ROOT / "tests/data").rglob("jit-*.log"))


def perf_data_seeds(fixture, directory):
    yield (fixture("small_trace").path / "perf.data").read_bytes()
    for options in (["-g"], ["--call-graph", "dwarf,256", "-e", "task-clock", "-z"]):
        for output in ("-", directory / "perf.data"):
            arguments = ["-N", "-e", "cpu-clock", "-F", 200, *options, "-o", output]
            piped = run("perf", "record", *arguments, NATIVE, "spin", 0.05, text=False).stdout
            yield piped or output.read_bytes()


def perf_script_seeds(fixture, directory):
    text = run("perf", "script", "-i", fixture("small_trace").path / "perf.data").stdout[:3000]
    yield text.encode()
    yield gzip.compress(text.encode())
    yield b"      app 1  17/18 [001] 5.25:    1000 cycles:u:      7f01 Foo:Bar (int)+0x3 (/a.map)\n"


def perf_map_seeds(fixture, directory):
    yield b"\xef\xbb\xbf0x1000 0X10 first\r\n\n1008\t20\tsecond name\n2000 10 cu"


def jitdump_seeds(fixture, directory):
    command = fixture("mono").command(fixture("workloads"), "split", 0)
    trace = support.record(directory / "trace", command, env={"JITAGENT_OUTPUT": "jitdump"})
    data = next(trace.path.glob("logs/*.dump")).read_bytes()
    lines = data.index(b"/", data.index(b"Workloads.cs") - len(bytes(support.WORKLOADS))) - 48
    yield data[:3000]
    yield data[:40] + data[lines : lines + 6000]


def profile_seeds(fixture, directory):
    yield (fixture("small_trace").path / "profile").read_bytes()


def assembly_seeds(fixture, directory):
    yield fixture("roslyn_workloads").read_bytes()
    for name in ("net8", "net10"):
        major = support.Runtime(name).major
        framework = f"shared/Microsoft.NETCore.App/{major}.*/System.Threading.Channels.dll"
        if support.dotnet(major):
            yield next(support.dotnet(major).parent.glob(framework)).read_bytes()
    yield fixture("embedded_workloads").read_bytes()


def source_lines_seeds(fixture, directory):
    yield fixture("workloads").with_suffix(".exe.mdb").read_bytes()
    yield fixture("roslyn_workloads").with_suffix(".pdb").read_bytes()


def inline_tree_seeds(fixture, directory):
    nodes = [(1, 0, 1, 0), (3, 4, 2, 3), (2, 0, 0, 0), (5, 9, 0, 0)]
    rows = [(0, 0, 0, 0), (2, 2, 8, 0), (0, 3, 8, 0), (7, 0, 20, 0)]
    yield struct.pack("<II" + "QIII" * 4 + "IIIB" * 4, 4, 4, *sum(nodes + rows, ()))
    yield bytes.fromhex("4a 02 45 01000000 00000000 28 01000006 fe01 2a")


def names_seeds(fixture, directory):
    yield b"A.<>c.<<Main>b__0_1>d:<Run>g__Helper|2_0(int, ref A.<>c__DisplayClass2_0"
    yield b"class Map`2[System.Int32,A/B[]]&,List`1<int32[,]*>"
    yield b"ffffffff81000000 T start\nffffffff81000020 t next\t[module]\nffffffff81000040 d end\n"


def unwind_seeds(fixture, directory):
    (log,) = logs_in(fixture("roslyn_trace").path / "logs")
    for load in log.loads[::100]:
        yield load.code + (0x110).to_bytes(8, "little") * (len(load.code) // 8)


def elf_seeds(fixture, directory):
    yield (fixture("small_trace").path / "vdso").read_bytes()
    run("strip", "-g", NATIVE, "-o", directory / "native")
    yield (directory / "native").read_bytes()


def seeds_of(target):
    """The function above, or `seeds` in tests/e2e/seeds/TARGET.py."""
    here = globals().get(f"{target}_seeds")
    return here or importlib.import_module(f"tests.e2e.seeds.{target}").seeds


@pytest.mark.parametrize("target", sorted(path.stem for path in ROOT.glob("tests/fuzz/*.c")))
def test_fuzz(target, request, tmp_path):
    corpus = tmp_path / "corpus"
    corpus.mkdir()
    for number, seed in enumerate(seeds_of(target)(request.getfixturevalue, tmp_path)):
        (corpus / str(number)).write_bytes(seed)
    for path in ROOT.glob(f"tests/data/fuzz/{target}-*"):
        shutil.copy(path, corpus)
    seconds = int(os.environ.get("FUZZ_SECONDS", 0))
    length = [f"-max_total_time={seconds}"] if seconds else ["-runs=0"]
    options = [*length, "-timeout=20", "-close_fd_mask=2", f"-artifact_prefix={BUILD}/{target}-"]
    result = run(
        BUILD / f"sanitized/tests/fuzz_{target}",
        *options,
        corpus,
        timeout=seconds + 300,
        errors="replace",
        status=None,
    )
    assert result.returncode == 0 and "DONE" in result.stderr, result.stderr[-6000:]
