"""`record --push` with a store that is down, slow or unwilling, and a recorder that is stopped."""

import contextlib
import os
import re
import signal
import time
from pathlib import Path

import pytest

from tests import support
from tests.stores import CHEAPLY, DISCONNECT, HANG, Store
from tests.support import JITAGENT, NATIVE, run, start

SPIN = [NATIVE, "spin", 0.03]
NOT_NOW = 503, b"", {"Retry-After": 600}
# It uses a twentieth of a CPU until its input ends, and ignores SIGTERM if it is given an argument.
TICKER = """#include <poll.h>
#include <signal.h>
#include <time.h>
#include <unistd.h>
int main(int count, char **arguments) {
    signal(SIGTERM, count > 1 ? SIG_IGN : SIG_DFL);
    for (int round = 0; !poll(&(struct pollfd){0, POLLIN, 0}, 1, 40); round++) {
        for (clock_t end = clock() + 2000; clock() < end;)
            for (volatile int i = 0; i < 100000; i++);
        if (round == 5)
            write(1, "warm\\n", 5);
    }
}"""
# The wall clock goes back by half an hour once the file exists.
STEPPING_CLOCK = """#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>
int clock_gettime(clockid_t clock, struct timespec *time) {
    int result = syscall(SYS_clock_gettime, clock, time);
    time->tv_sec -= clock == CLOCK_REALTIME && access(FILE, F_OK) == 0 ? 1800 : 0;
    return result;
}"""


@pytest.fixture(scope="module")
def ticker(tmp_path_factory):
    program = tmp_path_factory.mktemp("ticker") / "ticker"
    run("gcc", "-x", "c", "-", "-o", program, input=TICKER)
    return program


def push(directory, store, *options, **keywords):
    options = [*CHEAPLY, "--push", store.url, *options]
    return support.record(directory / "trace", SPIN, *options, **keywords).result.stderr


@contextlib.contextmanager
def pushing(directory, store, command, *options, every=0.2, **keywords):
    options = ["-o", directory / "trace", "--push", store.url, "--every", every, *options]
    with start(JITAGENT, "record", *CHEAPLY, *options, "--", *command, **keywords) as recorder:
        try:
            yield recorder
        finally:
            recorder.stdin.close()
            recorder.rest = recorder.stderr.read()


def read_until(recorder, text):
    return next(line for line in recorder.stderr if text in line)


def spooled(directory):
    return sorted((directory / "trace/spool").iterdir())


def counts(messages):
    """Pushed, refused, dropped and left."""
    found = re.search(r"pushed (\d+) \S+ to [^;\n]*(?:; (\d+) \w+, (\d+) \w+, (\d+))?", messages)
    return tuple(int(count or 0) for count in found.groups())


def otlp_message(text, rejected=0):
    return b"\x08%c\x12%c%s" % (rejected, len(text), text)


def partial_success(text, rejected):
    inner = otlp_message(text, rejected)
    return b"\x0a%c%s" % (len(inner), inner)


@pytest.mark.parametrize(
    "protocol, answer, told",
    [
        ("pyroscope", (400, b'{"code":"x","message":"a \\"label\\""}'), 'HTTP 400: a "label"\n'),
        ("pyroscope", (401, b"no\x1b[31m\n"), r"HTTP 401: no\x1b[31m; set JITAGENT_PUSH_TOKEN"),
        ("pyroscope", (413, b"large" * 100000), "HTTP 413: largelarge"),
        ("pyroscope", (200, b"<h1>Log in", {"Content-Type": "text/html"}), "check the URL"),
        ("pyroscope", (307, b"", {"Location": "/elsewhere"}), "HTTP 307; check the URL"),
        ("otlp", (400, otlp_message(b"no dictionary")), "HTTP 400: no dictionary\n"),
        ("otlp", (500, b"failed to convert\n"), "HTTP 500: failed to convert\n"),
        ("otlp", (200, partial_success(b"too old", 1)), "HTTP 200: too old\n"),
    ],
    ids=["400", "401", "413", "page", "307", "status", "500", "partial"],
)
def test_a_refusal_is_told_and_not_sent_again(tmp_path, protocol, answer, told):
    with Store(answer) as store:
        messages = push(tmp_path, store, "-q", "--push-protocol", protocol)
    assert "refused the cpu profile of native in window-000001" in messages and told in messages
    assert len(store.requests) == 1 and counts(messages) == (0, 1, 0, 0) and not spooled(tmp_path)


def test_a_warning_of_the_store_is_passed_on(tmp_path):
    with Store((200, partial_success(b"use 1.12", 0))) as store:
        messages = push(tmp_path, store, "--push-protocol", "otlp")
    assert "says: HTTP 200: use 1.12" in messages and counts(messages) == (1, 0, 0, 0)


@pytest.mark.parametrize(
    "protocol, answer, least_pause",
    [
        ("pyroscope", (429, b"", {"Retry-After": 1}), 1),
        ("pyroscope", 500, 0),
        ("pyroscope", HANG, 0.2),
        ("otlp", 503, 0),
        ("otlp", DISCONNECT, 0),
    ],
    ids=["429", "500", "timeout", "503", "disconnect"],
)
def test_the_same_request_is_sent_again(tmp_path, protocol, answer, least_pause):
    variables = {"JITAGENT_PUSH_TIMEOUT": 1000} if answer == HANG else {}
    options = ["--push-protocol", protocol]
    with Store(NOT_NOW, answer) as store:
        push(tmp_path, store, *options)
        with pushing(tmp_path, store, ["cat"], *options, every=600, env=variables) as recorder:
            store.wait_for(3)
    failed, again = store.requests[1:3]
    assert failed.body == again.body and again.time - failed.time >= least_pause
    assert counts(recorder.rest) == (len(store.accepted()), 0, 0, 0)


def test_windows_wait_through_an_outage(tmp_path, ticker):
    with Store(listens=False) as store, pushing(tmp_path, store, [ticker], "--keep", 1) as recorder:
        assert "profiles wait in" in read_until(recorder, "cannot push")
        read_until(recorder, "window-000003:")
        waiting = [path.read_bytes().split(b"\n", 1)[1] for path in spooled(tmp_path)]
        store.listen()
        read_until(recorder, "no more profiles wait")
    assert [request.body for request in store.accepted()][: len(waiting)] == waiting != []
    assert counts(recorder.rest) == (len(store.requests), 0, 0, 0)


def test_a_request_that_breaks_the_store_holds_up_no_other(tmp_path):
    def answer(request):
        return 500 if request.body == store.requests[0].body else 200

    with Store(NOT_NOW, NOT_NOW, otherwise=answer) as store:
        push(tmp_path, store)
        push(tmp_path, store)
        with pushing(tmp_path, store, ["cat"], every=600):
            store.wait_for(6)
    assert [request.status for request in store.requests[2:6]] == [500, 500, 500, 200]


def test_a_full_spool_drops_the_oldest(tmp_path, ticker):
    with Store(NOT_NOW) as store:
        with pushing(tmp_path, store, [ticker], "--push-spool", 3 * 4096 / 2**20) as recorder:
            assert "its oldest 1 window is dropped" in read_until(recorder, "is full")
    pushed, refused, dropped, left = counts(recorder.rest)
    assert (pushed, refused, left) == (0, 0, len(spooled(tmp_path))) and dropped and left <= 3
    assert store.requests[0].body not in b"".join(path.read_bytes() for path in spooled(tmp_path))


def test_a_restart_sends_what_is_left_and_drops_what_is_damaged(tmp_path):
    with Store(NOT_NOW, NOT_NOW, NOT_NOW) as store:
        for left in (1, 2, 3):
            assert counts(push(tmp_path, store)) == (0, 0, 0, left)
        damaged = spooled(tmp_path)[1]
        damaged.write_bytes(damaged.read_bytes()[:-1])
        messages = push(tmp_path, store)
    assert f"{damaged.name} is dropped: it is damaged" in messages
    assert counts(messages) == (3, 0, 1, 0) and store.accepted()[0].body == store.requests[0].body


def test_a_killed_recorder_loses_no_window(tmp_path, ticker):
    with Store(NOT_NOW) as store:
        with pushing(tmp_path, store, [ticker], every=600) as recorder:
            samples = tmp_path / "trace/window-000001/perf.data"
            sizes, deadline = set(), time.monotonic() + 60
            while len(sizes - {0}) < 3 and time.monotonic() < deadline:
                sizes.add(samples.stat().st_size if samples.exists() else 0)
                time.sleep(0.05)
            recorder.kill()
        store.script.clear()
        assert counts(push(tmp_path, store)) == (2, 0, 0, 0)
    assert {request.labels["service_name"] for request in store.accepted()} == {"ticker", "native"}


def find_sender(pid):
    """Among the descendants of a process."""
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
        if Path(f"/proc/{pid}/comm").read_text() == "jitagent-push\n":
            return int(pid)
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
        return next(filter(None, map(find_sender, children)), None)


@pytest.mark.parametrize("every, deaths", [(0.1, 2), (600, 1)], ids=["next window", "last window"])
def test_a_sender_that_dies_is_replaced(tmp_path, ticker, every, deaths):
    variables = {"JITAGENT_PUSH_TIMEOUT": 600000}
    with Store(NOT_NOW, *[HANG] * deaths) as store:
        push(tmp_path, store)
        with pushing(tmp_path, store, [ticker], every=every, env=variables) as recorder:
            for death in range(deaths):
                store.wait_for(2 + death)
                os.kill(find_sender(recorder.pid), signal.SIGKILL)
                assert "Killed; another starts" in read_until(recorder, "the sender has died")
            if every < 1:
                store.wait_for(5)
    bodies = [request.body for request in store.accepted()]
    assert bodies[0] == store.requests[0].body and len(set(bodies)) == len(bodies)
    assert counts(recorder.rest) == (len(bodies), 0, 0, 0)


def test_a_store_that_hangs_holds_up_nothing(tmp_path, ticker):
    variables = {"JITAGENT_PUSH_TIMEOUT": 600000}
    with Store(HANG) as store, pushing(tmp_path, store, [ticker], env=variables) as recorder:
        store.wait_for(1)
        assert ", 0 lost" in read_until(recorder, "window-000004:")
        recorder.terminate()
        recorder.wait(30)
    assert counts(recorder.rest) == (0, 0, 0, len(spooled(tmp_path))) and len(store.requests) == 1


def test_sigterm_flushes_the_last_window_while_the_command_ends(tmp_path, ticker):
    """A service manager signals the whole group, and so the sender too."""
    options = dict(every=600, start_new_session=True)
    with Store(delay=0.3) as store, pushing(tmp_path, store, [ticker, "stays"], **options) as one:
        one.stdout.readline()
        os.killpg(one.pid, signal.SIGTERM)
        store.wait_for(1)
    assert counts(one.rest) == (1, 0, 0, 0) and "left running" not in one.rest
    assert store.accepted()[0].labels["service_name"] == "ticker"


def test_a_token_is_read_anew(tmp_path, ticker):
    token = tmp_path / "token"
    token.write_text("first")
    with Store() as store:
        with pushing(tmp_path, store, [ticker], env={"JITAGENT_PUSH_TOKEN_FILE": token}):
            store.wait_for(1)
            token.with_name("new").write_text("second")
            token.with_name("new").rename(token)
            store.wait_for(len(store.requests) + 2)
    assert [store.requests[n].headers["authorization"][7:] for n in (0, -1)] == ["first", "second"]


def test_a_clock_that_steps_back(tmp_path, ticker):
    library, step = tmp_path / "clock.so", tmp_path / "step"
    flags = ["-shared", "-fPIC", f'-DFILE="{step}"']
    run("gcc", *flags, "-x", "c", "-", "-o", library, input=STEPPING_CLOCK)
    with Store(200, 503) as store:
        with pushing(tmp_path, store, [ticker], env={"LD_PRELOAD": library}) as recorder:
            store.wait_for(2)
            step.touch()
            waiting = len(spooled(tmp_path))
            store.wait_for(len(store.requests) + waiting + 4)
    ages = [round((time.time() - request.start / 1e9) / 1800) for request in store.accepted()]
    assert ages == sorted(ages) and (ages[0], ages[-1]) == (0, 1)
    assert all(request.duration < 60e9 for request in store.accepted())
    assert counts(recorder.rest) == (len(ages), 0, 0, 0)
