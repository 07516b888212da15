"""Processes with namespaces of their own, recorded from outside."""

import contextlib
import json
import os
import shutil
import signal
from pathlib import Path

import pytest

from tests import jits, support
from tests.e2e.conftest import require
from tests.e2e.test_attach import attach, check_named_and_whole
from tests.e2e.test_jvm import check_attached, get_java
from tests.support import JITAGENT, MERGE, NATIVE, Trace, run, start, wait_until

SYSTEM = [path for path in ("/usr", "/etc", "/lib", "/lib64", "/bin") if os.path.exists(path)]


def container(runtime, app, *extra):
    """bubblewrap, with none of the paths that we know the program and its runtime by."""
    command = ["bwrap", "--unshare-all", "--die-with-parent", "--uid", 1234, "--gid", 1234]
    for path in SYSTEM:
        command += ["--ro-bind", path, path]
    command += ["--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp", "--ro-bind", app, "/app"]
    if runtime.is_mono:
        return [*command, *extra, "mono", "/app/shop.exe"]
    shutil.copy(runtime.command("")[3], app / "shop.runtimeconfig.json")
    command += ["--ro-bind", app.parent / f"{runtime.name}", "/opt/runtime"]
    host = Path("/opt/runtime", *Path(runtime.command("")[0]).resolve().parts[-3:])
    return [*command, *extra, host, "/app/shop.exe"]


@pytest.fixture
def app(unprivileged, workloads):
    directory, as_user = unprivileged
    require("user" in as_user and shutil.which("bwrap"), "root with bubblewrap")
    (directory / "app").mkdir()
    for suffix in ("", ".mdb"):
        shutil.copy(f"{workloads}{suffix}", directory / "app")
    for major in (8, 10):
        if support.dotnet(major):
            (directory / f"net{major}").symlink_to(support.dotnet(major).resolve().parents[2])
    return directory / "app"


def innermost(pid):
    children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    return innermost(int(children[0])) if children else pid


@contextlib.contextmanager
def serving_in(command, unprivileged, **options):
    """As another user, who has to come through unharmed. Gives a stand-in with the inner pid."""
    with start(*command, "serve", **unprivileged[1], **options) as server:
        try:
            assert server.stdout.readline() == "ready\n", server.stderr.read()
            yield type("Inner", (), {"pid": innermost(server.pid), "outer": server})
            if server.returncode is None:
                assert server.communicate("\n", timeout=60) == ("done\n", "")
            assert server.returncode == 0
        finally:
            server.kill()


def agent_in(unprivileged):
    preload = ["--setenv", "LD_PRELOAD", "/agent/libjitagent.so"]
    return ["--ro-bind", unprivileged[0] / "lib", "/agent", *preload]


def test_attach_from_the_host(coreclr, app, unprivileged, tmp_path):
    with serving_in(container(coreclr, app), unprivileged) as server:
        for name in ("first", "second"):
            trace = attach(server, tmp_path / name)
            check_named_and_whole(trace)
        left = [path.name for path in Path(f"/proc/{server.pid}/root/tmp").glob(".jitagent-*/*")]
        assert "libjitagent.so" in left and not any(name.endswith(".log") for name in left)
        assert trace.stacks("--pid", server.pid) == trace.stacks()
        assert "[container" not in trace.report("--lines").stdout


def test_noexec_tmp_is_passed_over(net10, app, unprivileged, tmp_path):
    with serving_in(container(net10, app, "--tmpfs", "/var/tmp"), unprivileged) as server:
        run("nsenter", "-m", "-t", server.pid, "mount", "-o", "remount,bind,noexec", "/tmp")
        check_named_and_whole(attach(server, tmp_path / "trace"))
        assert list(Path(f"/proc/{server.pid}/root/var/tmp").glob(".jitagent-*"))


def stop_with_a_passing_thread(pid):
    """Returns the thread's id; or None, and the process runs on."""

    def threads():
        with contextlib.suppress(OSError):
            return [path.read_text() for path in Path(f"/proc/{pid}/task").glob("*/stat")]

    os.kill(pid, signal.SIGSTOP)
    wait_until(lambda: all(") T " in stat for stat in threads() or [""]))
    found = [int(stat.split()[0]) for stat in threads() if "(passing)" in stat]
    return found[0] if found else os.kill(pid, signal.SIGCONT)


def test_preloaded_agent_and_a_container_that_ends(mono, app, unprivileged, tmp_path):
    with serving_in(container(mono, app, *agent_in(unprivileged)), unprivileged) as server:
        with start(JITAGENT, "record", "-o", tmp_path / "t", "-p", server.pid) as recorder:
            assert "recording process" in recorder.stderr.readline()
            with pytest.raises(Exception, match="timed out"):
                recorder.wait(1.5)
            # A thread's inner id can be read only while it lives.
            passing = wait_until(lambda: stop_with_a_passing_thread(server.pid))
            wait_until(lambda: f"inner-tid {passing} " in (tmp_path / "t/manifest").read_text())
            os.kill(server.pid, signal.SIGCONT)
            assert server.outer.communicate("\n", timeout=60) == ("done\n", "")
            summary = recorder.stderr.read()
    trace = Trace(tmp_path / "t", type("Result", (), {"stderr": summary}))
    check_named_and_whole(trace)
    assert trace.stacks("--lines").ending_in("Shop.Names.Lines(int) (Workloads.cs:")
    lines = run(JITAGENT, "events", trace.path, "--json").stdout.splitlines()
    compilers = {event["tid"] for event in map(json.loads, lines) if event["event"] == "jit"}
    assert passing in compilers, "the log's threads have the ids that samples have"


def test_perf_map_in_a_private_tmp(mono, app, unprivileged, tmp_path):
    command = container(mono, app, "--setenv", "MONO_ENV_OPTIONS", "--jitmap")
    with serving_in(command, unprivileged) as server:
        trace = attach(server, tmp_path / "trace", 0.5)
    assert trace.stacks().ending_in("Shop.Names:Lines")
    assert os.listdir(trace.path / "logs") == [f"perf-{server.pid}.map"]


def test_a_command_that_makes_a_container(mono, workloads, record):
    namespaces = ["unshare", "--user", "--map-root-user", "--pid", "--fork", "--mount-proc"]
    stacks = record([*namespaces, *mono.command(workloads, "split", 0.6)]).stacks()
    assert stacks.share(lambda stack: "Shop.Program.Main(string[])" in stack) > 0.7


@pytest.mark.parametrize("link", ["absolute", "relative"])
def test_no_link_leads_out_of_the_root(mono, app, unprivileged, tmp_path, link):
    """The host has symbols, source and a perf map that only a link could get at."""
    secrets = tmp_path / "secrets"
    secrets.mkdir()
    shutil.move(app / "shop.exe.mdb", secrets)
    (secrets / "map").write_text("1000 7fffffffffff from the host\n")
    target = f"{'../' * 20 if link == 'relative' else ''}{secrets}"
    (app / "shop.exe.mdb").symlink_to(f"{target}/shop.exe.mdb")
    with serving_in(container(mono, app, *agent_in(unprivileged)), unprivileged) as server:
        lines = attach(server, tmp_path / "agent", 0.4).stacks("--lines")
    assert lines.ending_in("Shop.Names.Lines(int) (IL_") and not lines.through("Workloads.cs")
    command = container(mono, app, "--symlink", f"{target}/map", "/tmp/perf-2.map")
    with serving_in(command, unprivileged) as server:
        trace = attach(server, tmp_path / "map", 0.2)
    assert trace.stacks() and not trace.stacks().through("from the host")


def test_source_text_is_not_taken_from_the_host(app, unprivileged, tmp_path):
    """Its debug information names a file that the host has and the container has not."""
    shutil.copy(NATIVE, app)
    command = container(support.Runtime("mono"), app)[:-2]
    script = "echo ready; exec /app/native spin 1.5"
    with start(*command, "sh", "-c", script, **unprivileged[1]) as program:
        assert program.stdout.readline() == "ready\n"
        trace = attach(type("Inner", (), {"pid": innermost(program.pid)}), tmp_path / "t", 0.7)
    listing = run(JITAGENT, "annotate", trace.path, "spin").stdout
    assert "native.c:" in listing and "the hot line" not in listing


@pytest.mark.extended
def test_attach_to_a_jvm_from_the_host(app, unprivileged, tmp_path):
    java = get_java(17)
    jits.compile_java(app)
    command = [*container(support.Runtime("mono"), app)[:-2], java, "-cp", "/app", "Shares"]
    with start(*command, "serve", 200, **unprivileged[1]) as server:
        try:
            assert server.stdout.readline() == "ready\n", server.stderr.read()
            inner = type("Inner", (), {"pid": innermost(server.pid)})
            check_attached(attach(inner, tmp_path / "trace", 0.7))
            assert server.communicate("\n", timeout=60) == ("done\n", "")
        finally:
            server.kill()


def test_a_long_value_in_the_manifest_is_one_fact(trace_copy):
    """A container chooses its JITAGENT_DIR, and the recorder notes that."""
    with open(trace_copy.path / "manifest", "a") as manifest:
        for length in (4095, 8191, 16383, 65535):
            print("log-directory /".ljust(length, "x") + "warning its tail", file=manifest)
    assert "its tail" not in run(MERGE, trace_copy.path).stderr
