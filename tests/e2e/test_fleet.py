"""One recorder for a machine, always inside a PID namespace, and the recipes for running one."""

import os
import re
import shutil

import pytest

from tests import fleet, jits
from tests.e2e.conftest import require
from tests.e2e.test_install import make
from tests.e2e.test_jvm import get_java
from tests.fleet import finish, maps_of, names_by_service, terminate, wait_until
from tests.stores import Store
from tests.support import JITAGENT, NATIVE, ROOT, run

SPIN = [NATIVE, "spin", 0.15]


@pytest.fixture
def machine(extended, unprivileged):
    require(os.geteuid() == 0 and shutil.which("bwrap"), "root with bubblewrap")
    with fleet.Machine(unprivileged[0]) as machine:
        yield machine


@pytest.fixture
def store():
    with Store() as store:
        yield store


@pytest.fixture
def app(machine, workloads, net10):
    return fleet.install_app(machine.directory, workloads)


def record(machine, store, *options):
    command = [JITAGENT, "record", "-a", "--attach", "-o", "trace", "--push", store.url]
    return machine.record(*command, *options)


def test_the_capabilities_of_the_recipes_are_enough(machine, store, app):
    """`make soak` shows that none of them can go."""
    java = [get_java(17), "-cp", jits.compile_java(machine.directory / "app")]
    assert fleet.faults_with(fleet.capabilities(), machine, store, app, java) == []
    runtimes = {r.labels["service_name"]: r.labels.get("runtime") for r in store.accepted()}
    assert runtimes["boxed"] == ".NET" and runtimes["java"] not in (None, ".NET")
    assert fleet.WORK not in names_by_service(store)["java"]


def test_what_is_left_is_untouched_and_a_failure_is_told_once(machine, store, app, workloads):
    left = [machine.serve("hidden-early", *app, "wait")]
    options = ["--leave", "env=PRIVATE=y*,name=hidden-*", "--every", 0.5, "--keep", 1000, "-F", 199]
    recorder = record(machine, store, *options)
    left.append(machine.serve("private", *app, "wait", PRIVATE="yes"))
    closed = machine.serve("closed", *app, "wait", DOTNET_EnableDiagnostics=0)
    bare = machine.serve("bare", "mono", workloads, "wait")
    taken = machine.serve("taken", *app, "wait", PRIVATE="no")
    # It is taken until it starts the other program.
    shutil.copy(NATIVE, machine.directory / "hidden-tool")
    shell = machine.serve("shell", "sh", "-c", "echo ready; read x; exec ./hidden-tool spin 0.2")
    assert wait_until(lambda: ".log" in maps_of(taken))
    finish(shell)
    assert wait_until(lambda: "cannot attach" in recorder.messages())
    assert not any("jitagent" in maps_of(each).replace(str(ROOT), "") for each in left)
    assert terminate(recorder) == 0
    for server in *left, closed, bare, taken:
        finish(server)
    cannot, unnamed = sorted(re.findall(r"warning: (.*)", recorder.messages()))
    assert "cannot attach to .NET" in cannot and "1 process has no names: Mono" in unnamed
    services = set(names_by_service(store))
    assert "taken" in services and not services & {"private", "hidden-early"}
    windows = list(machine.directory.glob("trace/window-*"))
    assert len(windows) > 2
    for window in windows:
        stored = run("perf", "script", "-D", "-i", window / "perf.data", status=None, text=False)
        assert b"PERF_RECORD_COMM" in stored.stdout and b"hidden" not in stored.stdout
        assert not re.search("hidden|private", (window / "manifest").read_text())


def test_programs_outside_the_namespace_are_not_called_the_kernel(machine, store):
    """As in a pod without hostPID."""
    recorder = machine.record(JITAGENT, "record", "-a", "-F", 99, "-o", "t", "--push", store.url)
    run(*SPIN)
    assert terminate(recorder) == 0
    services = set(names_by_service(store))
    assert "outside_pid_namespace" in services and "kernel" not in services


@pytest.mark.parametrize(
    "rules, expected",
    [
        (["--take", "name=a", "--take", "env=TEAM"], {"a", "b"}),
        (["--take", "cgroup=/*", "--leave", "env=TEAM=blue"], {"a", "c"}),
        (["--take", "name=sh", "--leave", "cgroup=/*"], set()),
        (["--take", "cgroup=no.slice,name=c"], {"c"}),
    ],
)
def test_rules_and_the_last_window(machine, store, rules, expected):
    """No window ends by itself, so all comes from the flush."""
    recorder = record(machine, store, *rules, "--every", 600, "-F", 499)
    spin = "i=0; while [ $i -lt 30000 ]; do i=$((i+1)); done; echo ready; read x"
    for name, variables in {"a": {}, "b": {"TEAM": "blue"}, "c": {}}.items():
        machine.serve(name, "sh", "-c", spin, **variables)
    assert terminate(recorder) == 0
    services = set(names_by_service(store))
    assert (services & set("abc") if rules[1] == "cgroup=/*" else services) == expected


def test_the_default_rate_can_be_left_on(machine, store):
    assert (
        machine.start(
            JITAGENT, "record", "-a", "-o", "trace", "--push", store.url, "--", *SPIN
        ).wait()
        == 0
    )
    events = run("perf", "evlist", "-F", "-i", machine.directory / "trace/window-000001/perf.data")
    assert "sample_freq=19\n" in events.stdout


def test_kernel_frames_have_names_in_every_window(machine, store):
    """They come from symbols that were read once, and each window keeps its own."""
    options = ["-a", "-o", "trace", "--push", store.url, "--every", 0.2, "--keep", 1000, "-F", 999]
    command = ["--take", "name=native", "--", NATIVE, "syscalls", 0.6]
    assert machine.start(JITAGENT, "record", *options, *command).wait() == 0
    named = [r for r in store.accepted() if {"do_syscall_64", "el0_svc"} & set(r.strings)]
    assert len(named) > 1 and len(list(machine.directory.glob("trace/*/kallsyms"))) > 1


def test_processes_that_are_closed_to_it_are_told_of(machine, store, app):
    machine.serve("early", *fleet.AS_NOBODY, *app, "wait")
    kept = [name for name in fleet.capabilities() if name != "SYS_PTRACE"]
    command = [*fleet.command_of("daemonset", store, machine.directory)[:-2], "--every", 0.3]
    recorder = machine.record(*fleet.confined(kept, machine.directory), *command)
    assert recorder.messages().count("warning: cannot") == 1
    machine.serve("late", *fleet.AS_NOBODY, *app, "wait")
    assert wait_until(lambda: recorder.messages().count("warning: cannot") > 1, 30)
    assert terminate(recorder) == 0 and recorder.messages().count("warning: cannot") == 2


def test_the_wrapper_needs_no_privilege(machine, store, app):
    context = fleet.container_of("wrapper")["securityContext"]
    assert context["capabilities"] == {"drop": ["ALL"]} and context["runAsUser"] == 65534
    machine.directory.chmod(0o777)
    _, *words, _, _ = fleet.command_of("wrapper", store, machine.directory)
    limits = [*fleet.AS_NOBODY, "--no-new-privs", "--bounding-set=-all"]
    finish(machine.serve("", *limits, machine.directory / "bin/jitagent", *words, *app, "serve"))
    assert any(name.startswith("Shop.") for name in names_by_service(store)["shop"])


def test_the_unit_is_installed_valid_and_confined(extended, tmp_path):
    require(shutil.which("systemd-analyze"), "systemd")
    prefix = tmp_path / "my & tools"
    make("install", f"PREFIX={prefix}")
    unit = prefix / "lib/systemd/system/jitagent.service"
    assert not list(prefix.glob("**/*.wants"))
    assert run("systemd-analyze", "verify", "--man=no", unit).stderr == ""
    run("systemd-analyze", "security", "--offline=true", "--threshold=45", unit)
    (bounds,) = re.findall(r"^CapabilityBoundingSet=(.*)", unit.read_text(), re.M)
    assert bounds.split() == [f"CAP_{name}" for name in fleet.capabilities()]
    settings = (prefix / "share/doc/jitagent/examples/jitagent.env").read_text()
    used = re.findall(r"\$\{?(\w+)", unit.read_text())
    assert used == re.findall(r"^(\w+)=", settings, re.M) == ["STORE_URL", "OPTIONS"]


@pytest.mark.parametrize(
    "options, reason",
    [
        (["--take", "name=a"], "go with -a"),
        (["-a", "--leave", "shop"], "not 'shop'"),
        (["-a", "--leave", "name=a,"], "not ''"),
        (["-a", "--take", "env==1"], "not 'env==1'"),
        (["-a", "--take", "cgroup="], "not 'cgroup='"),
        (["-a", "--sched", "--leave", "name=a"], "name every process"),
    ],
)
def test_wrong_rules(options, reason, tmp_path):
    result = run(JITAGENT, "record", *options, "--", "true", cwd=tmp_path, status=2)
    assert reason in result.stderr and list(tmp_path.iterdir()) == []
