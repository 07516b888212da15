"""What the tests and the benchmarks share: paths, runtimes, and reading reports."""

import functools
import json
import os
import re
import subprocess
import time
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = (ROOT / os.environ.get("BUILD", "build")).resolve()
JITAGENT = BUILD / "bin/jitagent"
MERGE = BUILD / "bin/jitagent-merge"
AGENT = BUILD / "lib/libjitagent.so"
CORECLR_PLUGIN = BUILD / "lib/libjitagent-coreclr.so"
AGENT_HOST = BUILD / "tests/agent_host"
NATIVE = BUILD / "tests/native"
WORKLOADS = ROOT / "tests/programs/Workloads.cs"
PACKS = ROOT / ".deps/dotnet-packs"
MONO_LIBRARY = Path("/usr/lib/mono/4.5")
EARLY_TIERING = {"DOTNET_TC_CallCountThreshold": 8}  # for a last tier even on a slow machine


def environment(**variables):
    """Ours, without anything that would change what the agent or a runtime does."""
    ignored = ("JITAGENT_", "CORECLR_", "DOTNET_", "COMPlus_", "MONO_", "LD_PRELOAD", "DEBUGINFOD_")
    kept = {name: value for name, value in os.environ.items() if not name.startswith(ignored)}
    return kept | {name: str(value) for name, value in variables.items()}


def run(*command, status=0, env=None, **options):
    result = subprocess.run(
        [word if isinstance(word, bytes) else str(word) for word in command],
        env=environment(**(env or {})),
        **{"capture_output": True, "text": True, "timeout": 300, **options},
    )
    assert status is None or result.returncode == status, (command, result.stdout, result.stderr)
    return result


def start(*command, env=None, **options):
    pipes = dict(stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
    return subprocess.Popen(
        list(map(str, command)), env=environment(**(env or {})), **{**pipes, **options}
    )


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.01)
    return result


@functools.cache
def dotnet(major):
    found = run(ROOT / "scripts/find-dotnet.sh", major, status=None)
    return Path(found.stdout.strip()) if found.returncode == 0 else None


def newest(pattern):
    return sorted(dotnet(10).parent.glob(pattern))[-1]


def csc():
    return [dotnet(10), newest("sdk/10.*/Roslyn/bincore/csc.dll"), "-nologo"]


def roslyn_for_all_runtimes(source, output, *flags):
    """Against Mono's libraries, whose types .NET forwards, so that it runs on both."""
    references = [f"-r:{MONO_LIBRARY}/{name}.dll" for name in ("mscorlib", "System")]
    options = ["-nostdlib", "-noconfig", "-unsafe", "-optimize+", "-warnaserror", "-d:ROSLYN"]
    run(*csc(), *options, *references, *flags, source, f"-out:{output}")
    return output


def mcs(source, output, *flags):
    run("mcs", "-unsafe", "-optimize+", "-warnaserror", *flags, source, f"-out:{output}")
    return output


def write_apphost(template, host, program_name):
    """.NET's native launcher takes the name of its program from a placeholder in its file."""
    placeholder = b"c3ab8ff13720e8ad9047dd39466b3c8974e592c2fa383d4a3960714caef0c4f2"
    name = program_name.encode().ljust(len(placeholder), b"\0")
    host.write_bytes(template.read_bytes().replace(placeholder, name))
    host.chmod(0o755)


class Runtime:
    def __init__(self, name):
        self.name = name
        self.is_mono = name == "mono"
        self.major = None if self.is_mono else int(name.removeprefix("net"))

    def command(self, program, *arguments):
        if self.is_mono:
            return ["mono", program, *arguments]
        configuration = BUILD / f"tests/{self.name}.runtimeconfig.json"
        framework = {"name": "Microsoft.NETCore.App", "version": f"{self.major}.0.0"}
        if not configuration.exists():  # tests run side by side, so it appears whole
            draft = configuration.with_suffix(f".{os.getpid()}")
            draft.write_text(json.dumps({"runtimeOptions": {"framework": framework}}))
            draft.rename(configuration)
        return [dotnet(self.major), "exec", "--runtimeconfig", configuration, program, *arguments]


def write_large_source(path, classes):
    """Something for the real compilers to chew on."""
    body = """
    class C@<T> where T : IComparable<T> {
      List<T> items = new List<T>(); Dictionary<string, int> seen = new Dictionary<string, int>();
      public int Count(int n) { int s = 0; for (int k = 0; k < n; k++) {
        switch (k % 4) { case 0: s += k; break; case 1: s ^= @; break; default: s--; break; } }
        return s; }
      public IEnumerable<T> Above(T v) {
        foreach (var t in items.Where(q => q.CompareTo(v) > 0).OrderBy(q => q)) yield return t; }
      public string Describe(string n) {
        try { return n + seen[n] + items.Select(q => q.ToString().Length + @).Sum(); }
        catch (KeyNotFoundException e) { return e.Message; } finally { seen.Clear(); } } }"""
    head = "using System; using System.Linq; using System.Collections.Generic;"
    path.write_text(head + "".join(body.replace("@", str(i)) for i in range(classes)))
    return path


def roslyn_compile(directory, classes=600):
    source = write_large_source(directory / "large.cs", classes)
    pack = newest("packs/Microsoft.NETCore.App.Ref/10.*/ref/net10.0")
    references = [f"-r:{pack}/System.{name}.dll" for name in ("Runtime", "Linq", "Collections")]
    return [*csc(), "-t:library", "-o+", *references, source, f"-out:{directory}/large.dll"]


def mcs_compile(directory, classes=600):
    source = write_large_source(directory / "large.cs", classes)
    return ["mono", MONO_LIBRARY / "mcs.exe", "-t:library", source, f"-out:{directory}/large.dll"]


def is_unnamed(frame):
    return frame == "[unknown]" or re.fullmatch(r"\[[^ ]+\+0x[0-9a-f]+\](_\[k\])?", frame)


def frame_matcher(text):
    """Any part of a frame will do, but a plain C name has to be whole: a stray sample in
    `_raw_spin_lock` or `__run_exit_handlers` is not one in `spin` or `handler`."""
    if re.fullmatch(r"[a-z][a-z0-9_]*[a-z0-9]", text):
        return re.compile(rf"\b{text}\b").search
    return lambda frame: text in frame


class Stacks(Counter):
    """Weights by tuple of frames, from the process to the leaf."""

    @classmethod
    def parse(cls, folded):
        stacks = cls()
        for line in folded.split("\n")[:-1]:
            frames, weight = line.rsplit(" ", 1)
            stacks[tuple(frames.split(";"))] += int(weight)
        return stacks

    def __repr__(self):
        heaviest = "".join(f"\n{';'.join(s)[-300:]} {weight}" for s, weight in self.most_common(8))
        return f"{self.total()} in {len(self)} stacks:{heaviest}"

    def where(self, condition):
        return Stacks({stack: weight for stack, weight in self.items() if condition(stack)})

    def through(self, text):
        matches = frame_matcher(text)
        return self.where(lambda stack: any(map(matches, stack)))

    def ending_in(self, text):
        matches = frame_matcher(text)
        return self.where(lambda stack: matches(stack[-1]))

    def whole(self):
        return self.where(lambda stack: stack[1] != "[truncated]")

    def share(self, condition, least=50):
        """Refuses to judge from fewer than `least` samples."""
        assert self.total() >= least, self
        return self.where(condition).total() / self.total()

    def frames(self):
        return {frame for stack in self for frame in stack[1:]}


class Trace:
    def __init__(self, path, result=None):
        self.path = Path(path)
        self.result = result

    def report(self, *options, **keywords):
        return run(JITAGENT, "report", self.path, *options, **keywords)

    def merge_anew(self, *options):
        """From its files alone, without the names that its profile has."""
        (self.path / "profile").unlink(missing_ok=True)
        return run(MERGE, self.path, *options)

    def stacks(self, *options):
        return Stacks.parse(self.report("--format", "folded", *options).stdout)

    def figure(self, pattern):
        """A number from the head of the report."""
        return float(re.search(pattern, self.report().stdout).group(1))


def record(path, command, *options, **keywords):
    return Trace(path, run(JITAGENT, "record", "-o", path, *options, "--", *command, **keywords))


def line_of(path, marker):
    lines = Path(path).read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if marker in line)


def take_perf_map(pid):
    """Reads and removes the process's map; None if there is none."""
    path = Path(f"/tmp/perf-{pid}.map")
    if not path.exists():
        return None
    text = path.read_text()
    path.unlink()
    return text
