"""The arm64 guest as the tests see it: a shell that has jitagent, Mono, .NET, Java and Node."""

import itertools
import json
import shlex
import shutil

from tests.support import BUILD, ROOT, Trace, write_apphost

SYSROOT = ROOT / ".deps/guest-arm64/root"
APPHOST = SYSROOT / "opt/dotnet/apphost"
# The emulated counters' interrupts take so long that the kernel lowers its limit of samples.
SETTINGS = """echo 100000 >/proc/sys/kernel/perf_event_max_sample_rate
export DOTNET_ROOT=/opt/dotnet DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1
export PATH=/tmp/bin:/usr/lib/jvm/java-17-openjdk-arm64/bin:$PATH
cd /tmp
"""


class Machine:
    """Commands run in the guest's /tmp, since the shared folder is slow and has no locks."""

    def __init__(self, shell):
        self.shell, self.folder = shell, shell.folder
        self.numbers = itertools.count()
        self.put(*(BUILD / "arm64" / part for part in ("bin", "lib")))

    def script(self, text, status=0):
        return self.shell.script(SETTINGS + text, status)

    def run(self, *command, status=0):
        return self.script(shlex.join(map(str, command)), status)

    def put(self, *paths):
        parcel = self.folder / f"in{next(self.numbers)}"
        parcel.mkdir()
        for path in paths:
            if path.is_dir():
                shutil.copytree(path, parcel / path.name, symlinks=True)
            else:
                shutil.copy(path, parcel)
        self.script(f"cp -RP {parcel}/* /tmp")

    def put_assembly(self, program, framework="NETCore"):
        """For Mono under its own name, and for .NET as a program without the suffix."""
        write_apphost(APPHOST, program.with_suffix(""), program.name)
        wanted = {"name": f"Microsoft.{framework}.App", "version": "10.0.0"}
        configuration = json.dumps({"runtimeOptions": {"framework": wanted}})
        program.with_suffix(".runtimeconfig.json").write_text(configuration)
        self.put(*program.parent.glob(f"{program.stem}*"))

    def fetch(self, name):
        """Returns the path of its copy on this machine."""
        copy = self.folder / f"out{next(self.numbers)}"
        self.run("cp", "-RP", name, copy)
        return copy

    def record(self, command, *options):
        """The trace is then read by this machine's build."""
        result = self.run("jitagent", "record", "-o", "trace", *options, "--", *command)
        return Trace(self.fetch("trace"), result)

    def serving(self, command, meanwhile):
        """Runs the lines once the command has printed one, which is $line, and then ends its input.
        Its pid is $pid. Returns what all of them printed."""
        return self.script(
            f"""set -e; rm -f input output; mkfifo input output
            {shlex.join(map(str, command))} <input >output & pid=$!
            exec 3>input 4<output; read -r line <&4
            {meanwhile}
            echo >&3; exec 3>&-; cat <&4; wait $pid"""
        )


def dotnet_or_mono(runtime, name, *arguments):
    return [*(["mono", f"{name}.exe"] if runtime == "mono" else [f"./{name}"]), *arguments]
