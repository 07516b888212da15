"""A message names a cause only if that is the cause."""

import os
import shutil
from pathlib import Path

import pytest

from tests.e2e.conftest import get_runtime, require
from tests.e2e.test_attach import attach, serving
from tests.support import BUILD, JITAGENT, NATIVE, run


def test_events_that_a_runtime_lacks_are_not_said_to_be_absent(record, tmp_path):
    node = shutil.copy(NATIVE, tmp_path / "node")
    trace = record([node, "spin", 0.05], "--events", "alloc")
    assert "--events records nothing of Node" in trace.report().stderr
    assert "--events" not in record([node, "spin", 0.05]).result.stderr


@pytest.mark.parametrize("sampler", ["perf", "timer"])
def test_a_short_program_is_not_said_to_gain_privileges(record, sampler):
    trace = record(["sh", "-c", "for i in 1 2 3 4 5; do /bin/true; done"], "--sampler", sampler)
    assert "stopped sampling" not in trace.result.stderr


def test_a_program_that_gains_privileges(unprivileged):
    require(os.geteuid() == 0, "root")
    directory, as_user = unprivileged
    program = directory / "privileged"
    shutil.copy(NATIVE, program)

    def messages():
        command = ["sh", "-c", f"{program} spin 0.05; true"]
        return run(directory / "bin/jitagent", "record", "-o", "gains", *command, **as_user).stderr

    assert "stopped sampling" not in messages()
    program.chmod(0o4755)
    assert "the kernel stopped sampling privileged" in messages()
    counting = [directory / "bin/jitagent", "stat", "-e", "page-faults", program, "spin", 0.01]
    assert "is set-user-ID, so the kernel stops" in run(*counting, **as_user).stderr


@pytest.mark.parametrize(
    "fault, cause",
    [
        ("long", "TMPDIR is too long"),
        ("absent", "there is no directory"),
        ("cleaned", "has been removed"),
        ("off", "started with DOTNET_EnableDiagnostics_IPC=0"),
    ],
)
def test_a_missing_diagnostics_socket(net10, workloads, tmp_path, unprivileged, fault, cause):
    directory = unprivileged[0] / (fault + "t" * 120 * (fault == "long"))  # a short path
    if fault != "absent":
        directory.mkdir()
    variables = {"TMPDIR": directory, "DOTNET_EnableDiagnostics_IPC": int(fault != "off")}
    with serving(net10, workloads, env=variables) as server:
        if fault == "cleaned":
            next(directory.glob("dotnet-diagnostic-*")).unlink()
        told = attach(server, tmp_path / "trace", 0.01).result.stderr
        assert cause in told and "DOTNET_EnableDiagnostics=0" not in told
        assert cause in run(JITAGENT, "doctor", "-p", server.pid, status=1).stdout


@pytest.mark.extended
@pytest.mark.parametrize("length", [93, 94, 200])
def test_attach_with_a_long_tmpdir(workloads, tmp_path, unprivileged, length):
    """The first cuts the socket's name and the others leave it none, which only one process in a
    network namespace can have."""
    directory = Path(f"{unprivileged[0]}/".ljust(length, "t"))
    directory.mkdir()
    with serving(get_runtime("net8"), workloads, env={"TMPDIR": directory}) as server:
        assert "loads the plugin" in run(JITAGENT, "doctor", "-p", server.pid).stdout
        trace = attach(server, tmp_path / "trace", 0.3)
    assert "warning:" not in trace.result.stderr and trace.stacks().through("Shop.Server.Work()")


def test_attach_with_a_relative_tmpdir(net10, workloads, tmp_path):
    (tmp_path / "sockets").mkdir()
    with serving(net10, workloads, env={"TMPDIR": "sockets"}, cwd=tmp_path) as server:
        trace = attach(server, tmp_path / "trace", 0.3)
    assert "warning:" not in trace.result.stderr and trace.stacks().through("Shop.Server.Work()")


def test_a_missing_interpreter_is_not_a_missing_command(record, tmp_path):
    (tmp_path / "script").write_text("#!/no/such/shell\n")
    (tmp_path / "script").chmod(0o755)
    assert "interpreter" in record(["script"], env={"PATH": tmp_path}, status=1).result.stderr


def test_an_option_without_effect_is_pointed_out(small_trace, tmp_path):
    assert "--method has no effect" in small_trace.report("-f", "folded", "-m", "first").stderr
    assert not small_trace.report("-f", "callers", "-m", "first", "-n", 3).stderr
    viewing = [BUILD / "bin/jitagent-perfcollect", "view", tmp_path / "absent", "-pid", 1]
    assert "-pid has no effect on view" in run(*viewing, status=1).stderr


def test_a_view_that_was_asked_for_but_never_reported(record):
    said = record(["true"], "--events", "locks").report("--view", "locks", status=1).stderr
    assert "holds no waits for locks" in said and "a runtime that reports them" in said
