"""The CPythons and lli, for the tests and the benchmarks."""

import shutil

from tests.support import ROOT, run

PYTHON_PROGRAM = ROOT / "tests/programs/shares.py"
LLI_PROGRAM = ROOT / "tests/programs/lli_shares.c"


def find_python(version):
    return shutil.which(ROOT / f".deps/python{version.replace('.', '')}/bin/python3")


def compile_for_lli(source, directory, *flags):
    """With the clang of lli's own LLVM, whose IR it is sure to read."""
    major = run("lli", "--version").stdout.split("version ")[1].split(".")[0]
    output = directory / "program.ll"
    run(f"clang-{major}", "-S", "-emit-llvm", *flags, source, "-o", output)
    return output
