"""`jitagent symbols`, against Debian's debuginfod and a mock of Microsoft's kind, on loopback."""

import http.server
import re
import shutil
import sys
import threading
from types import SimpleNamespace

import pytest

from tests import support
from tests.e2e.conftest import require
from tests.support import JITAGENT, MERGE, Trace, run

SOURCE = """#include <time.h>
static volatile long sum;
__attribute__((noinline)) static void hidden_loop(void) { for (int i = 0; i < 99999; i++) sum++; }
int main(void) { while (clock() < CLOCKS_PER_SEC / 5) hidden_loop(); }
"""


def build(directory, name, *flags):
    """Not position-independent, so that an address differs from its offset in the file."""
    program, debug = directory / name, directory / f"{name}.dbg"
    (directory / "till.c").write_text(SOURCE)
    run("gcc", "-O1", "-g", "-no-pie", *flags, directory / "till.c", "-o", program)
    run("objcopy", "--only-keep-debug", program, debug)
    run("strip", program)
    return program, debug


@pytest.fixture(scope="module")
def till(tmp_path_factory):
    directory = tmp_path_factory.mktemp("till")
    (directory / "served").mkdir()
    program, debug = build(directory / "served", "till", "-Wl,--build-id=md5")
    trace = support.record(directory / "trace", [program], env={"XDG_CACHE_HOME": directory})
    build_id = re.search(r"Build ID: (\w+)", run("readelf", "-n", program).stdout).group(1)
    return SimpleNamespace(
        program=program,
        debug=debug.read_bytes(),
        other=build(directory, "other", "-Wl,--build-id=sha1")[1].read_bytes(),
        trace=trace,
        key=f"/_.debug/elf-buildid-sym-{build_id:0<40}/_.debug",
        binary_key=f"/till/elf-buildid-{build_id:0<40}/till",
        debuginfod_key=f"/buildid/{build_id}/debuginfo",
    )


@pytest.fixture
def settings(tmp_path):
    return {"XDG_CACHE_HOME": tmp_path / "cache", "DEBUGINFOD_URLS": "", "no_proxy": "*"}


@pytest.fixture
def copy(till, tmp_path):
    return Trace(shutil.copytree(till.trace.path, tmp_path / "copy"))


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        answer = self.server.answers.get(self.path, 404)
        if answer == "silence":
            self.server.is_over.wait()
        elif isinstance(answer, int):
            self.send_error(answer)
        elif isinstance(answer, str):
            self.send_response(302)
            self.send_header("Location", answer)
            self.end_headers()
        else:
            body, length = answer if isinstance(answer, tuple) else (answer, len(answer))
            self.send_response(200)
            if length:
                self.send_header("Content-Length", length)
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def mock():
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.answers, server.is_over = [], {}, threading.Event()
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield server
        server.is_over.set()
        server.shutdown()


def is_named(trace):
    return trace.stacks().share(lambda s: s[-2:] == ("main", "hidden_loop"), least=20) >= 0.8


def test_a_server_of_microsofts_kind_and_the_cache(till, copy, mock, settings, tmp_path):
    assert f"jitagent symbols {till.trace.path}" in till.trace.result.stderr
    mock.answers = {till.key: "/elsewhere", "/elsewhere": till.debug}
    result = run(JITAGENT, "symbols", copy.path, "--server", mock.url + "/", env=settings)
    assert "till: fetched symbols" in result.stderr and "warning" not in result.stderr
    assert is_named(copy) and "jitagent symbols" not in result.stderr
    assert "till.c:3" in copy.report("--lines").stdout
    assert is_named(support.record(tmp_path / "later", [till.program], env=settings))


def test_the_profile_alone(till, mock, settings, tmp_path):
    profile = Trace(shutil.copy(till.trace.path / "profile", tmp_path))
    total = profile.stacks().total()
    mock.answers = {till.key: till.debug}
    run(JITAGENT, "symbols", profile.path, "--server", mock.url, env=settings)
    assert is_named(profile) and profile.stacks().total() == total
    assert "till.c:3" in profile.report("--lines").stdout
    assert "hidden_loop" in run(JITAGENT, "annotate", profile.path, "hidden_loop").stdout


def test_the_summary_suggests_the_runtimes_own_server(net10, workloads, record, settings):
    trace = record(net10.command(workloads, "split", 0), env=settings)
    command = f"jitagent symbols {trace.path} --server https://msdl."
    summary = trace.report(env=settings).stdout
    assert command in trace.result.stderr and command in summary
    assert command not in trace.report("--format", "folded", env=settings).stdout

    stacks = trace.stacks().where(lambda stack: stack[-1] != "[unsampled]")
    named = 100 * stacks.share(lambda stack: not support.is_unnamed(stack[-1]), least=10)
    assert trace.figure(r"Named: +([\d.]+)% of samples") == pytest.approx(named, abs=5)
    assert "libcoreclr.so" in summary.split("no symbols in")[1].splitlines()[0]
    assert "% of frames" not in summary


def test_a_binary_that_no_merge_has_seen(till, mock, settings, tmp_path):
    trace = support.record(tmp_path / "trace", [shutil.copy(till.program, tmp_path)], env=settings)
    (tmp_path / "till").unlink()
    trace.merge_anew()
    mock.answers = {till.key: till.debug}
    run(JITAGENT, "symbols", trace.path, "--server", mock.url, env=settings)
    assert not trace.stacks().through("hidden_loop")
    mock.answers[till.binary_key] = till.program.read_bytes()
    run(JITAGENT, "symbols", trace.path, "--server", mock.url, env=settings)
    assert is_named(trace)


@pytest.mark.parametrize("kind", ["key", "debuginfod_key"])
@pytest.mark.parametrize("fault", ["absent", "error", "silence", "cut", "cut-quietly", "other"])
def test_a_failure_costs_nothing(till, copy, mock, settings, tmp_path, kind, fault):
    half = till.debug[: len(till.debug) // 2]
    answer, message = {
        "absent": (404, "no server gave"),
        "error": (500, "no server gave"),
        "silence": ("silence", "timed out"),
        "cut": ((half, len(till.debug)), "warning: till"),
        "cut-quietly": ((half, None), "cut short"),
        "other": (till.other, "another build id"),
    }[fault]
    key = getattr(till, kind)
    mock.answers = {key: answer, "/second" + key: till.debug}
    before = (copy.path / "profile").read_bytes()
    command = [JITAGENT, "symbols", copy.path, "--server", mock.url]
    command += ["--timeout", 1] if fault == "silence" else []
    # libdebuginfod does not tell a server's error from "not found".
    is_absent = fault == "absent" or (fault, kind) == ("error", "debuginfod_key")
    said = run(*command, env=settings, status=0 if is_absent else 1).stderr
    assert message in said and "To fetch them" not in said
    assert (copy.path / "profile").read_bytes() == before
    assert not list(tmp_path.glob("cache/**/*.debug"))
    mock.answers[key] = 404 if fault == "silence" else answer
    run(*command[:5], "--server", mock.url + "/second", env=settings)
    assert is_named(copy)


WITH_DEBUGINFOD = """
import os, subprocess, sys, time, urllib.request
served, key, jitagent, trace, profile = sys.argv[1:]
url = "http://127.0.0.1:8002"
quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
server = subprocess.Popen(["debuginfod", "-d", ":memory:", "-c", "1", "-F", served], **quiet)
try:
    for _ in range(600):
        try:
            urllib.request.urlopen(url + key).close()
            break
        except OSError:
            time.sleep(0.05)
    other = os.environ | {"DEBUGINFOD_URLS": url, "XDG_CACHE_HOME": trace}
    subprocess.run([jitagent, "symbols", trace], env=other, check=True)
    subprocess.run([jitagent, "symbols", profile, "--server", url], check=True)
finally:
    server.kill()
"""


def test_debuginfod(till, copy, settings, tmp_path):
    """It cannot be told to listen on loopback alone, so it gets a network that has nothing else."""
    require(shutil.which("debuginfod") and shutil.which("bwrap"), "debuginfod or bubblewrap")
    profile = Trace(shutil.copy(copy.path / "profile", tmp_path))
    words = [till.program.parent, till.debuginfod_key, JITAGENT, copy.path, profile.path]
    alone = ["bwrap", "--dev-bind", "/", "/", "--unshare-net"]
    result = run(*alone, sys.executable, "-c", WITH_DEBUGINFOD, *words, env=settings)
    assert is_named(copy) and is_named(profile) and "warning" not in result.stderr


def test_nothing_else_asks_a_server(till, mock, settings, tmp_path):
    asking = settings | {"DEBUGINFOD_URLS": mock.url}
    trace = support.record(tmp_path / "trace", [till.program], env=asking)
    run(MERGE, trace.path, env=asking)
    trace.report("--lines", env=asking)
    run(JITAGENT, "annotate", trace.path, "till", env=asking, status=None)
    assert mock.asked == []
    assert not re.search("curl|debuginfod", run("ldd", JITAGENT).stdout)
    result = run(JITAGENT, "symbols", trace.path, env=settings, status=1)
    assert "set DEBUGINFOD_URLS, or give --server" in result.stderr
    run(JITAGENT, "symbols", trace.path, env=asking)
    assert till.debuginfod_key in mock.asked and till.key not in mock.asked
