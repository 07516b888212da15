"""JIT code as binaries that as, ld, objdump, gdb and perf accept."""

import re
from pathlib import Path

import pytest

from tests import synthetic
from tests.code_log import logs_in
from tests.support import (
    AGENT,
    AGENT_HOST,
    BUILD,
    JITAGENT,
    WORKLOADS,
    line_of,
    run,
    start,
    take_perf_map,
)

LINES = "Shop.Names.Lines(int)"


def link(folder):
    result = run("sh", "-c", "as jit.s -o jit.o && ld -T ldscript jit.o -o linked", cwd=folder)
    assert result.stderr == ""
    return folder / "linked"


def symbols_of(elf):
    rows = (line.split(" ", 3) for line in run("nm", "-S", elf).stdout.split("\n")[:-1])
    return {name: (int(address, 16), int(size, 16)) for address, size, _, name in rows}


def disassembly(elf, symbol, *options):
    return run("objdump", f"--disassemble={symbol}", *options, elf).stdout


def image_at_exit(runtime, workloads, directory):
    command = runtime.command(workloads, "lines", 0.05)
    if runtime.is_mono:
        option = f"--profile=jitagent:output=image,dir={directory}"
        run("mono", option, *command[1:], env={"LD_LIBRARY_PATH": BUILD / "lib"})
    else:
        run(*command, env=dict(LD_PRELOAD=AGENT, JITAGENT_OUTPUT="image", JITAGENT_DIR=directory))
    (folder,) = directory.glob("image-*")
    assert sorted(path.name for path in folder.iterdir()) == ["jit.s", "ldscript"]
    return folder


@pytest.mark.extended
def test_image_at_exit(runtime, workloads, tmp_path):
    elf = link(image_at_exit(runtime, workloads, tmp_path))
    (log,) = logs_in(tmp_path)
    symbols = symbols_of(elf)
    own = {(load.address, load.size) for load in log.loads if load.name.startswith("Shop.")}
    assert own <= set(symbols.values()) and len(symbols) >= 0.9 * len(log.loads)
    assert elf.stat().st_size < 10 * sum(load.size for load in log.loads) + (200 << 10)
    address = next(load.address for load in log.loads if load.name == LINES)
    asked = run("gdb", "-batch", "-ex", f"info symbol {address + 4}", "-ex", f"x/2i {address}", elf)
    assert re.search(r"Shop\.Names\.Lines\(int\).* \+ 4 in section", asked.stdout)
    assert re.search(r"push|sub|stp", asked.stdout)
    if runtime.is_mono:
        assert re.search(r"\t(call|bl).*<Shop\.Clock\.Spin\(int\)>", disassembly(elf, LINES))


@pytest.mark.extended
def test_image_command_agrees_and_has_lines(runtime, workloads, tmp_path):
    folder = image_at_exit(runtime, workloads, tmp_path / "logs")
    run(JITAGENT, "image", tmp_path / "logs", "-o", tmp_path / "out")
    assert (tmp_path / "out/jit.s").read_text() == (folder / "jit.s").read_text()
    elf, linked = tmp_path / "out/jit.elf", link(folder)
    assert symbols_of(elf) == symbols_of(linked)
    body = [
        disassembly(each, LINES).partition(">:\n")[2].split("\n\n")[0] for each in (elf, linked)
    ]
    assert body[0] == body[1] != ""
    hot = line_of(WORKLOADS, "the hot line")
    assert f"Workloads.cs:{hot}" in disassembly(elf, LINES, "-l")
    asked = run("gdb", "-batch", "-ex", f"info line Workloads.cs:{hot}", elf)
    assert f"Line {hot} of" in asked.stdout and "Lines" in asked.stdout and asked.stderr == ""


def test_image_after_a_crash(runtime, workloads, tmp_path):
    settings = {"LD_PRELOAD": AGENT, "JITAGENT_DIR": tmp_path, "JITAGENT_OUTPUT": "image"}
    with start(*runtime.command(workloads, "wait"), env=settings | {"TMPDIR": tmp_path}) as process:
        assert process.stdout.readline() == "ready\n"
        process.kill()
    run(JITAGENT, "image", tmp_path)
    (folder,) = tmp_path.glob("image-*")
    assert {LINES, "Early(int)"} <= set(symbols_of(folder / "jit.elf")) & set(
        symbols_of(link(folder))
    )


def test_any_moment(small_trace, tmp_path):
    (log,) = logs_in(small_trace.path / "logs")
    for load in log.loads:
        moment = (load.time - log.header.created) / 1e9 + 0.01
        run(JITAGENT, "image", small_trace.path, "--at", moment, "-o", tmp_path)
        assert symbols_of(tmp_path / "jit.elf") == {load.name: (load.address, load.size)}


ODD_NAMES = [
    'quote " and \\ backslash',
    "semi;colon # hash /* comment",
    "two\nlines\x1b[31m",
    ".Llocal",
    ".text",
    "versioned@V1",
    "%rax",
    "1",
    "Größe, $x",
    "twice",
    "twice",
    "twice",
    "x" * 16000,
]


def test_odd_names_and_wide_gaps(tmp_path):
    loads = [(2, (i + 1) << 40, bytes([0x90, i, 0xC3]), name) for i, name in enumerate(ODD_NAMES)]
    synthetic.write_code_log(tmp_path / "logs", 7, loads)
    run(JITAGENT, "image", tmp_path / "logs", "-o", tmp_path)
    for elf in (tmp_path / "jit.elf", link(tmp_path)):
        symbols = symbols_of(elf)
        assert sorted(symbols.values()) == [(address, 3) for _, address, _, _ in loads]
        assert {"twice", "Größe, $x", "semi;colon # hash /* comment", "two_lines_[31m"} <= set(
            symbols
        )
    assert (tmp_path / "jit.elf").stat().st_size < 100 << 10
    assert elf.stat().st_size < 1 << 20  # arm64's linker gives each section 64 KB


def test_more_sections_than_a_symbol_can_number(tmp_path):
    loads = [(2, (i + 1) << 16, b"\xc3", f"method{i}") for i in range(66000)]
    synthetic.write_code_log(tmp_path / "logs", 7, loads)
    run(JITAGENT, "image", tmp_path / "logs", "-o", tmp_path)
    table = run("readelf", "-sW", tmp_path / "jit.elf")
    assert re.search(r"FUNC +GLOBAL +DEFAULT +66001 method65999\n", table.stdout)
    assert table.stderr == ""


def test_several_processes_and_none(tmp_path):
    assert "no code log" in run(JITAGENT, "image", tmp_path, status=1).stderr
    run(AGENT_HOST, "fork", "libc", env={"JITAGENT_DIR": tmp_path, "JITAGENT_OUTPUT": "none"})
    _, child = logs_in(tmp_path)
    run(JITAGENT, "image", tmp_path, "-o", tmp_path / "both")
    assert len(list(tmp_path.glob("both/image-*/jit.elf"))) == 2
    run(JITAGENT, "image", tmp_path, "--pid", child.header.pid, "-o", tmp_path / "one")
    assert set(symbols_of(tmp_path / "one/jit.elf")) == {"before0", "child1"}


def test_jitdump_with_stock_perf(runtime, workloads, tmp_path):
    settings = [f"LD_PRELOAD={AGENT}", f"JITAGENT_DIR={tmp_path}", "JITAGENT_OUTPUT=jitdump"]

    def perf(*arguments):
        return run("perf", *arguments, cwd=tmp_path, env={"HOME": tmp_path}).stdout

    command = ["env", *settings, *runtime.command(workloads, "lines", 0.6)]
    perf("record", "-k", "mono", "-g", "-e", "cpu-clock", "-o", "perf.data", *command)
    perf("inject", "--jit", "-i", "perf.data", "-o", "jit.data")
    report = perf("report", "-i", "jit.data", "--stdio", "-g", "none", "--sort", "sym")
    shares = re.findall(rf"([\d.]+)% +\[\.\] {re.escape(LINES)}", report)
    assert sum(map(float, shares)) > 30
    assert runtime.is_mono or re.search(r"\[\.\] System\.\S+\(", report)
    listing = perf("annotate", "-i", "jit.data", "--stdio", "-l", "-s", LINES)
    assert "mul" in listing and f"Workloads.cs:{line_of(WORKLOADS, 'the hot line')}" in listing
    (log,) = logs_in(tmp_path)
    assert len(list(tmp_path.glob("jitted-*"))) == len(log.loads)
    assert runtime.is_mono or sum(load.tier == "ReadyToRun" for load in log.loads) > 100


def test_unreadable_range_costs_no_later_method(tmp_path):
    run(AGENT_HOST, "odd", env={"JITAGENT_DIR": tmp_path, "JITAGENT_OUTPUT": "jitdump"})
    run(JITAGENT, "image", next(tmp_path.glob("*.dump")), "-o", tmp_path / "out")
    assert {"unreadable", "older header"} <= set(symbols_of(tmp_path / "out/jit.elf"))


@pytest.mark.parametrize("output", ["jitdump", "image"])
def test_outputs_survive_a_file_size_limit(tmp_path, output):
    settings = {"JITAGENT_DIR": tmp_path, "JITAGENT_OUTPUT": output}
    assert "File too large" in run(AGENT_HOST, "size-limit", 5000, env=settings).stderr


def test_stock_perf_names_jit_code_in_our_trace(runtime, workloads, record):
    """The commands of docs/perf.md."""
    trace = record(runtime.command(workloads, "lines", 0.5), env={"JITAGENT_OUTPUT": "perfmap"})
    report = run("perf", "report", "-i", trace.path / "perf.data", "--stdio", status=None)
    take_perf_map(logs_in(trace.path / "logs")[0].header.pid)
    assert LINES in report.stdout and "restricted" not in report.stderr
    # Behind its image, a kernel has generated code that it gives no symbol, such as thunks.
    symbols = Path("/proc/kallsyms").read_text()
    end_of_image = int(re.search(r"(\w+) \w _etext\n", symbols)[1], 16)
    unnamed = re.findall(r"\[k\] 0x(\w+)", report.stdout)
    assert all(0 < end_of_image < int(address, 16) for address in unnamed)
