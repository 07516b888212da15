"""The decoder and the unwinder for arm64, judged against objdump, compilers and libunwind."""

import json
import random
import re
import struct
from collections import Counter

import pytest

from tests.arm64.machine import SYSROOT, dotnet_or_mono
from tests.e2e.test_stubs import check_glue
from tests.support import BUILD, Trace, newest, run

pytestmark = pytest.mark.arm64
brief = pytest.mark.brief

LIBC = SYSROOT / "lib/aarch64-linux-gnu/libc.so.6"
FRAMEWORK = "opt/dotnet/shared/Microsoft.NETCore.App/10.*"
FLOWS = {
    "call": r"bl|blr\w*",
    "branch": r"bc?\.(?!al|nv)\w+|[ct]bn?z",
    "jump": r"b|bc?\.\w+",
    "indirect": r"br(a\w+)?",
    "return": r"ret(a[ab])?",
    "trap": r"brk|hlt|udf",
    "next": r".*",
}
WRITES_NOTHING = r"st(?!l?x)\w+|c?cm[pn]|tst|prfu?m|msr|sys|(pac|aut|xpac)\w*|rmif|setf\d+|cterm\w+"
# No compiler for Linux emits these: they are privileged, set memory tags, or are newer than any.
LEFT_OUT = r"cpy\w+|set[gpme]\w*|(ld|st)\w*(gm?|64b\w*)|stgp|casp\w*|[hs][vm]c|dcps\d|eret\w*|drps|ld(ra[ab])|t(start|test|cancel)|addg|subg|irg|gmi|subps?|cmpp|pacga|wf[ei]t|sysl|mov[az]|(add|rd)s[vp]l"  # noqa: E501


def in_framework(name):
    return next(SYSROOT.glob(f"{FRAMEWORK}/{name}"))


def disassembled(*arguments):
    listing = run("aarch64-linux-gnu-objdump", *arguments).stdout
    rows = re.findall(r"(?m)^ *(\w+):\t(\w{8}) \t([a-z][\w.]*)\t?([^/<\n]*)", listing)
    return {word: (int(at, 16), name, rest.strip()) for at, word, name, rest in rows}


def number_of(register):
    match = re.fullmatch(r"[xw](\d+)|w?sp", register)
    return match and int(match.group(1) or 31)


def written_registers(name, operands):
    if re.fullmatch(WRITES_NOTHING, name):
        return set()
    if name == "svc":
        return {0}
    atomic = re.match(r"swp|ld(add|clr|eor|set|[su]max|[su]min)", name)
    pair = re.fullmatch(r"ldn?p(sw)?|lda?xp", name)
    targets = operands[1:2] if atomic else operands[: 2 if pair else 1]
    return {number_of(target) for target in targets} - {None}


def check_instruction(ours, address, name, text):
    flow, distance, step, constant, *written = ours.split()
    operands = text.split(", ")
    assert flow == next(kind for kind, names in FLOWS.items() if re.fullmatch(names, name))
    if flow != "next":
        is_direct = flow in ("branch", "jump") or name == "bl"
        assert not is_direct or (address + 4 + int(distance)) % 2**64 == int(operands[-1], 16)
        return
    moved = re.search(r"\[(x\d+|sp)(?:, #(-?\d+)\]!|\], #(-?\d+)|\], x\d+)", text)
    expected = written_registers(name, operands)
    if moved and number_of(moved[1]) in set(map(int, written)) - expected:
        expected.add(number_of(moved[1]))
    else:
        assert int(step) == (int(moved[2] or moved[3]) if moved else 0)
    assert set(map(int, written)) == expected
    if constant != "-" and name != "orr":
        stated = re.search(r"#(-?\w+)(?:, lsl #(\d+))?", text.split("], ")[0])
        value = int(stated[1], 0) << int(stated[2] or 0) if stated else 0
        value = -value if name in ("sub", "subs") else ~value if name == "movn" else value
        assert (int(constant) - value) % 2 ** (32 if text[0] == "w" else 64) == 0


@brief
def test_the_decoder_agrees_with_objdump(tmp_path):
    """On what compilers emit, and on whatever random words are instructions."""
    choose = random.Random(1)
    words = [choose.getrandbits(32) for _ in range(100_000)]
    (tmp_path / "random").write_bytes(struct.pack(f"<{len(words)}I", *words))
    found = disassembled("-d", LIBC)
    found |= disassembled("-D", "-b", "binary", "-m", "aarch64", tmp_path / "random")
    found = {word: row for word, row in found.items() if not re.fullmatch(LEFT_OUT, row[1])}
    assert len(found) > 80_000
    decoded = run(BUILD / "tests/arm64_instructions", input="\n".join(found) + "\n").stdout
    wrong = {}
    for (word, theirs), ours in zip(found.items(), decoded.splitlines(), strict=True):
        try:
            check_instruction(ours, *theirs)
        except AssertionError:
            wrong[theirs[1]] = word, theirs[2], ours
    assert not wrong, "\n".join(map(str, wrong.items()))


@brief
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_rules_from_the_code_agree_with_the_compilers(compiler):
    library = LIBC if compiler == "gcc" else in_framework("libclrjit.so")
    table, scan = (
        list(map(int, line.split()))
        for line in run(BUILD / "tests/against_cfi", library).stdout.splitlines()
    )
    assert table[0] > 200_000 and table[1] + table[2] < table[0] / 1000
    assert scan[0] > 30_000 and scan[1] < scan[0] / 1000 and scan[2] < scan[0] / 5


@brief
def test_a_precompiled_assembly_has_the_methods_that_this_machines_has():
    name = "System.Threading.Channels.dll"
    ours, native = (
        {line.split(" ", 1)[1] for line in listed.stdout.splitlines()}
        for path in (in_framework(name), newest(f"shared/Microsoft.NETCore.App/10.*/{name}"))
        for listed in [run(BUILD / "tests/precompiled_methods", path)]
    )
    assert len(ours & native) > 0.95 * len(ours | native) > 200


def put_tool(guest, name):
    guest.put(BUILD / "arm64/tests" / name)
    return f"./{name}"


@brief
def test_against_libunwind(guest):
    result = json.loads(guest.run(put_tool(guest, "against_libunwind"), 200, 3000).stdout)
    assert result["frames"] > 15 * result["samples"]
    assert min(result["agreed"], result["whole"]) >= 0.995 * result["samples"]


def record_native(guest, *arguments):
    return guest.record([put_tool(guest, "native"), *arguments]).stacks()


@brief
def test_through_a_signal_handler(guest):
    order = re.compile(r"_start;.*;main;interrupted;.*;in_handler;spin")
    stacks = record_native(guest, "signal").through("spin")
    assert stacks.share(lambda stack: order.search(";".join(stack))) >= 0.99


def test_through_the_vdso_and_the_plt(guest):
    stacks = record_native(guest, "clock", 1)
    inside = stacks.where(lambda stack: re.search(r"__kernel_|vdso|@plt", stack[-1]))
    assert inside.share(lambda stack: stack[1] == "_start" and "read_clock" in stack) >= 0.99


def test_frame_that_is_found_through_an_index_register(guest):
    inside = record_native(guest, "array", 0.3).ending_in("behind_an_array")
    assert inside.share(lambda s: s[1] == "_start" and s[-2] == "run_behind_an_array") == 1


def test_a_thread_that_was_blocked_in_a_leaf_before_the_recording(guest):
    recording = "jitagent record -o trace --off-cpu --no-agent -d 0.5 -p $pid"
    guest.serving([put_tool(guest, "native"), "wait"], recording)
    (stack,) = Trace(guest.fetch("trace")).stacks("--view", "off-cpu").through("syscall")
    assert stack[1] == "_start" and "main;run_until_a_line;wait_in_a_leaf;syscall" in ";".join(
        stack
    )


@pytest.mark.parametrize("program", ["stating_jit rules", "stating_jit cfi", "dumping_jit"])
def test_rules_that_a_jit_states(guest, program):
    name, *way = program.split()
    stacks = guest.record([put_tool(guest, name), *way]).stacks()
    inside = stacks.where(lambda stack: stack[-1] in ("odd_frame", "first", "second"))
    assert inside.share(lambda stack: stack[1] == "_start" and "main" in stack, least=10) >= 0.99


@pytest.mark.parametrize("runtime", ["mono", "dotnet"])
def test_a_fault_is_under_the_method_that_had_it(guest, programs, runtime):
    stacks = guest.record(dotnet_or_mono(runtime, "shop", "faults", 2)).stacks()
    faulting = stacks.through("Faults.Catcher")
    assert (
        faulting.share(lambda s: str(s).count("Faults.Catcher") == 1 and "Main" in str(s)) >= 0.97
    )
    assert faulting.through("Faults.Length").share(lambda s: "Faults.Length" not in s[-1]) > 0.5


def test_stubs_and_helpers(guest, programs):
    """The runtime's start, which is long here, calls the helpers too."""
    trace = guest.record(["env", "DOTNET_TieredPGO=0", "./shop", "glue", 3])
    check_glue(trace.stacks().through("Names.Glue"))


def test_the_unit_tests_pass_there(guest):
    unit = put_tool(guest, "unit")
    guest.script(f"for name in $({unit}); do {unit} $name || exit; done")


@pytest.mark.parametrize("runtime", ["mono", "dotnet"])
def test_every_instruction_by_single_stepping(guest, programs, runtime):
    guest.script("rm -rf steps; mkdir -m 700 steps")
    settings = "LD_PRELOAD=/tmp/lib/libjitagent.so", "JITAGENT_DIR=steps", "JITAGENT_OUTPUT=none"
    command = ["env", *settings, *dotnet_or_mono(runtime, "shop", "step")]
    lines = guest.run(put_tool(guest, "single_step"), "steps", *command).stdout.splitlines()
    steps = Counter(tuple(line.split("\t")[:2]) for line in lines)
    for method in ("LargeFrame", "Allocating", "Switch", "LeafOfLeft", "Compare", "InFinally"):
        assert any(f".{method}(" in place for _, place in steps), method
    assert runtime == "mono" or any("[Tier1-OSR]" in place for _, place in steps)
    # The unwind information of the runtime's assembly code leaves out some epilogues, and so does
    # that of the lazy binder, which runs if a function is first called among the steps.
    missed = {step: count for step, count in steps.items() if step[0] != "right"}
    assert {place for _, place in missed} <= {"libcoreclr.so", "ld-linux-aarch64.so.1"}, missed
    assert sum(missed.values()) < len(lines) / 200, missed
