"""Commands that clear the environment before they start a runtime."""

import os
import shlex
import shutil

import pytest

from tests.e2e.conftest import require
from tests.support import Trace, run

DAEMON = "daemon"  # unlike nobody, it has a home to log in to


def as_other_user(tool, command):
    if tool == "sudo":
        return ["sudo", "-u", DAEMON, *command]
    return [tool, "-s", "/bin/sh", "-", DAEMON, "-c", shlex.join(map(str, command))]


@pytest.mark.parametrize("tool", ["sudo", "su", "runuser"])
def test_a_runtime_that_cannot_be_attached_to(unprivileged, mono, workloads, tool):
    require(os.geteuid() == 0, "root")
    require(shutil.which(tool), tool)
    directory, _ = unprivileged
    (directory / "lib").chmod(0o700)
    program = shutil.copy(workloads, directory)
    script = f"id -un; echo $SECRET; exec mono {program} split 0.3"
    words = ["record", "-o", "trace", "--", *as_other_user(tool, ["sh", "-c", script])]
    result = run(directory / "bin/jitagent", *words, cwd=directory, env={"SECRET": "kept out"})
    assert result.stdout.startswith(f"{DAEMON}\n\n") and "warning" not in result.stderr
    assert Trace(directory / "trace").stacks().through("Split").whole().total() >= 50


def test_a_runtime_behind_a_script_is_attached_to(unprivileged, net10, workloads):
    require(os.geteuid() == 0, "root")
    directory, _ = unprivileged
    command = net10.command(shutil.copy(workloads, directory), "split", 2)
    command = [shutil.copy(w, directory) if str(w).endswith(".json") else w for w in command]
    if run("runuser", "-u", DAEMON, "--", "test", "-x", command[0], status=None).returncode:
        command[0] = shutil.copytree(command[0].resolve().parent, directory / "dotnet") / "dotnet"
    script = shlex.join(as_other_user("su", command))
    result = run(
        directory / "bin/jitagent", "record", "-o", "trace", "--", "sh", "-c", script, cwd=directory
    )
    assert "warning" not in result.stderr
    trace = Trace(directory / "trace")
    trace.merge_anew()
    assert trace.stacks().through("Split").whole().total() >= 50
