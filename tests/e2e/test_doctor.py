"""`jitagent doctor`, with each thing that it checks really broken."""

import contextlib
import os
import re
import shutil
import signal
import time
from pathlib import Path

import pytest

from tests.e2e.conftest import require
from tests.hostile import HOSTILE_HOST, WITHOUT_PERF_EVENT, Box
from tests.support import AGENT, BUILD, JITAGENT, dotnet, run, start


def findings(*command, status=0, **options):
    """The verdict and the remedy by finding. Whatever is not fine has to have a remedy."""
    result = run(*command, status=status, **options)
    found = re.findall(r"^  (\w+) +(.*)\n(?: +fix: (.+)\n)?", result.stdout, re.MULTILINE)
    assert found and all((verdict == "ok") == (not remedy) for verdict, _, remedy in found)
    assert result.stderr == ""
    return {text: (verdict, remedy) for verdict, text, remedy in found}


def about(found, words):
    answers = [answer for text, answer in found.items() if words in text]
    assert len(answers) == 1, found
    return answers[0]


def doctor(*arguments, **options):
    return findings(JITAGENT, "doctor", *arguments, **options)


@pytest.mark.extended
def test_runtimes_and_lttng_are_found(mono, net10):
    require(shutil.which("lttng"), "lttng")
    path = f"{dotnet(10).parent}:{os.environ['PATH']}"
    found = doctor(env={"PATH": path, "LD_LIBRARY_PATH": BUILD / "lib"})
    for words in (
        "perf_event samples",
        "Mono 6.",
        "Java ",
        "Node ",
        " 10.0.",
        "finds it by name",
        "babeltrace2",
    ):
        assert about(found, words)[0] == "ok"


def test_missing_programs_name_their_packages(tmp_path):
    found = doctor(env={"PATH": tmp_path})
    assert about(found, "no lttng,") == ("limited", "sudo apt-get install lttng-tools")
    assert about(found, "Mono is not on PATH")[0] == "ok"


@pytest.mark.parametrize("version, verdict", [("5.18.0", "limited"), ("10.1", "ok")])
def test_old_runtime(tmp_path, version, verdict):
    (tmp_path / "mono").write_text(f"#!/bin/sh\necho Mono JIT compiler version {version} x\n")
    (tmp_path / "mono").chmod(0o755)
    found = doctor(env={"PATH": f"{tmp_path}:{os.environ['PATH']}"})
    assert about(found, f"Mono {version}")[0] == verdict


def test_counters_as_perf_sees_them():
    has_counters = "<not" not in run("perf", "stat", "-e", "cycles:u", "true", status=None).stderr
    assert (about(doctor(), "hardware counters")[0] == "ok") == has_counters


def test_ordinary_user(unprivileged):
    directory, as_user = unprivileged
    paranoid = int(Path("/proc/sys/kernel/perf_event_paranoid").read_text())
    command = ["prlimit", "--nofile=100", directory / "bin/jitagent", "doctor"]
    found = findings(*command, **as_user)
    if paranoid > 2:
        assert "perf_event_paranoid=2" in about(found, "is refused")[1]
        return
    assert ("perf_event_paranoid=1" in about(found, "kernel frames")[1]) == (paranoid == 2)
    assert ("perf_event_paranoid=0" in about(found, "whole machine")[1]) == (paranoid > 0)
    assert "--nofile=" in about(found, "descriptors")[1]


@pytest.mark.parametrize("how", [[], ["--kill"]])
def test_seccomp_filter(how):
    found = findings(*WITHOUT_PERF_EVENT, *how, JITAGENT, "doctor")
    verdict, remedy = about(found, "timer sampler")
    assert verdict == "limited" and "seccomp" in remedy


def test_missing_libraries(unprivileged, mono):
    directory, _ = unprivileged
    (directory / "lib/libmono-profiler-jitagent.so").unlink()
    (directory / "lib/libjitagent.so").unlink()
    found = findings(directory / "bin/jitagent", "doctor", status=1)
    assert "libmono-2.0-dev" in about(found, "libmono-profiler-jitagent.so")[1]
    assert about(found, "lib/libjitagent.so")[0] == "PROBLEM"


def test_variables_that_break_a_recording():
    found = doctor(env={"DOTNET_EnableDiagnostics": 0, "JITAGENT_DIR": "/dev/null/x"}, status=1)
    assert about(found, "plugin out") == ("PROBLEM", "unset DOTNET_EnableDiagnostics")
    assert about(found, "cannot write to /dev/null")[0] == "PROBLEM"


def test_directory_that_is_full_unsafe_or_littered(tmp_path):
    box = Box(tmp_path)
    assert about(findings(*box.command(JITAGENT, "doctor", disk=1 << 20)), "only 1 MB free")
    box.agent_directory.mkdir(0o700)
    with (box.agent_directory / f"jit-{2**31 - 2}-1-0.log").open("w") as log:
        log.truncate(200 << 20)
    assert about(findings(*box.command(JITAGENT, "doctor")), "take 200 MB")[1] == "jitagent clean"
    box.agent_directory.chmod(0o777)
    assert about(findings(*box.command(JITAGENT, "doctor")), "agent refuses")


@contextlib.contextmanager
def waiting(*command, **options):
    with start(*command, **options) as process:
        try:
            assert process.stdout.readline() in ("ready\n", "paused\n")
            yield process
        finally:
            process.communicate("\n", timeout=60)


def test_dotnet_process(net10, workloads, tmp_path):
    with waiting(*net10.command(workloads, "wait"), env={"TMPDIR": tmp_path}) as process:
        assert about(doctor("-p", process.pid), "loads the plugin through")[0] == "ok"
        assert "jitagent" not in Path(f"/proc/{process.pid}/maps").read_text()
        thread = os.listdir(f"/proc/{process.pid}/task")[1]
        assert f"-p {process.pid}" in about(doctor("-p", thread, status=1), "a thread")[1]
        next(tmp_path.glob("dotnet-diagnostic-*")).unlink()
        assert about(doctor("-p", process.pid, status=1), "no diagnostics socket")
    with waiting(*net10.command(workloads, "wait"), env={"DOTNET_EnableDiagnostics": 0}) as process:
        remedy = about(doctor(process.pid, status=1), "plugin out")[1]
        assert remedy == "start it again without DOTNET_EnableDiagnostics"


def test_dotnet_process_in_a_container(net10, workloads, tmp_path):
    namespaces = ["unshare", "--user", "--map-root-user", "--pid", "--kill-child", "--mount-proc"]
    private = ["sh", "-c", 'mount -t tmpfs none "$TMPDIR" && exec "$@"', "sh"]
    command = [*namespaces, *private, *net10.command(workloads, "wait")]
    with waiting(*command, env={"TMPDIR": tmp_path}) as outer:
        found = doctor(Path(f"/proc/{outer.pid}/task/{outer.pid}/children").read_text().strip())
    assert about(found, "where its pid is 1") and about(found, "dotnet-diagnostic-1-")[0] == "ok"


def test_mono_process(mono, workloads, tmp_path):
    with waiting(*mono.command(workloads, "wait")) as process:
        assert f"LD_PRELOAD={AGENT} " in about(doctor(process.pid, status=1), "no agent")[1]
    settings = {"LD_PRELOAD": AGENT, "JITAGENT_DIR": tmp_path, "JITAGENT_OUTPUT": "none"}
    with waiting(*mono.command(workloads, "wait"), env=settings) as process:
        assert about(doctor(process.pid), "the agent is loaded")[0] == "ok"
        # While it runs, the agent would begin a new log.
        process.send_signal(signal.SIGSTOP)
        os.waitpid(process.pid, os.WUNTRACED)
        try:
            next(tmp_path.glob("*.log")).unlink()
            assert about(doctor(process.pid, status=1), "code log cannot be read")
        finally:
            process.send_signal(signal.SIGCONT)
    settings["JITAGENT_MAX_SIZE"] = "64K"
    with waiting(*mono.command(workloads, "wait"), env=settings) as process:
        assert "JITAGENT_MAX_SIZE" in about(doctor(process.pid), "has dropped")[1]


def test_process_that_is_stopped_foreign_or_gone(unprivileged, tmp_path):
    directory, as_user = unprivileged
    settings = {"JITAGENT_DIR": tmp_path, "JITAGENT_OUTPUT": "none"}
    with waiting(HOSTILE_HOST, "pause", env=settings) as process:
        if "user" in as_user:
            command = [directory / "bin/jitagent", "doctor", process.pid]
            assert "sudo" in about(findings(*command, status=1, **as_user), "closed to you")[1]
        process.send_signal(signal.SIGSTOP)
        while "(stopped)" not in Path(f"/proc/{process.pid}/status").read_text():
            time.sleep(0.01)
        try:
            assert (
                about(doctor(process.pid, status=1), "it is stopped")[1]
                == f"kill -CONT {process.pid}"
            )
        finally:
            process.send_signal(signal.SIGCONT)
    assert about(doctor(2**31 - 2, status=1), "no such process")


@pytest.mark.parametrize("arguments", [["-p", "self"], ["-p", "1", "2"], ["--pod"]])
def test_wrong_usage(arguments):
    assert run(JITAGENT, "doctor", *arguments, status=2).stdout == ""
