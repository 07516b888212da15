"""What .NET compiled before an attach, and methods that another profiler has rewritten."""

import tempfile
from pathlib import Path

import pytest

from tests import support, unloading
from tests.e2e.test_attach import attach, serving
from tests.e2e.test_lines import HOT
from tests.e2e.test_plugins import main_slot
from tests.support import BUILD, ROOT, line_of

REWRITTEN = ROOT / "tests/programs/Rewritten.cs"


@pytest.fixture(scope="module")
def unloader(tmp_path_factory, mono):
    return unloading.build(tmp_path_factory.mktemp("unloading"))


@pytest.fixture
def directory():
    """Short enough for a socket."""
    with tempfile.TemporaryDirectory() as name:
        yield Path(name)


def test_earlier_methods_have_tiers_and_lines(coreclr, workloads, tmp_path):
    with serving(coreclr, workloads, env={"DOTNET_TieredCompilation": 0}) as server:
        stacks = attach(server, tmp_path / "trace").stacks("--tiers", "--lines")
    expected = HOT.replace(" (W", " [FullOpts] (W")
    assert stacks.ending_in("Names.Lines").share(lambda s: s[-1] == expected, least=10) >= 0.8


def test_an_earlier_expression_has_its_parameters(coreclr, mono, tmp_path):
    program = support.mcs(ROOT / "tests/programs/Expressions.cs", tmp_path / "Expressions.exe")
    with serving(coreclr, program) as server:
        frames = attach(server, tmp_path / "trace", 0.3).stacks().frames()
    assert "lambda_method1(System.Runtime.CompilerServices.Closure, Order, int)" in frames


def test_attach_while_code_is_unloaded(coreclr, unloader, directory):
    with unloading.unloading(coreclr, unloader, directory) as process:
        for _ in range(5):
            unloading.attach_without_sampling(process, directory)
        unloading.record_and_check(process, directory / "trace")


@pytest.mark.extended
def test_attach_while_a_finalizer_blocks(net10, unloader, directory):
    with unloading.unloading(net10, unloader, directory, "block-finalizers") as process:
        unloading.record_and_check(process, directory / "trace")


@pytest.fixture(scope="module")
def rewritten(tmp_path_factory, mono):
    return support.mcs(REWRITTEN, tmp_path_factory.mktemp("il") / "Rewritten.exe", "-debug")


def check_lines_of_rewritten(runtime, program, directory, way, attaches):
    settings = main_slot(BUILD / "tests/rewriting_profiler.so")
    settings |= {"REWRITE_BY": way, "DOTNET_TieredCompilation": 0}
    if attaches:
        with serving(runtime, program, env=settings) as server:
            trace = attach(server, directory / "trace", 0.4)
    else:
        trace = support.record(directory / "trace", runtime.command(program), env=settings)
    stacks = trace.stacks("--lines").through("Rewritten.Spin")
    assert stacks.share(lambda stack: "Rewritten.Target()" in stack, least=20) >= 0.9
    assert stacks.through(f"Rewritten.Spin() (Rewritten.cs:{line_of(REWRITTEN, 'the loop')})")


@pytest.mark.parametrize("attaches", [False, True], ids=["launch", "attach"])
@pytest.mark.parametrize("way", ["rejit", "body"])
def test_a_rewritten_method_has_no_lines(coreclr, rewritten, tmp_path, way, attaches):
    check_lines_of_rewritten(coreclr, rewritten, tmp_path, way, attaches)
