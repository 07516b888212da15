"""`record` in a container, where its end would kill the command."""

import os
import select
import signal
from pathlib import Path

from tests.e2e.conftest import require
from tests.fleet import wait_until
from tests.support import JITAGENT, run, start

CONTAINER = ["unshare", "--map-root-user", "--pid", "--fork", "--kill-child", "--mount-proc"]
# It tells of each SIGTERM, and drains until it reads a line.
SERVICE = "trap 'echo term' TERM; echo ready; until read line; do :; done; echo drained; exit 7"
LONGER_THAN_ELSEWHERE = 7  # seconds; there `record` leaves after six


def test_a_service_drains_for_as_long_as_it_needs(tmp_path, extended):
    require(run(*CONTAINER, "true", status=None).returncode == 0, "user namespaces")
    command = [JITAGENT, "record", "-q", "-o", tmp_path / "trace", "--", "sh", "-c", SERVICE]
    with start(*CONTAINER, *command) as container:
        try:
            assert container.stdout.readline() == "ready\n"
            recorder = Path(f"/proc/{container.pid}/task/{container.pid}/children").read_text()
            os.kill(int(recorder), signal.SIGTERM)
            assert container.stdout.readline() == "term\n"
            assert not select.select([container.stdout], [], [], LONGER_THAN_ELSEWHERE)[0]
            output, messages = container.communicate("done\n", timeout=60)
        finally:
            container.kill()
    assert (output, container.returncode) == ("drained\n", 7), messages


def test_with_windows_it_flushes_and_waits_below_any_init(tmp_path, extended):
    options = ["-q", "-o", tmp_path / "trace", "--every", 600]
    with start(JITAGENT, "record", *options, "--", "sh", "-c", SERVICE) as recorder:
        try:
            assert recorder.stdout.readline() == "ready\n"
            recorder.terminate()
            assert recorder.stdout.readline() == "term\n"
            assert wait_until((tmp_path / "trace/profile").exists, 60)
            assert not select.select([recorder.stdout], [], [], LONGER_THAN_ELSEWHERE)[0]
        finally:
            output, messages = recorder.communicate("done\n", timeout=60)
    assert (output, recorder.returncode) == ("drained\n", 7), messages
