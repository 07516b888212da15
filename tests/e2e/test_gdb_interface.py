"""The plugin for the GDB JIT interface, on lli and on a JIT that is linked into its program."""

import re
import shutil

import pytest

from tests.code_log import MODULE_UNLOAD, logs_in
from tests.e2e.conftest import ON_X86_64, require
from tests.jits import check_shares
from tests.other_jits import LLI_PROGRAM, compile_for_lli
from tests.support import AGENT, BUILD, line_of, run, take_perf_map

pytestmark = pytest.mark.extended

# Only its call frame information tells how large its frame is.
SPIN_IN_A_FRAME = (
    """
mov $64, %eax; sub %rax, %rsp; .cfi_adjust_cfa_offset 64
1: dec %rdi; jnz 1b
add %rax, %rsp"""
    if ON_X86_64
    else """
add x1, x0, 64; sub x1, x1, x0; sub sp, sp, x1; .cfi_adjust_cfa_offset 64
1: subs x0, x0, 1; b.ne 1b
add sp, sp, x1"""
)
OPAQUE = f"""
.type opaque, @function
opaque: .cfi_startproc {SPIN_IN_A_FRAME}; .cfi_adjust_cfa_offset -64
ret; .cfi_endproc
.size opaque, . - opaque
"""
SPIN = """namespace shop { void spin@(long rounds) {
    for (volatile long i = 0; i < rounds; i = i + 1) {}
} }"""


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    require(shutil.which("lli"), "lli")
    return compile_for_lli(LLI_PROGRAM, tmp_path_factory.mktemp("lli"), "-O2", "-g")


@pytest.mark.parametrize(
    "options",
    ["--jit-kind=mcjit", "--jit-kind=orc", "--jit-kind=orc-lazy --jit-linker=jitlink"],
)
def test_lli_six_three_one_with_lines_and_whole_stacks(program, record, options):
    trace = record(["lli", *options.split(), program, 0.7], "-F", 1999)
    assert trace.result.stdout == "done\n" and "jitagent:" not in trace.result.stderr.removeprefix(
        "jitagent: sampling with"
    )
    stacks = trace.stacks("--lines").through("lli_shares.c")
    check_shares(stacks.where(lambda s: "lli_shares.c" in s[-1]), ["six", "three", "one"])
    assert stacks.share(lambda s: s[1] == "_start") >= 0.95
    call, loop = (line_of(LLI_PROGRAM, f"the {what} of six") for what in ("call", "loop"))
    tail = rf"main \(.*qsort.*compare[.\d]* \(lli_shares.c:{call}\);[\w.]*six[.\d]* \(.*:{loop}\)$"
    assert stacks.ending_in("six").share(lambda s: re.search(tail, ";".join(s))) >= 0.95


def test_preloading_gives_a_perf_map_and_llvm_without_a_jit_gives_nothing(program, tmp_path):
    settings = {"LD_PRELOAD": AGENT, "JITAGENT_DIR": tmp_path}
    assert run("lli", "--version", env=settings).stderr == "" and not logs_in(tmp_path)
    assert run("lli", program, 0, env=settings).stderr == ""
    assert " six\n" in take_perf_map(logs_in(tmp_path)[0].header.pid)


@pytest.mark.parametrize("level", ["O0", "O2"])
def test_objects_that_follow_each_other_at_one_address(tmp_path, record, level):
    objects = [tmp_path / f"{version}.o" for version in ("opaque", 3, 4, 5)]
    run("as", "-o", objects[0], input=OPAQUE)
    for path in objects[1:]:
        path.with_suffix(".cc").write_text(SPIN.replace("@", path.stem))
        run("g++", "-c", "-O1", f"-gdwarf-{path.stem}", path.with_suffix(".cc"), "-o", path)
    trace = record([BUILD / f"tests/registering_jit_{level}", 1, *objects])
    stacks = trace.stacks("--lines")
    for leaf in ["opaque", *(f"shop::spin{n}(long) ({n}.cc:2)" for n in (3, 4, 5))]:
        own = stacks.ending_in(leaf)
        assert own.share(lambda s: s[1] == "_start" and s[-2].startswith("main")) >= 0.95
        assert 0.15 <= own.total() / stacks.total() <= 0.35
    assert len(logs_in(trace.path / "logs")[0].of_type(MODULE_UNLOAD)) == 4


@pytest.mark.parametrize("version, message", [(2, "staying off: .*version"), (1, "leaving.*ELF")])
def test_what_is_not_known_is_left_alone_with_one_line(tmp_path, version, message):
    settings = {"LD_PRELOAD": AGENT, "JITAGENT_DIR": tmp_path, "JITAGENT_OUTPUT": "none"}
    (tmp_path / "other").write_bytes(bytes(100))
    result = run(
        BUILD / "tests/registering_jit_O2", version, *[tmp_path / "other"] * 2, env=settings
    )
    assert result.stdout == "done\n" and re.fullmatch(f"jitagent: {message}.*\n", result.stderr)


def test_a_function_that_does_something_is_not_patched(tmp_path):
    source = """int puts(const char *); long __jit_debug_descriptor[3] = {1};
        void __jit_debug_register_code(void) { puts("called"); }
        int main(void) { __jit_debug_register_code(); }"""
    run("gcc", "-rdynamic", "-xc", "-", "-o", tmp_path / "jit", input=source)
    result = run(tmp_path / "jit", env={"LD_PRELOAD": AGENT, "JITAGENT_DIR": tmp_path})
    assert result.stdout == "called\n" and re.fullmatch("jitagent: staying off.*\n", result.stderr)
