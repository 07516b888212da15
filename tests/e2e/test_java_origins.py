"""Whose a Java method is, by the jar or directory that its class came from."""

import zipfile

import pytest

from tests.e2e.test_attach import attach
from tests.e2e.test_jvm import get_java
from tests.support import run, start

pytestmark = pytest.mark.extended

# The names mislead: the library's is on no list, and the last is like a well-known library's.
MAIN, CORE, VENDOR, LOCAL = "com.acme.shop", "com.acme.core", "net.vendor", "org.apache.local"
JARS = {MAIN: "shop.jar", CORE: "core.jar", VENDOR: "vendor.jar", LOCAL: None}
WORK = """package @; public class Work { static volatile long sink;
    public static void spin() { for (int i = 0; i < 20000; i++) sink += i; } }"""
START = f"""package {MAIN}; public class Main {{
    static void all() {{
        Work.spin(); {CORE}.Work.spin(); {VENDOR}.Work.spin(); {LOCAL}.Work.spin(); }}
    public static void main(String[] words) throws Exception {{
        for (int i = 0; i < 500; i++) all();
        System.out.println("ready");
        while (words.length > 0 && System.in.available() == 0) all(); }} }}"""


@pytest.fixture(scope="module")
def place(tmp_path_factory):
    place = tmp_path_factory.mktemp("jars")
    sources = {f"{package}/Work.java": WORK.replace("@", package) for package in JARS}
    for name, text in {**sources, f"{MAIN}/Main.java": START}.items():
        (place / name).parent.mkdir(exist_ok=True)
        (place / name).write_text(text)
    run(get_java(8).with_name("javac"), "-d", place, *place.glob("*/*.java"))
    for package, jar in JARS.items():
        classes = list((place / package.replace(".", "/")).glob("*.class"))
        for file in classes if jar else []:
            with zipfile.ZipFile(place / jar, "a") as archive:
                archive.write(file, file.relative_to(place))
            file.unlink()
    with zipfile.ZipFile(place / "shop.jar", "a") as archive:
        manifest = f"Main-Class: {MAIN}.Main\nClass-Path: core.jar vendor.jar ./\n"
        archive.writestr("META-INF/MANIFEST.MF", manifest)
    return place


def check_origins(trace):
    def spinning(*options):
        frames = trace.stacks(*options).frames()
        return {frame.split(".Work.")[0] for frame in frames if ".Work.spin" in frame}

    assert spinning() == set(JARS) and spinning("--mine") == {MAIN, CORE, LOCAL}


@pytest.mark.parametrize("version", [8, 17, 25])
def test_a_launch_from_a_jar(place, record, version):
    trace = record([get_java(version), "-Xcheck:jni", "-jar", place / "shop.jar"])
    check_origins(trace)
    assert trace.result.stdout == "ready\n"


def test_each_attach_to_a_class_path(place, tmp_path):
    with start(get_java(17), "-cp", f"{place}/*:{place}", f"{MAIN}.Main", "serve") as server:
        try:
            assert server.stdout.readline() == "ready\n"
            for name in "first", "second":
                check_origins(attach(server, tmp_path / name, 0.5))
        finally:
            server.kill()
