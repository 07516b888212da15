"""Files that go while they are mapped, commands that change user, and two JITs in one process."""

import os
import shutil
from pathlib import Path

import pytest

from tests import support
from tests.e2e.conftest import require
from tests.support import JITAGENT, ROOT, Trace, run, start, take_perf_map

PROGRAMS = ROOT / "tests/programs"
AS_NOBODY = ["setpriv", "--reuid", 65534, "--regid", 65534, "--clear-groups"]


@pytest.fixture(params=["root", "user"])
def place(request, unprivileged):
    """A directory with the build, and the keywords for running things there."""
    directory, keywords = unprivileged
    if request.param == "root":
        require(os.geteuid() == 0, "root")
    return directory, keywords if request.param == "user" else {"cwd": directory}


def build_plugin(directory, *flags):
    source = PROGRAMS / "plugin_host.c"
    run("gcc", "-O2", source, "-o", directory / "host")
    for name, leaf in (("lib.so", "old_leaf"), ("lib.so.new", "new_leaf")):
        shared = ["-shared", "-fPIC", f"-DPLUGIN={leaf}", *flags]
        run("gcc", "-O2", *shared, source, "-o", directory / name)


def attach(directory, keywords, command, *options, before=lambda: None):
    with start(*command, **keywords) as process:
        try:
            process.stdout.readline()
            before()
            words = ["-o", "trace", "-F", 1999, "-p", process.pid, "-d", 0.5, *options]
            result = run(directory / "bin/jitagent", "record", *words, **keywords)
        finally:
            process.kill()
    return Trace(directory / "trace", result)


def check_plugin(trace, has_symbol_table):
    stacks = trace.stacks().through("plugin_work")
    assert stacks.total() >= 0.8 * trace.stacks().total()
    assert stacks.share(lambda s: s[1] == "_start" and "main" in s, least=20) >= 0.95
    assert not stacks.through("new_leaf")
    if has_symbol_table:
        assert stacks.share(lambda s: "old_leaf" in s, least=20) >= 0.9


@pytest.mark.parametrize(
    "fate, flags",
    [("delete", "-g"), ("replace", "-Wl,--build-id=none"), ("replace-late", "-g")],
)
def test_a_library_of_a_launched_program(place, fate, flags):
    directory, keywords = place
    build_plugin(directory, flags)
    words = ["record", "-o", "trace", "--", "./host", "./lib.so", fate, 0.3]
    result = run(directory / "bin/jitagent", *words, **keywords)
    assert "cannot use" not in result.stderr
    is_root = os.geteuid() == 0 and "user" not in keywords
    check_plugin(Trace(directory / "trace"), is_root or fate.endswith("-late"))


@pytest.mark.parametrize("flags", ["-Wl,--hash-style=gnu", "-Wl,--hash-style=sysv,--build-id=none"])
def test_a_library_and_a_program_that_went_before_the_attach(place, flags):
    directory, keywords = place
    build_plugin(directory, flags)
    command = [directory / "host", "./lib.so", "replace", 60]
    trace = attach(directory, keywords, command, before=(directory / "host").unlink)
    check_plugin(trace, os.geteuid() == 0 and "user" not in keywords)


def test_every_window_has_the_names(tmp_path):
    build_plugin(tmp_path, "-Wl,--build-id=none")
    command = ["./host", "./lib.so", "replace", 2.4]
    run(JITAGENT, "record", "-o", "trace", "--every", 1, "--", *command, cwd=tmp_path)
    check_plugin(Trace(tmp_path / "trace/window-000002"), False)


@pytest.mark.extended
def test_a_runtime_that_was_upgraded(place, net10, workloads):
    directory, keywords = place
    home = support.dotnet(10).resolve().parent
    copy = directory / "runtime"
    for part in ("host", "shared/Microsoft.NETCore.App"):
        shutil.copytree(home / part, copy / part)
    shutil.copy(home / "dotnet", copy)
    _, _, option, configuration, *_ = net10.command(workloads)
    files = [shutil.copy(path, directory) for path in (configuration, workloads)]
    script = '"$@" & p=$!; until grep -q libclrjit /proc/$p/maps; do sleep 0.05; done'
    script += "; sleep 0.5; echo $p; read go; bin/jitagent record -o trace -p $p -d 0.7; kill $p"
    command = [copy / "dotnet", "exec", option, *files, "split", 60]
    with start("sh", "-c", script, "sh", *command, **keywords) as shell:
        shell.stdout.readline()
        shutil.rmtree(copy)
        errors = shell.communicate("\n")[1]
    stacks = Trace(directory / "trace").stacks()
    assert stacks.share(lambda s: s[1] != "[truncated]", least=20) >= 0.9, errors
    assert stacks.through("Split").total() >= 0.5 * stacks.total(), errors


@pytest.mark.parametrize("is_private", [False, True])
def test_a_command_that_changes_user(unprivileged, runtime, workloads, is_private):
    require(os.geteuid() == 0, "root")
    directory, _ = unprivileged
    command = runtime.command(shutil.copy(workloads, directory), "split", 0.4)
    command = [shutil.copy(w, directory) if str(w).endswith(".json") else w for w in command]
    if run(*AS_NOBODY, "test", "-x", shutil.which(command[0]), status=None).returncode:
        command[0] = shutil.copytree(command[0].resolve().parent, directory / "dotnet") / "dotnet"
    (directory / "lib").chmod(0o700 if is_private else 0o755)
    logs = set(Path("/tmp/jitagent-65534").glob("*"))
    script = 'echo $$; exec "$@"'
    words = ["record", "-o", "trace", "--", *AS_NOBODY, "sh", "-c", script, "sh", *command]
    result = run(directory / "bin/jitagent", *words, cwd=directory)
    assert "warning" not in result.stderr and "cannot" not in result.stderr
    pid = result.stdout.split()[0]
    assert not set(Path("/tmp/jitagent-65534").glob(f"jit-{pid}-*")) - logs
    trace = Trace(directory / "trace")
    trace.merge_anew()
    assert trace.stacks().through("Split").total() >= 100


def test_a_second_jit(runtime, tmp_path, record):
    run(
        "gcc",
        "-O2",
        "-shared",
        "-fPIC",
        f"-I{ROOT}",
        PROGRAMS / "second_jit.c",
        "-o",
        tmp_path / "guest.so",
    )
    (tmp_path / "Host.cs").write_text(
        f'class Host {{ [System.Runtime.InteropServices.DllImport("{tmp_path}/guest.so")]'
        "static extern void run_guest(); static void Main() { run_guest(); } }"
    )
    trace = record(runtime.command(support.mcs(tmp_path / "Host.cs", tmp_path / "host.exe")))
    take_perf_map(int(trace.result.stdout))
    trace.merge_anew()
    stacks = trace.stacks().ending_in("guest_function")
    assert stacks.share(lambda s: s[1] != "[truncated]" and s[-2] == "run_guest", 200) >= 0.8
    assert stacks.through("Main").total() >= 0.8 * stacks.total()
