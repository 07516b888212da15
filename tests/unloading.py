"""Attaches to a .NET program that is unloading assemblies and freeing dynamic methods."""

import contextlib
import shutil
import socket
import struct
import time

from tests.support import CORECLR_PLUGIN, JITAGENT, ROOT, Trace, mcs, run, start

ATTACH_PROFILER = 0x0103
PLUGIN_IS_BUSY, PLUGIN_DECLINES = 0x800700AA, 0x80131375


def build(directory):
    return mcs(ROOT / "tests/programs/Unloading.cs", directory / "unloading.exe", "-debug")


@contextlib.contextmanager
def unloading(runtime, program, directory, mode="churn"):
    """It has to come through unharmed, and the plugin complains of any attach that fails."""
    settings = {"TMPDIR": directory, "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": 1}
    with start(*runtime.command(program, mode), env=settings) as process:
        try:
            assert process.stdout.readline() == "ready\n"
            yield process
            ending = *process.communicate("\n", timeout=60), process.returncode
            assert ending == ("done\n", "", 0), ending
        finally:
            process.kill()


def send(path, request):
    library = f"{CORECLR_PLUGIN}\0".encode("utf-16-le")
    data = f"{request}\0".encode()
    body = struct.pack("<I16sI", 30000, b"\1", len(library) // 2) + library
    body += struct.pack("<I", len(data)) + data
    with socket.socket(socket.AF_UNIX) as connection:
        connection.settimeout(60)
        connection.connect(str(path))
        header = struct.pack("<14sHHH", b"DOTNET_IPC_V1", 20 + len(body), ATTACH_PROFILER, 0)
        connection.sendall(header + body)
        return struct.unpack("<20xI", connection.makefile("rb").read(24))[0]


def attach_without_sampling(process, directory):
    """All that a recorder has the process do, at a fraction of the cost."""
    (path,) = directory.glob(f"dotnet-diagnostic-{process.pid}-*")
    logs = directory / "logs"
    for request in f"start:output=none,dir={logs}", "stop:":
        deadline = time.monotonic() + 60
        while (result := send(path, request)) == PLUGIN_IS_BUSY and time.monotonic() < deadline:
            time.sleep(0.002)
        assert result in (0, PLUGIN_DECLINES), hex(result)
    shutil.rmtree(logs)


def record_and_check(process, path, seconds=1):
    """The methods of the threads First and Second take over each other's addresses."""
    trace = Trace(path, run(JITAGENT, "record", "-o", path, "-p", process.pid, "-d", seconds))
    assert "warning:" not in trace.result.stderr, trace.result.stderr
    for own, other in ("First", "Second"), ("Second", "First"):
        stacks = trace.stacks("--thread", own)
        assert stacks.through(f"Of{own}(int, string)"), stacks
        assert not stacks.through(f"Of{other}"), stacks.through(f"Of{other}")
    assert trace.stacks("--thread", "lasting").ending_in("Lasting(int, System.Version)")
    return trace
