"""TypeScript and bundles show the names and lines of their sources."""

import os
import shutil

import pytest

from tests import jits
from tests.e2e.conftest import require
from tests.support import ROOT, line_of, run

pytestmark = pytest.mark.extended

PROGRAM = ROOT / "tests/programs/cart.ts"
FUNCTIONS = {"checkOut": "const checkOut", "addPrices": "function addPrices"}


@pytest.fixture
def source(tmp_path):
    require(jits.find_node("node24") and shutil.which("esbuild"), "Node 24 and esbuild")
    (tmp_path / "my src").mkdir()
    return shutil.copy(PROGRAM, tmp_path / "my src")


@pytest.fixture
def profile(record):
    options = ["--no-turbo-inlining", "--no-maglev"]
    return lambda script: record([jits.find_node("node24"), *options, script])


def bundle(source, output, *options):
    run("esbuild", source, "--bundle", "--charset=utf8", f"--outfile={output}", *options)
    return output


def check_names(trace, source):
    names = [f"{name} {source}:{line_of(PROGRAM, text)}:" for name, text in FUNCTIONS.items()]
    stacks = trace.stacks().ending_in(names[-1])
    assert stacks.share(lambda s: s[-2].startswith(names[0]), least=20) > 0.9
    assert "warning:" not in trace.result.stderr


def test_typescript_has_its_own_lines(source, profile, tmp_path):
    options = ["--sourceMap", "--lib", "es5", "--skipLibCheck", "--outDir", tmp_path / "out"]
    run(jits.find_node("node24"), jits.TSC, *options, source)
    trace = profile(tmp_path / "out/cart.js")
    check_names(trace, source)
    place = f"(cart.ts:{line_of(PROGRAM, 'the loop')})"
    stacks = trace.stacks("--lines").ending_in("addPrices ")
    assert stacks.share(lambda s: s[-1].endswith(place), least=20) > 0.7


@pytest.mark.parametrize("option", ["--sourcemap", "--sourcemap=inline"])
def test_a_minified_bundle_has_its_names_back(source, profile, tmp_path, option):
    script = bundle(source, tmp_path / "out/all.js", "--minify", option)
    assert "addPrices" not in script.read_text()
    trace = profile(script)
    check_names(trace, source)
    assert not trace.stacks("--lines").through("(cart.ts:")  # one line holds them all


@pytest.mark.parametrize("fault", ["not JSON", "rebuilt"])
def test_a_map_that_does_not_fit_is_not_used(source, profile, tmp_path, fault):
    script = bundle(source, tmp_path / "all.js", "--sourcemap")
    path = tmp_path / "all.js.map"
    if fault == "rebuilt":
        os.utime(path, (0, path.stat().st_mtime + 3600))
    else:
        path.write_bytes(path.read_bytes()[:100])
    trace = profile(script)
    assert f"the source map of {script} is not used" in trace.result.stderr
    assert fault in trace.result.stderr
    assert trace.stacks().through(f"addPrices {script}:")
