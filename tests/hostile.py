"""What the tests of the host's safety share: the hosts, and a /tmp of their own to ruin."""

import os
import re
import struct
from pathlib import Path

from tests.code_log import logs_in
from tests.support import BUILD, ROOT, run

HOSTILE_HOST = BUILD / "tests/hostile_host"
FAILING_ALLOCATOR = BUILD / "tests/failing_allocator.so"
OWN_MALLOC = BUILD / "tests/own_malloc.so"
WITHOUT_PERF_EVENT = [BUILD / "tests/without_perf_event"]
STATUS = 42
EVERYTHING = {"JITAGENT_OUTPUT": "perfmap,jitdump,image", "JITAGENT_EVENTS": "all"}


class Box:
    """Runs commands with `self.tmp` as their /tmp, so that the agent can use its defaults."""

    def __init__(self, directory):
        self.directory = directory
        self.tmp = directory / "tmp"
        self.tmp.mkdir(parents=True)
        self.agent_directory = self.tmp / f"jitagent-{os.geteuid()}"

    def command(self, *command, env=None, disk=None):
        """`disk` is None, "read-only", or the size in bytes of a file system."""
        tmp = ["--bind", self.tmp, "/tmp"]
        last = ["--remount-ro", "/tmp"] if disk == "read-only" else []
        if isinstance(disk, int):
            tmp = ["--size", disk, "--tmpfs", "/tmp"]
            keep = 'unset LD_PRELOAD; cp -r /tmp/jitagent-* /tmp/perf-* "$0" 2>/dev/null'
            command = ["sh", "-c", f'"$@"; status=$?; {keep}; exit $status', self.tmp, *command]
        # The checkout and pytest's directories may themselves lie in /tmp.
        base = Path(*self.directory.parts[:3])
        kept = [word for path in (ROOT, BUILD, base) for word in ("--bind", path, path)]
        settings = [word for item in (env or {}).items() for word in ("--setenv", *item)]
        # No LTTng daemon of the machine's is to hear of these programs.
        apart = ["--tmpfs", "/run", "--tmpfs", "/dev/shm", "--setenv", "LTTNG_HOME", self.directory]
        options = [
            *tmp,
            *apart,
            *kept,
            *last,
            *settings,
            "--chdir",
            self.directory,
            "--die-with-parent",
        ]
        return ["bwrap", "--dev-bind", "/", "/", *options, *command]

    def run(self, *command, **options):
        return run(*self.command(*command, **options), status=STATUS, timeout=120)

    def logs(self):
        return logs_in(self.agent_directory)

    def map_names(self, pid):
        text = (self.tmp / f"perf-{pid}.map").read_text()
        assert re.fullmatch(r"([0-9a-f]+ [0-9a-f]+ .+\n)*", text)
        return [line.split(" ", 2)[2] for line in text.splitlines()]


def jitdump_names(path):
    """Of the whole records."""
    data = path.read_bytes()
    names, offset = [], 40
    while offset + 16 <= len(data):
        kind, size = struct.unpack_from("<II", data, offset)
        assert kind in (0, 2) and size > 16
        if kind == 0 and offset + size <= len(data):
            names.append(data[offset + 56 : offset + size].split(b"\0")[0].decode())
        offset += size
    return names


def complaints(result, at_most=4):
    """The agent says each thing once, and nothing else is on stderr."""
    lines = result.stderr.splitlines()
    assert all(line.startswith("jitagent: ") for line in lines), lines
    assert len(set(lines)) == len(lines) <= at_most, lines
    return result.stderr
