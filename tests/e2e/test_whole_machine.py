"""`record -a`, always inside a PID namespace that has only the test's own processes."""

import os
import shlex

import pytest

from tests.e2e.conftest import require
from tests.support import AGENT, JITAGENT, Trace, run


def words(command):
    return shlex.join(map(str, command))


@pytest.fixture
def machine(kernel, mono, net10, workloads, tmp_path):
    """Records three servers, one with the agent. Returns the trace and what they had mapped."""
    require(os.geteuid() == 0, "root")

    def record(*options):
        agent = ["env", f"LD_PRELOAD={AGENT}", "JITAGENT_OUTPUT=none", f"JITAGENT_DIR={tmp_path}/l"]
        servers = {  # the slowest to start comes first, while the CPUs are free
            "dotnet": net10.command(workloads, "serve"),
            "preloaded": [*agent, *mono.command(workloads, "serve")],
            "bare": mono.command(workloads, "serve"),
        }
        script = ["mkfifo stop; exec 3<>stop"]
        for name, command in servers.items():
            script += [f"mkfifo {name}.out; nice {words(command)} <stop >{name}.out 3>&- &"]
            script += [f"{name}=$!"]
            script += [f"exec {{{name}_out}}<{name}.out; read -r -u ${name}_out"]
        script += [words([JITAGENT, "record", "-o", "trace", "-a", "-d", 1.5, *options])]
        script += ["echo $dotnet $preloaded $bare; grep -c jitagent /proc/$dotnet/maps"]
        script += ["exec 3>&-; wait $preloaded && wait $bare && wait $dotnet"]
        namespace = ["unshare", "--pid", "--fork", "--mount-proc", "--kill-child"]
        result = run(*namespace, "bash", "-c", "\n".join(script), cwd=tmp_path)
        *pids, mappings = map(int, result.stdout.split())
        return Trace(tmp_path / "trace", result), dict(zip(servers, pids)), mappings

    return record


def is_named(trace, pid):
    return bool(trace.stacks("--pid", pid).through("Shop.Server.Work()").whole())


def test_loads_nothing_and_lists_what_it_could_not_name(machine):
    trace, pids, mappings = machine()
    assert mappings == 0 and not (trace.path / "glue").exists()
    assert [is_named(trace, pid) for pid in pids.values()] == [False, True, False]
    (warning,) = [line for line in trace.result.stderr.splitlines() if "has no names" in line]
    assert f"Mono in mono (pid {pids['bare']})" in warning and "2 processes" in warning
    assert f".NET in dotnet (pid {pids['dotnet']})" in warning


def test_attaches_when_asked(machine):
    trace, pids, mappings = machine("--attach")
    assert mappings > 0 and "CORINFO_HELP_NEWSFAST" in (trace.path / "glue").read_text()
    assert [is_named(trace, pid) for pid in pids.values()] == [True, True, False]
    assert "1 process has no names: Mono" in trace.result.stderr


@pytest.mark.kernel
def test_needs_a_privilege(unprivileged):
    directory, as_user = unprivileged
    with open("/proc/sys/kernel/perf_event_paranoid") as setting:
        require("user" in as_user and int(setting.read()) > 0, "a user without that privilege")
    result = run(directory / "bin/jitagent", "record", "-a", "-d", 0.1, status=1, **as_user)
    assert "CAP_PERFMON" in result.stderr and not (directory / "jitagent.trace").exists()


@pytest.mark.parametrize("options", [["--attach", "true"], ["-a", "-p", 1], ["--keep", 2, "true"]])
def test_wrong_usage(options, tmp_path):
    run(JITAGENT, "record", *options, cwd=tmp_path, status=2)
    assert list(tmp_path.iterdir()) == []
