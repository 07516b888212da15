"""The JVM plugin, on OpenJDK 17 and 25."""

import contextlib
import os
import shutil
import zipfile
from pathlib import Path

import pytest

from tests import jits, support
from tests.code_log import CODE_LOAD, CODE_UNLOAD, logs_in
from tests.e2e.conftest import require
from tests.e2e.test_attach import attach, attach_at_once, traces_of_agent
from tests.jits import JAVA_PROGRAM, check_shares
from tests.support import AGENT, BUILD, JITAGENT, line_of, run, start, take_perf_map

pytestmark = pytest.mark.extended

PLUGIN = BUILD / "lib/libjitagent-jvm.so"
INTERPRETED = "[interpreted Java]"
MAIN = "Shares.main(String[])"
NAMES = [f"Shares.{name}(long)" for name in ("six", "three", "one")]


def get_java(version):
    require(jits.find_java(version) and PLUGIN.exists(), f"OpenJDK {version}")
    return jits.find_java(version)


@pytest.fixture(scope="module")
def classes(tmp_path_factory):
    get_java(17)
    return jits.compile_java(tmp_path_factory.mktemp("classes"))


@pytest.fixture(scope="module", params=[17, 25])
def java(request):
    return get_java(request.param)


@pytest.fixture(scope="module")
def shares(java, classes, tmp_path_factory):
    command = [java, "-cp", classes, "Shares", "shares", 1500]
    return support.record(tmp_path_factory.mktemp("shares") / "trace", command, "-F", 2999)


def test_six_three_one_with_whole_stacks(shares):
    stacks = shares.stacks()
    check_shares(stacks, NAMES)
    # JDK 25 leaves a page of this frame untouched, which cuts its first stacks.
    running = stacks.where(lambda s: not any("Threads::create_vm" in frame for frame in s))
    assert running.share(lambda s: s[1] != "[truncated]") >= 0.97
    assert stacks.through(NAMES[0]).share(lambda s: "JavaMain" in s and MAIN in s) >= 0.99


def test_tiers(shares):
    frames = shares.stacks("--tiers").frames()
    assert f"{MAIN} [Interpreter]" in frames
    assert {f"{NAMES[0]} [C2]", "Shares.spin(long, int) [C2]"} & set(frames)
    assert any(frame.endswith(" [C1-profiling]") for frame in frames)
    assert "other JIT code" not in shares.report().stdout


def test_interpreted_methods_keep_their_names_when_redefined(java, classes, tmp_path, record):
    run(java.with_name("javac"), "-d", tmp_path, JAVA_PROGRAM.with_name("Redefiner.java"))
    with zipfile.ZipFile(tmp_path / "agent.jar", "w") as jar:
        jar.write(tmp_path / "Redefiner.class", "Redefiner.class")
        manifest = "Premain-Class: Redefiner\nCan-Retransform-Classes: true\n"
        jar.writestr("META-INF/MANIFEST.MF", manifest)
    options = ["-Xint", f"-javaagent:{tmp_path}/agent.jar", "-cp", classes]
    stacks = record([java, *options, "Shares", "shares", 600], "-F", 2999).stacks()
    check_shares(stacks, NAMES)
    inner = (NAMES[0], "Shares.spin(long, int)", "Shares.mix(long)")
    assert stacks.through(NAMES[0]).ending_in(inner[-1]).share(lambda s: s[-3:] == inner) == 1


def test_inlined_frames_and_their_lines(shares):
    expected = tuple(
        f"Shares.{name} (Shares.java:{line_of(JAVA_PROGRAM, marker)})"
        for name, marker in (
            ("six(long)", "six calls spin"),
            ("spin(long, int)", "calls mix"),
            ("mix(long)", "the line of mix"),
        )
    )
    assert shares.stacks("--lines").through(NAMES[0]).share(lambda s: s[-3:] == expected) > 0.05
    assert "Shares.mix(long)" in shares.report().stdout
    assert "Shares.spin(long, int)" in shares.report("--format", "callers").stdout


def test_compiled_and_interpreted_frames_alternate_without_a_gap(java, classes, record):
    options = ["-XX:CompileCommand=quiet", "-XX:CompileCommand=exclude,Shares::interpreted"]
    command = [java, *options, "-Xbatch", "-cp", classes, "Shares", "alternate", 400]
    trace = record(command, "-F", 9999)
    compiled, interpreted = "Shares.compiled(long, int)", "Shares.interpreted(long, int)"

    def is_exact(stack):
        first = stack.index(compiled)
        return stack[first : first + 7] == (compiled, interpreted) * 3 + (compiled,)

    stacks = trace.stacks()
    deepest = stacks.through("Shares.spin").where(lambda s: compiled in s)
    # At the other depths only the epilogue runs, which is no part of the inlined `spin`.
    assert deepest.share(is_exact) > 0.97
    assert stacks.ending_in(interpreted).share(lambda s: MAIN in s) > 0.97
    assert stacks.ending_in(INTERPRETED).share(lambda s: "call_stub" in s) > 0.97


def test_javac_is_named(java, tmp_path, record):
    trace = record(jits.javac_compile(java, tmp_path, 5), "-F", 1999)
    assert trace.figure(r"([\d.]+)% of managed frames") >= 99
    assert trace.figure(r"JIT compiler ([\d.]+)%") > 5
    stacks = trace.stacks().through("com.sun.tools.javac.")
    assert stacks.share(lambda s: s[1] != "[truncated]") >= 0.95
    # Each has dozens of Java frames.
    assert stacks.share(lambda s: INTERPRETED in s[:-1]) < 0.05
    assert stacks.share(lambda s: s[-1] == INTERPRETED) < 0.2


def test_preloading_changes_no_output_and_names_the_code(java, classes, tmp_path):
    command = [java, "-cp", classes, "Shares", "names", 100]
    settings = {"LD_PRELOAD": AGENT, "JITAGENT_DIR": tmp_path, "JITAGENT_OUTPUT": "perfmap,jitdump"}
    result = run(*command, env=settings)
    assert (result.stdout, result.stderr) == ("done\n", "")
    (log,) = logs_in(tmp_path)
    assert " Shares.spin(long, int)\n" in take_perf_map(log.header.pid)
    assert {"Shares.名前𝒳(long, String[][], Map$Entry)", "call_stub"} <= set(log.names)
    assert b"Shares.java\0" in (tmp_path / f"jit-{log.header.pid}.dump").read_bytes()


@pytest.mark.parametrize("version, where", [(17, "argument"), (17, "file"), (25, "variable")])
def test_a_jvm_that_writes_a_class_archive_runs(classes, tmp_path, record, version, where):
    java = get_java(version)
    run(java.with_name("jar"), "cf", tmp_path / "app.jar", "-C", classes, ".")
    option = f"-XX:ArchiveClassesAtExit={tmp_path}/app.jsa"
    (tmp_path / "options").write_text(option)
    options = {"argument": [option], "file": [f"-XX:VMOptionsFile={tmp_path}/options"]}
    command = [java, *options.get(where, []), "-cp", tmp_path / "app.jar", "Shares", "shares", 100]
    trace = record(command, env={"JAVA_TOOL_OPTIONS": option} if where == "variable" else {})
    assert trace.result.stdout.endswith("done\n") and (tmp_path / "app.jsa").exists()
    assert trace.stacks().through("Shares.spin(long, int)")


def test_jdk_8_is_launched_and_attached_to(tmp_path, record):
    """Its answer to an attach has another form."""
    java = get_java(8)
    (tmp_path / "Shares.java").write_text(
        """public class Shares { static volatile long sink;
        static void spin() { for (int i = 0; i < 10000; i++) sink += i; }
        public static void main(String[] words) throws Exception {
            for (int i = 0; i < 5000; i++) spin();
            System.out.println("ready");
            while (words.length > 0 && System.in.available() == 0) spin();
            System.out.println("done"); } }"""
    )
    run(java.with_name("javac"), tmp_path / "Shares.java")
    launched = record([java, "-cp", tmp_path, "Shares"])
    with serving(java, tmp_path) as server:
        attached = attach(server, tmp_path / "attached", 0.5)
        assert traces_of_agent(server.pid) == []
    for trace in (launched, attached):
        assert trace.stacks().whole().through("Shares.spin()").through("JavaMain").through(MAIN)
        assert "warning:" not in trace.result.stderr


def test_agentpath_and_the_unloading_of_classes(java, classes, tmp_path):
    agent = f"-agentpath:{PLUGIN}=dir={tmp_path},output=none"
    run(java, agent, "-Xbatch", "-XX:TieredStopAtLevel=1", "-cp", classes, "Shares", "unload", 6)
    (log,) = logs_in(tmp_path)
    names, unloaded = {}, []
    for entry in log.records:
        if entry.type == CODE_LOAD:
            names[entry.address] = entry.name
        elif entry.type == CODE_UNLOAD:
            unloaded.append(names.pop(entry.address, None))
    assert unloaded.count("Shares$Plugin.applyAsLong(long)") >= 3


@contextlib.contextmanager
def serving(java, classes, *options, **keywords):
    """The program has to come through unharmed. From 21 on, the JVM announces an attach itself."""
    with start(java, *options, "-cp", classes, "Shares", "serve", 200, **keywords) as server:
        try:
            assert server.stdout.readline() == "ready\n"
            yield server
            output, errors = server.communicate("\n", timeout=60)
            assert output == "done\n" and server.returncode == 0
            assert all(line.startswith("WARNING: ") for line in errors.splitlines())
        finally:
            server.kill()


def check_attached(trace):
    stacks = trace.stacks("--thread", "java")
    assert (
        stacks.share(lambda s: "JavaMain" in s and MAIN in s and set(NAMES) & set(s), least=15)
        > 0.85
    )
    assert "warning:" not in trace.result.stderr


def test_attach_twice_and_idle_in_between(java, classes, tmp_path):
    with serving(java, classes) as server:
        for name in ("first", "second"):
            check_attached(attach(server, tmp_path / name, 0.7))
            assert traces_of_agent(server.pid) == []
        assert not Path(f"/tmp/.attach_pid{server.pid}").exists()


def test_attach_to_a_jvm_that_was_only_just_started(java, classes, tmp_path):
    stacks = attach_at_once([java, "-cp", classes, "Shares", "serve", 50], tmp_path / "t")
    assert stacks.through("Shares.spin(long, int)")


def test_attach_to_a_preloaded_jvm_leaves_its_log_on(classes, tmp_path):
    settings = {"LD_PRELOAD": AGENT, "JITAGENT_DIR": tmp_path / "logs", "JITAGENT_OUTPUT": "none"}
    with serving(get_java(17), classes, env=settings) as server:
        check_attached(attach(server, tmp_path / "trace", 0.7))
        assert traces_of_agent(server.pid) and len(logs_in(tmp_path / "logs")) == 1


def test_attach_to_the_jvm_of_another_user(classes, tmp_path, unprivileged):
    require(os.geteuid() == 0, "root")
    directory, as_user = unprivileged
    shutil.copytree(classes, directory / "classes").chmod(0o755)
    with serving(get_java(17), "classes", **as_user) as server:
        check_attached(attach(server, tmp_path / "trace", 0.7))


@pytest.mark.parametrize("where", ["argument", "file"])
def test_a_jvm_that_forbids_an_attach_gets_no_signal(classes, tmp_path, where):
    (tmp_path / "options").write_text("-XX:+DisableAttachMechanism")
    options = ["-XX:+DisableAttachMechanism", "-XX:-UsePerfData"]
    options = options if where == "argument" else [f"@{tmp_path}/options"]
    with serving(get_java(17), classes, *options) as server:
        result = run(JITAGENT, "record", "-o", tmp_path / "trace", "-p", server.pid, "-d", 0.1)
    assert "started with -XX:+DisableAttachMechanism" in result.stderr


def test_another_kind_of_jvm_is_left_alone_with_one_line(tmp_path):
    get_java(17)
    result = run(BUILD / "tests/strange_runtimes", PLUGIN, env={"JITAGENT_DIR": tmp_path})
    message = 'jitagent: Java code will have no names: "Eclipse OpenJ9 VM" is not HotSpot\n'
    assert (result.stdout, result.stderr) == ("done\n", message) and not logs_in(tmp_path)


def test_four_runtimes_give_one_profile(classes, workloads, mono, net10, record):
    require(jits.find_node("node"), "Node")
    commands = [
        mono.command(workloads, "split", 0.3),
        net10.command(workloads, "split", 0.3),
        [get_java(17), "-cp", classes, "Shares", "shares", 200],
        ["node", jits.NODE_PROGRAM, "shares", 200],
    ]
    script = " && ".join(" ".join(f"'{word}'" for word in command) for command in commands)
    trace = record(["sh", "-c", script])
    stacks = trace.stacks()
    for process, name in (
        ("mono", "Six("),
        ("dotnet", "Six("),
        ("java", NAMES[0]),
        ("node", "six "),
    ):
        assert stacks.where(lambda s: s[0] == process).whole().through(name).total() > 30, process
    assert trace.figure(r"([\d.]+)% of managed frames") >= 99
