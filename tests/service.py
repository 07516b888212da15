"""Builds and drives programs/Service.cs, on loopback."""

import contextlib
import http.client
import json
import shutil
import signal
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

from tests import soak
from tests.support import JITAGENT, ROOT, Trace, csc, run, start

GRPC = ROOT / ".deps/nuget/grpc"


def host(major):
    """A `dotnet` that has this version of ASP.NET Core, or None."""
    older = ROOT / f".deps/aspnetcore{major}/lib/dotnet/dotnet"
    return soak.aspnetcore() if major == 10 else older if older.exists() else None


def build(name, directory, dotnet, major, frameworks=("NETCore", "AspNetCore"), with_grpc=False):
    """Against the assemblies that it will run on. Returns its command."""
    folders = [max(dotnet.parent.glob(f"shared/Microsoft.{f}.App/{major}.*")) for f in frameworks]
    libraries = [library for folder in folders for library in folder.glob("*.dll")]
    if with_grpc:
        libraries += [shutil.copy(library, directory) for library in GRPC.glob("Grpc.*.dll")]
    program = directory / f"{name}.dll"
    (directory / "references").write_text("".join(f'-r:"{one}"\n' for one in libraries))
    options = ["-o+", "-nostdlib", *["-d:GRPC"] * with_grpc, f"@{directory}/references"]
    run(*csc(), *options, ROOT / f"tests/programs/{name}.cs", f"-out:{program}")
    framework = {"name": f"Microsoft.{frameworks[-1]}.App", "version": f"{major}.0.0"}
    configuration = json.dumps({"runtimeOptions": {"framework": framework}})
    (directory / f"{name}.runtimeconfig.json").write_text(configuration)
    return [dotnet, program]


class Client:
    def __init__(self, address, pid=None):
        self.address, self.pid = urlsplit(address), pid
        assert self.address.hostname == "127.0.0.1", "it did not start on loopback"

    def ask(self, *paths, method="GET", headers=None):
        """One after the other on one connection. Returns the last one's status and text."""
        connection = http.client.HTTPConnection(self.address.hostname, self.address.port, 120)
        with contextlib.closing(connection):
            for path in paths:
                connection.request(method, path, headers=headers or {})
                response = connection.getresponse()
                answer = response.status, response.read().decode()
        return answer

    def send(self, path):
        """Does not wait for the answer. Returns the connection."""
        connection = http.client.HTTPConnection(self.address.hostname, self.address.port, 120)
        connection.request("GET", path)
        return connection

    def ask_at_once(self, count, *paths):
        with ThreadPoolExecutor(count) as pool:
            answers = list(pool.map(lambda _: self.ask(*paths), range(count)))
        assert {status for status, _ in answers} == {200}


@contextlib.contextmanager
def serving(*command, env=None):
    with start(*command, env=env) as process:
        try:
            yield Client(process.stdout.readline().strip(), process.pid)
            errors = process.communicate("", timeout=120)[1]
            assert process.returncode == 0, errors
        finally:
            process.terminate()


def launched(trace, command, *options, env=None):
    return serving(JITAGENT, "record", "--requests", *options, "-o", trace, "--", *command, env=env)


@contextlib.contextmanager
def attached(trace, pid, *options):
    with start(JITAGENT, "record", "--requests", *options, "-o", trace, "-p", pid) as recorder:
        try:
            next(line for line in recorder.stderr if "recording process" in line)
            yield Trace(trace)
        finally:
            recorder.send_signal(signal.SIGINT)
            errors = recorder.communicate(timeout=120)[1]
        assert recorder.returncode == 0, errors


def endpoints(trace):
    rows = map(json.loads, run(JITAGENT, "requests", trace.path, "--json").stdout.splitlines())
    return {row["endpoint"]: row for row in rows}
