"""The JVMs and Nodes that the tests and the benchmarks run, and real work for them."""

import shutil
from pathlib import Path

from tests.support import ROOT, run

JAVA_PROGRAM = ROOT / "tests/programs/Shares.java"
NODE_PROGRAM = ROOT / "tests/programs/shares.js"
TSC = Path("/usr/share/nodejs/typescript/lib/tsc.js")


def find_java(version):
    places = [
        ROOT / f".deps/openjdk{version}/lib/jvm/bin/java",
        ROOT / f".deps/openjdk{version}/bin/java",
        *Path("/usr/lib/jvm").glob(f"java-{version}-*/bin/java"),
    ]
    return next((java for java in places if java.with_name("javac").exists()), None)


def find_node(name):
    """The system's is whatever is on PATH."""
    return shutil.which("node" if name == "node" else ROOT / f".deps/{name}/bin/node")


def compile_java(directory, source=JAVA_PROGRAM):
    javac = find_java(17).with_name("javac")
    run(javac, "-J-XX:TieredStopAtLevel=1", "-encoding", "utf8", "-d", directory, source)
    return directory


def javac_compile(java, directory, classes):
    body = """
    class C@<T extends Comparable<T>> {
      List<T> items = new ArrayList<>(); Map<String, Integer> seen = new HashMap<>();
      int count(int n) { int s = 0; for (int k = 0; k < n; k++) {
        switch (k % 4) { case 0 -> s += k; case 1 -> s ^= @; default -> s--; } } return s; }
      List<T> over(T v) { return items.stream().filter(q -> q.compareTo(v) > 0).sorted().toList(); }
      String describe(String n) {
        try { return n + seen.get(n) + items.stream().mapToInt(q -> q.hashCode() + @).sum(); }
        catch (RuntimeException e) { return e.getMessage(); } finally { seen.clear(); } } }"""
    source = directory / "Large.java"
    classes = "".join(body.replace("@", str(number)) for number in range(classes))
    source.write_text("import java.util.*;" + classes)
    return [java.with_name("javac"), "-d", directory / "classes", source]


def tsc_compile(node, directory, classes):
    body = """
    export class C@<T extends { id: number }> {
      items: T[] = []; seen = new Map<string, number>();
      above(v: T) { return this.items.filter(q => q.id > v.id).map(q => ({ ...q, rank: @ })); }
      async describe(n: string): Promise<string> {
        try { return `${n} ${this.seen.get(n) ?? this.above(this.items[0]).length}`; }
        finally { this.seen.clear(); } } }"""
    source = directory / "large.ts"
    source.write_text("".join(body.replace("@", str(number)) for number in range(classes)))
    return [node, TSC, "--target", "es2017", "--lib", "es2017", source]


def check_shares(stacks, names):
    """Of the samples in any of the three functions, each has its share within five points."""
    totals = [stacks.through(name).total() for name in names]
    assert sum(totals) > 1000, totals
    for total, expected in zip(totals, (0.6, 0.3, 0.1)):
        assert abs(total / sum(totals) - expected) <= 0.05, totals
