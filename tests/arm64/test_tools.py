"""The other commands, and files that cross from one architecture to the other."""

import json
import re

import pytest

from tests.support import JITAGENT, ROOT, Stacks, run

pytestmark = pytest.mark.usefixtures("programs")
LINES = ["mono", "shop.exe", "lines", "0.5"]
DD = ["dd", "if=/dev/zero", "of=/dev/null", "bs=777", "count=50"]


@pytest.mark.brief
def test_a_released_trace_of_x86_64_reads_the_same(guest):
    trace = ROOT / "tests/data/v1/trace"
    guest.script("rm -rf trace")
    guest.put(trace)
    for command in ("report", "trace", "--format", "folded"), ("annotate", "trace", "first"):
        here = run(JITAGENT, *command, cwd=trace.parent).stdout
        assert guest.run("jitagent", *command).stdout == here != ""


def test_stock_perf(guest):
    """Its file is named by our log, and it takes our jitdump."""
    guest.script(
        """set -e; rm -rf perfs; mkdir perfs; cd perfs
        export JITAGENT_DIR=$PWD JITAGENT_OUTPUT=jitdump MONO_PATH=/tmp
        perf record -q -k mono -g -e cpu-clock env LD_PRELOAD=/tmp/lib/libjitagent.so \
            mono /tmp/shop.exe lines 0.5
        perf inject --jit -i perf.data -o named.data"""
    )
    by_perf = guest.script("perf report -i perfs/named.data --stdio --no-children -g none").stdout
    assert re.search(r"\d%.*Shop\.Names\.Lines\(int\)", by_perf)
    guest.script("rm perfs/jitted-*.so")  # one for each method, which takes minutes to fetch
    folder = guest.fetch("perfs")
    run(JITAGENT, "merge", folder / "perf.data", folder, "-o", folder / "profile")
    folded = run(JITAGENT, "report", folder / "profile", "--format", "folded").stdout
    assert Stacks.parse(folded).ending_in("Names.Lines").share(lambda s: "Main" in str(s)) >= 0.9


def test_an_image_links_and_disassembles(guest, tmp_path):
    run(JITAGENT, "image", guest.record(LINES).path, "-o", tmp_path)
    run("aarch64-linux-gnu-as", "jit.s", "-o", "jit.o", cwd=tmp_path)
    run("aarch64-linux-gnu-ld", "-T", "ldscript", "jit.o", "-o", "linked.elf", cwd=tmp_path)
    for name in "jit.elf", "linked.elf":
        wanted = "--disassemble=Shop.Names.Lines(int)"
        listing = run("aarch64-linux-gnu-objdump", wanted, tmp_path / name).stdout
        assert re.search(r"stp\sx29, x30.*\smul\s.*\sret\n", listing, re.S)


@pytest.mark.parametrize("method", ["bpf", "counters"])
def test_hist(guest, method):
    options = ["--json", "--method", method, "-b", "700 800", "-f", "count == 777"]
    guest.script("mount -t tracefs none /sys/kernel/tracing", status=None)
    result = guest.run("jitagent", "hist", *options, "syscalls:sys_enter_write", "count", "--", *DD)
    assert [row["count"] for row in json.loads(result.stdout)["buckets"] if row["count"]] == [50]


def test_stat(guest):
    guest.script("mount -t tracefs none /sys/kernel/tracing", status=None)
    result = guest.run(
        "jitagent", "stat", "-e", "syscalls:sys_enter_write", "--", *DD, "status=none"
    )
    assert re.search(r"syscalls:sys_enter_write +all +50 ", result.stdout + result.stderr)


def test_doctor(guest):
    assert re.search(r"on aarch64.*\n0 problems", guest.run("jitagent", "doctor").stdout, re.S)
