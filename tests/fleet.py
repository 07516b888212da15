"""A machine of the test's own, which is a PID namespace, and the recipes for real ones."""

import contextlib
import json
import os
import re
import shutil
import signal
import subprocess
import time
from collections import defaultdict
from pathlib import Path

import yaml

from tests.support import BUILD, ROOT, dotnet, start

UNIT = ROOT / "scripts/packaging/jitagent.service.in"
STATE = "/var/lib/jitagent"
AS_NOBODY = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
WORK = "Shop.Server.Work()"


def container_of(recipe):
    text = (ROOT / f"examples/kubernetes/{recipe}.yaml").read_text()
    (container,) = yaml.safe_load(text)["spec"]["template"]["spec"]["containers"]
    return container


def command_of(recipe, store, state):
    words = [word.replace(STATE, str(state)) for word in container_of(recipe)["command"]]
    return [BUILD / "bin" / words[0], *(w.replace("$(STORE_URL)", store.url) for w in words[1:])]


def capabilities():
    return container_of("daemonset")["securityContext"]["capabilities"]["add"]


def confined(kept, state):
    """As the DaemonSet and the unit have it: it can write to `state` alone."""
    script = 'mount --bind "$0" "$0" && mount -o remount,bind,ro / && exec "$@"'
    bounds = ",".join(["-all", *(f"+{name.lower()}" for name in kept)])
    limits = ["prlimit", "--memlock=65536", "setpriv", "--no-new-privs", f"--bounding-set={bounds}"]
    return ["unshare", "--mount", "sh", "-c", script, state, *limits]


def children(pid):
    return list(map(int, Path(f"/proc/{pid}/task/{pid}/children").read_text().split()))


def wait_until(condition, seconds=120):
    end = time.monotonic() + seconds
    while not (result := condition()) and time.monotonic() < end:
        time.sleep(0.1)
    return result


class Machine(contextlib.ExitStack):
    """All that is started in it ends with it. /tmp/jitagent-UID is its own too."""

    def __init__(self, directory):
        super().__init__()
        self.directory = directory
        script = """for uid in 0 65534; do
                place=/tmp/jitagent-$uid
                [ -d $place ] || install -d -m 700 -o $uid $place
                mount -t tmpfs -o mode=700,uid=$uid none $place || exit
            done
            echo ready; cat"""
        namespace = ["unshare", "--pid", "--fork", "--mount-proc", "--kill-child"]
        self.keeper = start(*namespace, "sh", "-c", script)
        assert self.keeper.stdout.readline() == "ready\n", self.keeper.stderr.read()
        (self.init,) = children(self.keeper.pid)

    def __exit__(self, *error):
        self.keeper.communicate()
        return super().__exit__(*error)

    def start(self, *command, **options):
        """`inner` of the result is the pid of the command, as we see it."""
        enter = ["nsenter", "--pid", "--mount", f"--target={self.init}", f"--wd={self.directory}"]
        process = self.enter_context(start(*enter, *command, **options))
        (process.inner,) = wait_until(lambda: children(process.pid))
        return process

    def serve(self, name, *command, **variables):
        server = self.start(*command, env={"OTEL_SERVICE_NAME": name, **variables})
        assert server.stdout.readline() == "ready\n", server.stderr.read()
        return server

    def record(self, *command, **options):
        """Returns once it samples. It may write more than a pipe holds."""
        log = self.directory / "messages"
        with log.open("w") as messages:
            recorder = self.start(*command, stderr=messages, stdout=subprocess.DEVNULL, **options)
        recorder.messages = log.read_text
        wait_until(lambda: "Ctrl-C" in log.read_text() or recorder.poll() is not None)
        return recorder

    def logs(self):
        return list(Path(f"/proc/{self.init}/root/tmp").glob("jitagent-[06]*/*.log"))


def terminate(recorder):
    if recorder.poll() is None:
        os.kill(recorder.inner, signal.SIGTERM)
    return recorder.wait(120)


def finish(server):
    """It has to have come through unharmed."""
    server.communicate("\n", timeout=120)
    assert server.returncode == 0


def names_by_service(store):
    names = defaultdict(set)
    for request in store.accepted():
        names[request.labels["service_name"]].update(request.strings)
    return names


def install_app(directory, workloads):
    """Returns the command that runs it on .NET, for any user."""
    directory.chmod(0o755)
    (directory / "app").mkdir(exist_ok=True)
    shutil.copy(workloads, directory / "app/shop.exe")
    framework = {"name": "Microsoft.NETCore.App", "version": "10.0.0"}
    configuration = json.dumps({"runtimeOptions": {"framework": framework}})
    (directory / "app/shop.runtimeconfig.json").write_text(configuration)
    return [dotnet(10).resolve(), directory / "app/shop.exe"]


def in_container(host, program):
    """It sees neither jitagent's libraries nor the machine's /tmp."""
    command = ["bwrap", "--unshare-all", "--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp"]
    for path in "/usr", "/etc", "/lib", "/lib64", "/bin", host.parent:
        command += ["--ro-bind-try", path, path]
    return [*command, "--ro-bind", program.parent, "/app", host, f"/app/{program.name}"]


def maps_of(process):
    return Path(f"/proc/{process.inner}/maps").read_text()


def largest_buffer(recorder):
    rings = re.findall(r"^(\w+)-(\w+) .*perf_event", maps_of(recorder), re.M)
    return max(int(end, 16) - int(begin, 16) for begin, end in rings)


def faults_with(kept, machine, store, app, java, patience=120):
    """What the DaemonSet's command cannot do with these capabilities, for other users' services."""
    state = machine.directory / "state"
    state.mkdir()
    idle = machine.serve("idle", *AS_NOBODY, *app, "wait")
    command = [*command_of("daemonset", store, state), "--every", 0.5]
    recorder = machine.record(*confined(kept, state), *command)
    if recorder.poll() is not None:
        return [recorder.messages()]
    faults = [] if largest_buffer(recorder) > 1 << 20 else ["small buffers"]
    faults += [] if ".log" in maps_of(idle) else ["no attach to a running process"]
    for name, command, frame in [
        ("boxed", [*in_container(*app), "serve"], WORK),
        ("java", [*java, "Shares", "serve", 200], "Shares.main(String[])"),
    ]:
        server = machine.serve(name, *AS_NOBODY, *command)
        if not wait_until(lambda: frame in names_by_service(store)[name], patience):
            faults.append(f"no names in {name}")
        finish(server)
    faults += [f"exit status {status}" for status in [terminate(recorder)] if status]
    faults += [f"{log.name} is left" for log in machine.logs()]
    faults += ["not detached"] if ".log" in maps_of(idle) else []
    finish(idle)
    return faults + sorted(set(re.findall(r"warning: (.*)", recorder.messages())))


def cpu_seconds(pid):
    """With its children, whether they have ended or not."""
    try:
        fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
        below = sum(map(cpu_seconds, children(pid)))
    except OSError:
        return 0
    return sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK") + below


def megabytes(pid, field="VmRSS"):
    return int(re.search(rf"{field}:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1024


def newest_window(trace):
    """The number of the last one that was merged."""
    link = trace / "profile"
    return int(re.search(r"\d+", os.readlink(link))[0]) if link.is_symlink() else 0
