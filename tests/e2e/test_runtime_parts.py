"""The garbage collector's time is told from the rest of the runtime's, also in stripped files."""

import re

import pytest

from tests import jits, support
from tests.e2e.conftest import get_runtime, require
from tests.e2e.test_lines import kinds_of
from tests.support import ROOT

EXTENDED = [pytest.param(f"net{major}", marks=pytest.mark.extended) for major in (6, 8)]
NODE_PROGRAM = """
let list = null;
for (let i = 0; i < 300000; i++) list = { list };
for (const end = Date.now() + 500; Date.now() < end;) gc();"""
JAVA_PROGRAM = """
class Collects {
    public static void main(String[] arguments) {
        Object[] list = null;
        for (int i = 0; i < 1000000; i++) list = new Object[] { list };
        for (long end = System.nanoTime() + 700000000; System.nanoTime() < end;) System.gc();
        System.out.println(list.length);
    }
}"""


@pytest.fixture(scope="module")
def program(tmp_path_factory, mono):
    output = tmp_path_factory.mktemp("collects") / "Collects.exe"
    return support.mcs(ROOT / "tests/programs/Collects.cs", output)


def share_of_gc(trace, *options):
    kinds = kinds_of(trace, *options)
    return kinds.get("GC", 0) / (100 - kinds.get("kernel", 0) - kinds.get("unsampled", 0))


@pytest.mark.parametrize("name", ["mono", "net10", *EXTENDED])
def test_a_collection_on_the_programs_thread(name, program, record):
    trace = record(get_runtime(name).command(program), env={"MONO_GC_PARAMS": "major=marksweep"})
    assert share_of_gc(trace, "--thread", "collects") > 0.9
    assert re.search(r"\+0x\w+\]  in GC\n", trace.report("--thread", "collects").stdout)
    assert "  in GC" not in trace.report("--thread", "interns").stdout
    others = kinds_of(trace, "--thread", "interns")
    assert others["runtime"] > 20 and "GC" not in others


def test_the_threads_of_the_server_collector(net10, program, record):
    trace = record(net10.command(program), env={"DOTNET_gcServer": 1, "DOTNET_GCHeapCount": 2})
    assert share_of_gc(trace, "--thread", ".NET Server GC") == pytest.approx(1, abs=0.02)


@pytest.mark.extended
def test_node(record):
    node = jits.find_node("node")
    require(node, "Node")
    assert share_of_gc(record([node, "--expose-gc", "-e", NODE_PROGRAM])) > 0.6


@pytest.mark.extended
@pytest.mark.parametrize("collector", ["G1", "Serial"])
def test_java(collector, record, tmp_path):
    java = jits.find_java(17)
    require(java, "Java 17")
    (tmp_path / "Collects.java").write_text(JAVA_PROGRAM)
    jits.compile_java(tmp_path, tmp_path / "Collects.java")
    assert share_of_gc(record([java, f"-XX:+Use{collector}GC", "-cp", tmp_path, "Collects"])) > 0.6
