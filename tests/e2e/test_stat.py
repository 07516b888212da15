"""`jitagent stat`, with perf as the judge. Hardware counters are played by a preloaded library
where the machine has none."""

import json
import os
import signal

import pytest

from tests.counting import COUNTED, counted, pretending, running, waiting, with_own_mounts
from tests.e2e.conftest import require
from tests.support import JITAGENT, run

STAT = [JITAGENT, "stat", "--json"]
FAULTS = [*STAT, "-e", "page-faults"]


@pytest.fixture
def root(extended):
    require(os.geteuid() == 0, "root")


def rows_of(text):
    return [json.loads(line) for line in text.splitlines() if line.startswith("{")]


def totals_of(text, key="count"):
    return {row["event"]: row.get(key) for row in rows_of(text) if row.get("total")}


def near(count):
    """A process faults a few dozen times to start."""
    return pytest.approx(count + 50, abs=55)


def perf_stat(events, command):
    text = run(*with_own_mounts("perf", "stat", "-x;", "-e", events, "--", *command)).stderr
    return {row[2]: float(row[0]) for row in (line.split(";") for line in text.splitlines())}


def test_agrees_with_perf(root):
    events = "page-faults,minor-faults:u,page-faults:k,syscalls:sys_enter_read"
    command = counted("touch 4000 thread fill 3000 fork read 1 500 exec touch 2000")
    ours = totals_of(run(*STAT, "-e", events, "--", *command).stdout)
    assert ours == pytest.approx(perf_stat(events, command), rel=0.02)
    assert ours["syscalls:sys_enter_read"] == 3500


def test_agrees_with_perf_on_a_runtime(root, mono, workloads, tmp_path):
    """In one run, because two differ. So perf also counts the faults of jitagent itself."""

    def both(*command):
        ours = [*FAULTS, "-o", tmp_path / "rows", "--", *command]
        theirs = perf_stat("page-faults", ours)["page-faults"]
        return totals_of((tmp_path / "rows").read_text())["page-faults"], theirs

    ours, theirs = both("sh", "-c", "for i in 1 2 3 4 5; do mono $0 sort 0.01; done", workloads)
    ours_idle, theirs_idle = both("true")
    assert ours - ours_idle == pytest.approx(theirs - theirs_idle, rel=0.02) and ours > 2000


def test_hardware_agrees_with_perf(root):
    if "has none" in run(*STAT, "-e", "instructions", "true", status=None).stderr:
        pytest.skip("this machine has no hardware counters")
    command = counted("read 1 1000000")
    ours = run(*STAT, "-e", "instructions:u,branch-misses:u", "--", *command).stdout
    theirs = perf_stat("instructions:u", command)["instructions:u"]
    assert totals_of(ours)["instructions:u"] == pytest.approx(theirs, rel=0.02)
    assert totals_of(ours, "per_thousand_instructions")["branch-misses:u"] < 1000


def test_intervals_add_up_and_totals_come_last():
    command = counted("touch 1000 sleep 250 touch 2000 exit 3")
    rows = rows_of(run(*FAULTS, "-e", "timer", "-d", 0.05, "--", *command, status=3).stdout)
    assert [row["event"] for row in rows[-2:] if row["total"]] == ["page-faults", "timer"]
    *intervals, total = [row for row in rows if row["event"] == "page-faults"]
    assert len(intervals) >= 2 and total["count"] == near(3000)
    assert sum(row["count"] for row in intervals) == total["count"]
    assert sum(row["seconds"] for row in intervals) == pytest.approx(total["seconds"], abs=1e-3)
    assert total["rate"] == pytest.approx(total["count"] / total["seconds"], rel=1e-3)


def test_table():
    lines = run(JITAGENT, "stat", "-e", "faults", *counted("touch 1000")).stdout.splitlines()
    assert lines[0].split() == ["seconds", "event", "scope", "count", "per", "second"]
    assert lines[1].split()[:2] == ["total", "faults"] and int(lines[1].split()[3]) == near(1000)


def test_kernel_row(root):
    result = run(*FAULTS, "-e", "timer", "--kernel", "--", *counted("touch 1000 fill 3000"))
    counts = totals_of(result.stdout)
    assert (counts["page-faults"], counts["page-faults:k"]) == (near(1000), near(3000))
    scopes = {"page-faults": "user", "page-faults:k": "kernel", "timer": "all"}
    assert totals_of(result.stdout, "scope") == scopes


@pytest.mark.parametrize("ending", ["exit", "interrupt"])
def test_running_process(ending):
    with waiting("touch 5000 thread wait touch 1000 thread touch 2000 wait") as process:
        with running(*FAULTS, "-d", 0.02, "--target-pid", process.pid) as tool:
            assert json.loads(tool.stdout.readline())["count"] < 10
            process.go()
            assert process.stdout.readline() == "ready\n"
            process.go() if ending == "exit" else tool.send_signal(signal.SIGINT)
            assert totals_of(tool.stdout.read())["page-faults"] == near(3000)
            assert tool.wait() == 0
        assert ending == "exit" or process.poll() is None


@pytest.mark.parametrize("options", [[], ["--real-target", "counted"]])
def test_time_limit_ends_the_command(options):
    script = f"{COUNTED} touch 1000; exec sleep 100"
    result = run(*FAULTS, *options, "--time-limit", 1, "sh", "-c", script, timeout=60)
    assert totals_of(result.stdout, "seconds")["page-faults"] >= 1
    assert "left running" not in result.stderr


@pytest.fixture
def decoy(tmp_path):
    (tmp_path / "decoy").write_bytes(COUNTED.read_bytes())
    (tmp_path / "decoy").chmod(0o755)
    return tmp_path / "decoy"


@pytest.mark.parametrize(
    "script, status",
    [
        ("{decoy} touch 5000; {real} touch 1000; {real} thread touch 2000; exit 4", 4),
        ("{decoy} thread touch 5000; exec {real} touch 3000 exit 5", 5),
        ("trap '{real} touch 3000; exit 6' USR2; kill -USR2 $$; exit 1", 6),
    ],
)
def test_real_target(decoy, script, status):
    command = ["sh", "-c", script.format(decoy=decoy, real=COUNTED)]
    result = run(*FAULTS, "--real-target", "counted", "--", *command, status=status)
    assert totals_of(result.stdout)["page-faults"] == near(3000)


def test_real_target_itself_is_not_traced():
    result = run(*FAULTS, "--real-target", "cat", "sh", "-c", "cat /proc/self/status; :")
    assert "TracerPid:\t0\n" in result.stdout


def test_real_target_that_never_runs(decoy):
    result = run(*FAULTS, "--real-target", "mono", "sh", "-c", f"{decoy}; :", status=1)
    assert "no program named 'mono'" in result.stderr and "sh, decoy" in result.stderr
    assert not result.stdout


def test_real_target_under_a_running_launcher():
    with running("sh", "-c", f"{COUNTED} wait touch 3000 & echo $! >&2; wait; ls") as launcher:
        pid = int(launcher.stderr.readline())
        launcher.stdout.readline()
        with running(*FAULTS, "-d", 0.02, "--real-target", "counted", "-p", launcher.pid) as tool:
            tool.stdout.readline()
            os.kill(pid, signal.SIGUSR1)
            assert totals_of(tool.stdout.read())["page-faults"] == pytest.approx(3000, abs=20)


@pytest.mark.parametrize("options", [[], ["--real-target", "counted"]])
def test_persist(options):
    command = counted("detach sleep 300 detach touch 3000")
    result = run(*FAULTS, *options, "--persist", "--", *command)
    assert totals_of(result.stdout)["page-faults"] == near(3000)


def test_without_persist_survivors_are_named():
    with running(*FAULTS, "sh", "-c", "exec 3<&0; cat <&3 >/dev/null 2>&1 &") as tool:
        assert "--persist" in tool.stderr.read()


@pytest.mark.parametrize("options", [[], ["-e", "page-faults,cycles"], ["-e", "l2cache_miss"]])
def test_no_hardware_counters(options, tmp_path):
    command = [*STAT, *options, "--", "touch", tmp_path / "ran"]
    result = run(*command, env=pretending("no-counters"), status=1)
    assert "hardware counters" in result.stderr and "-e page-faults" in result.stderr
    assert not result.stdout and not (tmp_path / "ran").exists()


def test_default_is_dtlb_misses_per_thousand_instructions():
    result = run(*STAT, "--", *counted("touch 3000"), env=pretending("counters"))
    assert totals_of(result.stdout) == {"dtlb_miss": near(3000)}
    assert totals_of(result.stdout, "per_thousand_instructions") == {"dtlb_miss": 2}


def test_multiplexed_events_are_scaled():
    arguments = ["-e", "itlb_miss,instructions", "--", *counted("touch 3000")]
    result = run(*STAT, *arguments, env=pretending("counters turns"))
    assert totals_of(result.stdout)["itlb_miss"] == near(3000)
    assert totals_of(result.stdout, "running") == {"itlb_miss": 0.25, "instructions": 1}
    table = run(JITAGENT, "stat", *arguments, env=pretending("counters turns")).stdout
    assert "scaled from 25.0%" in table and "per 1000 instructions" in table
    result = run(*STAT, *arguments, env=pretending("counters starved"))
    assert totals_of(result.stdout)["itlb_miss"] is None


def test_ordinary_user(root, unprivileged):
    directory, as_user = unprivileged
    with open("/proc/sys/kernel/perf_event_paranoid") as setting:
        require(int(setting.read()) == 2, "kernel.perf_event_paranoid of 2")
    stat = [directory / "bin/jitagent", "stat", "--json", "-e"]
    result = run(*stat, "faults", "--real-target", "ls", "sh", "-c", "ls; :", **as_user)
    assert totals_of(result.stdout, "scope") == {"faults": "user"}
    assert "user code only" in result.stderr
    for arguments in (["context-switches"], ["faults", "--kernel"]):
        result = run(*stat, *arguments, "true", status=1, **as_user)
        assert "perf_event_paranoid=1" in result.stderr
    with waiting("wait") as process:
        result = run(*stat, "faults", "-p", process.pid, status=1, **as_user)
    assert "another user's" in result.stderr


@pytest.mark.parametrize(
    "arguments, status, message",
    [
        ([], 2, "too few arguments"),
        (["-p", 2**22 + 1, "true"], 2, "not both"),
        (["-d", "0", "true"], 2, "-d takes a number"),
        (["-p", 2**22 + 1], 1, "no process"),
        (["-p", f"{2**22 + 1}.5"], 2, "-p takes a whole number"),
        (["no-such-command"], 1, "command not found"),
        (["--real-target", "x", "no-such-command"], 1, "command not found"),
        (["--vmlinux", "/no/such/vmlinux", "true"], 1, "/no/such/vmlinux"),
        (["-o", "/no/such/file", "true"], 1, "cannot write /no/such/file"),
        (["-o", "/dev/full", "true"], 1, "No space"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_errors(arguments, status, message):
    result = run(*FAULTS, *arguments, status=status, timeout=60)
    assert message in result.stderr and not result.stdout
