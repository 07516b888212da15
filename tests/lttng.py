"""An ordinary user with a session daemon of their own, and reading what babeltrace2 prints.

A root daemon is the system's whatever LTTNG_HOME says, so nothing here talks to LTTng as root."""

import contextlib
import itertools
import json
import os
import re
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

from tests import support
from tests.support import BUILD, ROOT, wait_until

NOBODY = 65534
SYSTEM_DAEMON = "/var/run/lttng"
LINE = re.compile(r"\[([\d.]+)\] (?:\S+ )?(\w+:\w+): \{ cpu_id = \d+ \}(.*)")
FIELD = re.compile(r'(\w+) = ("(?:[^"\\]|\\.)*"|\[ \]|\[ .*? \]|[^, ]+)')
ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "e": "\x1b"}


def is_installed():
    tools = ("lttng", "lttng-sessiond", "babeltrace2")
    return all(map(shutil.which, tools)) and (BUILD / "lib/libjitagent-lttng.so").exists()


def parse_value(text):
    if text.startswith('"'):
        return re.sub(r"\\(.)", lambda escape: ESCAPES.get(escape[1], escape[1]), text[1:-1])
    if text.startswith("["):
        return [int(item, 0) for item in re.findall(r"\] = (\w+)", text)]
    return int(text, 0) if re.fullmatch(r"-?\d+|0x\w+", text) else float(text)


class Events(list):
    """Each is a dictionary of its contexts and fields, with "event" and "time"."""

    @classmethod
    def read(cls, path):
        printed = support.run("babeltrace2", "--clock-seconds", "--no-delta", path).stdout
        events = cls()
        for line in printed.split("\n")[:-1]:
            when, name, fields = LINE.fullmatch(line).groups()
            values = {key: parse_value(value) for key, value in FIELD.findall(fields)}
            events.append(values | {"event": name, "time": float(when)})
        return events

    def named(self, pattern, **fields):
        return Events(
            event
            for event in self
            if re.fullmatch(pattern, event["event"]) and fields.items() <= event.items()
        )

    def values(self, field):
        return [event[field] for event in self]

    def methods(self, event):
        """The JIT code on an event's stack, innermost first."""
        loads = self.named("jitagent:(code_load|statedump_code)", vpid=event["vpid"])
        return [
            load["name"]
            for address in event["stack"]
            for load in loads
            if 0 <= address - 1 - load["address"] < load["size"]
        ]


class Session:
    def __init__(self, user, name):
        self.user = user
        self.name = name
        self.path = user.home / name

    def order(self, *words):
        return self.user.run("lttng", *words, self.name)

    def enable(self, events, *options):
        self.user.run("lttng", "enable-event", "-s", self.name, "-u", events, *options)

    def finish(self):
        self.order("destroy")
        return Events.read(self.path)


class User:
    """Has a home with a copy of the build. Whatever it starts is ended with it."""

    def __init__(self, home):
        self.home = home
        self.numbers = itertools.count()
        self.processes = []
        self.daemon = None
        for part in ("bin", "lib"):
            shutil.copytree(BUILD / part, home / part, symlinks=True)
        for name in ("tests", "tmp", "logs"):
            (home / name).mkdir()
        for name in ("agent_host", "lttng_host", "native"):
            shutil.copy(BUILD / "tests" / name, home / "tests")
        if os.geteuid() == 0:
            for path in (home, home / "tmp", home / "logs"):
                os.chown(path, NOBODY, NOBODY)
        self.variables = {
            "HOME": home,
            "LTTNG_HOME": home,
            "TMPDIR": home / "tmp",
            "JITAGENT_DIR": home / "logs",
            "LTTNG_UST_REGISTER_TIMEOUT": 30000,  # the machine may be busy
            "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": 1,
        }

    def prefix(self):
        if os.geteuid() != 0:
            return []
        drop = ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]
        # LTTng-UST would register with the system's daemon as well, if there is one.
        hide = [
            "unshare",
            "-m",
            "sh",
            "-c",
            f'mount -t tmpfs none {SYSTEM_DAEMON} && exec "$@"',
            "-",
        ]
        return (hide if os.path.exists(SYSTEM_DAEMON) else []) + drop

    def run(self, *command, env=None, **options):
        options = {"cwd": self.home, "env": self.variables | (env or {}), **options}
        return support.run(*self.prefix(), *command, **options)

    def start(self, *command, env=None, **options):
        options = {"cwd": self.home, "env": self.variables | (env or {}), **options}
        self.processes.append(support.start(*self.prefix(), *command, **options))
        return self.processes[-1]

    def directory(self):
        path = self.home / f"directory{next(self.numbers)}"
        self.run("mkdir", path)
        return path

    def start_daemon(self):
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        self.daemon = self.start("lttng-sessiond", "--no-kernel", **quiet)
        wait_until(lambda: self.run("lttng", "-n", "list", status=None).returncode == 0)

    def sessions(self):
        return re.findall(
            r"<session>\s*<name>(.*?)</name>", self.run("lttng", "--mi=xml", "list").stdout
        )

    def session(self, events, *options, channel=()):
        session = Session(self, f"session{next(self.numbers)}")
        self.run("lttng", "-n", "create", session.name, "--output", session.path)
        if channel:
            self.run("lttng", "enable-channel", "-s", session.name, "-u", *channel, "channel0")
        session.enable(events, *options, *(["-c", "channel0"] if channel else []))
        self.run("lttng", "add-context", "-s", session.name, "-u", "-t", "vpid", "-t", "vtid")
        session.order("start")
        return session

    def dotnet(self, major):
        """A copy of the runtime, if the user cannot reach the one that is installed."""
        installed = support.dotnet(major).resolve()
        if self.run("test", "-x", installed, status=None).returncode == 0:
            return installed
        copy = self.home / f"dotnet{major}"
        if not copy.exists():
            for part in ("host", "shared/Microsoft.NETCore.App"):
                shutil.copytree(installed.parent / part, copy / part)
            shutil.copy(installed, copy)
        return copy / "dotnet"

    def events_program(self, runtime, *arguments):
        program = self.home / "Events.exe"
        if not program.exists():
            support.mcs(ROOT / "tests/programs/Events.cs", program)
        if runtime.is_mono:
            return ["mono", program, *arguments]
        settings = self.home / f"{runtime.name}.runtimeconfig.json"
        framework = {"name": "Microsoft.NETCore.App", "version": f"{runtime.major}.0.0"}
        settings.write_text(json.dumps({"runtimeOptions": {"framework": framework}}))
        return [
            self.dotnet(runtime.major),
            "exec",
            "--runtimeconfig",
            settings,
            program,
            *arguments,
        ]

    def with_agent(self, output="lttng", **variables):
        """The start of a command line, so that only the program itself gets the agent."""
        variables |= {"LD_PRELOAD": self.home / "lib/libjitagent.so", "JITAGENT_OUTPUT": output}
        return ["env", *(f"{name}={value}" for name, value in variables.items())]

    def end_processes(self):
        for process in reversed(self.processes):
            process.send_signal(signal.SIGCONT)
            process.terminate()
            try:
                process.wait(20)
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()
            for stream in (process.stdin, process.stdout, process.stderr):
                with contextlib.suppress(AttributeError, BrokenPipeError):
                    stream.close()


@contextlib.contextmanager
def new_user(with_daemon=True):
    with tempfile.TemporaryDirectory() as name:
        user = User(Path(name))
        try:
            if with_daemon:
                user.start_daemon()
            yield user
        finally:
            user.end_processes()
