"""What every command does for people: help, manual, completion, progress, colour and width."""

import fcntl
import functools
import os
import re
import select
import shutil
import signal
import struct
import subprocess
import termios
import time

import pytest

from tests import support
from tests.e2e.conftest import require
from tests.support import AGENT_HOST, BUILD, JITAGENT, MERGE, NATIVE, run, start

PERFCOLLECT = BUILD / "bin/jitagent-perfcollect"
COMMANDS = re.findall(r"(?m)^  (\w+)  ", run(JITAGENT, "--help").stdout)
PROGRAMS = {
    "jitagent": (JITAGENT,),
    **{f"jitagent-{command}": (JITAGENT, command) for command in COMMANDS},
    "jitagent-merge": (MERGE,),
    "jitagent-perfcollect": (PERFCOLLECT,),
}
EVERY_USE = [
    pytest.param(name, marks=[pytest.mark.kernel] if name == "hist" else [])
    for name in [*COMMANDS, "perfcollect"]
]
SAMPLE_AS_TEXT = b"app 7 1.5: cpu-clock:\n\t10 leaf+0x1 (/a)\n\n"
GENERIC = (
    "System.Collections.Concurrent.ConcurrentDictionary<Shop.Orders.OrderIdentifier, "
    "System.Collections.Generic.List<System.ValueTuple<Shop.Orders.OrderLine, Shop.Money.Amount>>>"
    ".TryAddInternal(Shop.Orders.OrderIdentifier, System.Nullable<int>, bool, bool)"
)


@functools.cache
def help_of(name):
    result = run(*PROGRAMS[name], "--help")
    assert result.stderr == ""
    return result.stdout


def options_of(name):
    return re.findall(r"(?m)^ +(?:-\w, )?(--?[a-z][-a-z]+)", help_of(name))


class Terminal:
    """Runs a command as the foreground job of a terminal, whose screen pyte keeps."""

    def __init__(self, *command, rows=24, columns=100, env=None):
        try:
            import pyte
        except ImportError:
            require(False, "python3-pyte")
        self.screen = pyte.HistoryScreen(columns, rows or 24, history=10000)
        self.stream = pyte.ByteStream(self.screen)
        self.output = b""
        self.master, slave = os.openpty()
        fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))
        self.process = start(
            *command,
            env={"TERM": "xterm", "NO_COLOR": "", **(env or {})},
            **dict.fromkeys(("stdin", "stdout", "stderr"), slave),
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
        )
        os.close(slave)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        os.close(self.master)
        self.process.kill()
        self.process.wait()

    def read(self, patience=60):
        """False at the end."""
        if not select.select([self.master], [], [], patience)[0]:
            assert patience < 1, self.output[-2000:]
            return True
        try:
            more = os.read(self.master, 1 << 16)
        except OSError:
            return False
        self.output += more
        # pyte 0.8.0 does not know the short form of "all rows scroll".
        self.stream.feed(more.replace(b"\x1b[r", b"\x1b[1;%dr" % self.screen.lines))
        return True

    def wait_for(self, pattern, row=None, meanwhile=lambda: None):
        deadline = time.monotonic() + 60
        shown = self.screen
        while not re.search(pattern, shown.display[row] if row else "\n".join(shown.display)):
            meanwhile()
            assert self.read(0.05) and time.monotonic() < deadline, self.output[-2000:]

    def type(self, keys):
        os.write(self.master, keys.encode())

    def finish(self, status=0):
        """Returns the lines that stay, with those that have scrolled away."""
        while self.read():
            pass
        assert self.process.wait() == status, self.output[-2000:]
        assert self.scrolls_whole()
        columns = range(self.screen.columns)
        gone = ["".join(line[x].data for x in columns) for line in self.screen.history.top]
        return "\n".join(line.rstrip() for line in gone + self.screen.display).rstrip().split("\n")

    def scrolls_whole(self):
        return self.screen.margins in (None, (0, self.screen.lines - 1))


def on_terminal(*command, status=0, **options):
    with Terminal(*command, **options) as terminal:
        return terminal.finish(status), terminal.output


def test_every_command_is_found():
    assert {"record", "report", "diff", "hist", "doctor"} < set(COMMANDS)


@pytest.mark.parametrize("name", PROGRAMS)
def test_help_and_manual_page(name):
    require(shutil.which("groff"), "groff")
    text = help_of(name)
    examples = text.split("Examples:\n")[1].splitlines()
    assert text.startswith("Usage: jitagent") and examples
    assert run(*PROGRAMS[name], "-h").stdout == text
    path = BUILD / f"share/man/man1/{name}.1"
    result = run("groff", "-man", "-ww", "-Tascii", "-P-cbou", "-rLL=500n", path)
    assert result.stderr == ""
    page = " ".join(result.stdout.split())
    for line in text.splitlines():
        if line.startswith("  "):
            assert " ".join(line.split()) in page
    for other in re.findall(r"(jitagent[-\w]*)\(1\)", page):
        assert (path.parent / f"{other}.1").exists()


def test_examples_have_only_options_that_exist():
    for name in PROGRAMS:
        for example in help_of(name).split("Examples:\n")[1].splitlines():
            words = re.sub(r"\$\(.*?\)|'.*?'| (--|&&|\||#) .*", "", example).split()
            known = help_of(words[0] if words[0] != "jitagent" else f"jitagent-{words[1]}")
            for flag in (word for word in words if word.startswith("-")):
                assert re.search(rf"(?m)^ +(-\w, )?{flag}\b", known), example


@pytest.mark.parametrize("name", [name for name in PROGRAMS if name != "jitagent"])
def test_misspelt_options(name, tmp_path):
    is_perfcollect = name == "jitagent-perfcollect"
    for option in options_of(name) + ([] if is_perfcollect else ["--help"]):
        slip = option[:-2] + option[-2] + option[-2:]
        words = ["view", "missing", slip] if is_perfcollect else [slip]
        result = run(*PROGRAMS[name], *words, status=1 if is_perfcollect else 2, cwd=tmp_path)
        assert f"did you mean {option}?" in result.stderr


def test_misspelt_commands():
    for command in COMMANDS:
        slip = command[:2] + command[1:]
        assert f"did you mean {command}?" in run(JITAGENT, slip, status=2).stderr
    assert "did you mean --version?" in run(JITAGENT, "--verison", status=2).stderr
    assert "give a command before -p" in run(JITAGENT, "-p", 1, status=2).stderr
    assert "mean jitagent-perfcollect?" in run(JITAGENT, "perfcollect", status=2).stderr
    assert "did you mean collect?" in run(PERFCOLLECT, "colect", status=2).stderr


@pytest.fixture(scope="module")
def shell(tmp_path_factory):
    directory = tmp_path_factory.mktemp("completion")
    (directory / "only.trace").mkdir()
    variables = {"PATH": f"{BUILD}/bin:/usr/bin:/bin", "PS1": "$ ", "INPUTRC": "/dev/null"}
    with Terminal("bash", "--norc", env=variables | {"HISTFILE": ""}) as terminal:
        terminal.type(f"cd {directory}; . {BUILD}/share/bash-completion/completions/jitagent\n")
        terminal.type("echo ready$((1 + 1))\n")
        terminal.wait_for(r"ready2 *\n\$")
        yield terminal


@pytest.mark.parametrize(
    "typed, completed",
    [
        ("jitagent ann", "jitagent annotate"),
        ("jitagent help doc", "jitagent help doctor"),
        ("jitagent report --min-", "jitagent report --min-percent"),
        ("jitagent report --format spe", "jitagent report --format speedscope"),
        ("jitagent report -f pp", "jitagent report -f pprof"),
        ("jitagent report --view=of", "jitagent report --view=off-cpu"),
        ("jitagent report on", "jitagent report only.trace/"),
        ("jitagent report -n on", "jitagent report -n on"),
        ("jitagent record -o on", "jitagent record -o only.trace/"),
        ("jitagent record --events gc,exc", "jitagent record --events gc,exceptions"),
        ("jitagent record --sampler t", "jitagent record --sampler timer"),
        ("jitagent record --label a=b -e x:y --of", "jitagent record --label a=b -e x:y --off-cpu"),
        ("jitagent record -F 99 -- readlin", "jitagent record -F 99 -- readlink"),
        ("jitagent record -q readlin", "jitagent record -q readlink"),
        ("jitagent record -- ls --of", "jitagent record -- ls --of"),
        ("jitagent-merge --qu", "jitagent-merge --quiet"),
        ("jitagent-perfcollect live", "jitagent-perfcollect livetrace"),
        ("jitagent-perfcollect collect x -thr", "jitagent-perfcollect collect x -threadtime"),
    ],
)
def test_completion_in_bash(shell, typed, completed):
    shell.screen.reset()
    shell.type(f"\x15\x0c{typed}\t@")
    shell.wait_for("@")
    assert shell.screen.display[0].split("@")[0].strip() == f"$ {completed}"


def complete(*words):
    script = """. "$0"; COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)); _jitagent "$1"
                echo "${COMPREPLY[@]}" """
    path = BUILD / "share/bash-completion/completions/jitagent"
    return run("bash", "-c", script, path, *words).stdout.split()


def test_completion_offers_all_options_and_choices():
    for name, program in list(PROGRAMS.items())[1:]:
        action = ["collect"] if program == (PERFCOLLECT,) else []
        assert complete(*program, *action, "-") == ["--help", *options_of(name)]
    for words in ("report --format", "report --view", "diff --format", "hist --method"):
        operands = ["a", "b"] if words[0] != "r" else []
        error = run(JITAGENT, *words.split(), "?", *operands, status=2).stderr
        choices = re.search("here are: (.*)", error)[1].split(", ")
        assert complete(JITAGENT, *words.split(), "") == choices


def test_record_takes_every_choice_that_is_offered():
    """It complains of --keep only after it has read the others."""
    for option, count in {"--format": 5, "--events": 8, "--call-graph": 3}.items():
        choices = complete(JITAGENT, "record", option, "")
        assert len(choices) >= count
        for choice in choices:
            result = run(JITAGENT, "record", option, choice, "--keep", 1, "true", status=2)
            assert "--keep goes with --every" in result.stderr


def recording(tmp_path, *words):
    return [JITAGENT, "record", "-o", tmp_path / "trace", *words]


def test_progress_leaves_the_output_of_the_command_alone(tmp_path):
    """Lines that scroll, written in pieces, and a last one without a newline."""
    script = """seq 5; printf 'Name? '; read name
        for i in $(seq 40); do printf "line $i"; sleep 0.02; echo " of $name"; done; printf end"""
    with Terminal(*recording(tmp_path, "-d", 100, "sh", "-c", script), rows=6) as terminal:
        terminal.wait_for(r"^jitagent: recording, [\d.]+ of 100 s, \d+ samples, 0 lost", row=5)
        terminal.type("mine\n")
        lines = terminal.finish()
    own = [*"12345", "Name? mine", *(f"line {i} of mine" for i in range(1, 41)), "end"]
    first = int(lines[0].startswith("jitagent: sampling with"))
    assert lines[first : first + len(own)] == own
    assert terminal.output.count(b"recording, ") > 2 and "recording, " not in "".join(lines)


def test_progress_while_attached_and_with_windows(tmp_path):
    with start(NATIVE, "spin", 60) as target:
        try:
            with Terminal(*recording(tmp_path, "-p", target.pid, "--every", 0.3)) as terminal:
                terminal.wait_for(r"recording, [\d.]+ s, [1-9]\d+ samples", row=23)
                terminal.wait_for(r"window-(?!000001)\d+")
                terminal.type("\x03")
                lines = terminal.finish()
        finally:
            target.kill()
    assert "recording, " not in "".join(lines)


def test_progress_gives_the_terminal_back_when_stopped(tmp_path):
    command = " ".join(map(str, recording(tmp_path, "sleep", 60)))
    with Terminal("bash", "--norc", env={"PS1": "$ ", "HISTFILE": ""}) as terminal:
        terminal.type(command + "\n")
        terminal.wait_for("recording, ", row=23)
        terminal.type("\x1a")
        terminal.wait_for("Stopped")
        assert terminal.scrolls_whole() and not terminal.screen.display[23].strip()
        before = len(terminal.output)
        terminal.type("bg; sleep 1; echo half$((1 + 1))\n")
        terminal.wait_for("half2")
        assert b"recording, " not in terminal.output[before:]
        terminal.type("fg; exit 0\n")
        terminal.wait_for("recording, ", row=23)
        terminal.type("\x03")
        terminal.finish()


def test_progress_yields_to_a_program_that_takes_the_screen(tmp_path):
    with Terminal(*recording(tmp_path, "sh", "-c", "read x; stty -icanon; read x")) as terminal:
        terminal.wait_for("recording, ", row=23)
        terminal.type("\n")
        terminal.wait_for("^ *$", row=23)
        assert terminal.scrolls_whole()
        terminal.type("\n")
        terminal.finish()


def test_progress_in_the_title_where_the_size_is_unknown(tmp_path):
    _, output = on_terminal(*recording(tmp_path, "sleep", 1), rows=0)
    assert b"\x1b]2;jitagent: recording, " in output and b"\x1b[23;2t" in output


@pytest.mark.parametrize("case", ["pipe", "quiet", "dumb"])
def test_no_progress(tmp_path, case):
    command = recording(tmp_path, *["-q"] * (case == "quiet"), "sleep", 1)
    if case == "pipe":
        output = run(*command, text=False).stderr
    else:
        output = on_terminal(*command, env={"TERM": "dumb" if case == "dumb" else "xterm"})[1]
    assert b"recording, " not in output and b"\x1b" not in output


@pytest.mark.parametrize("ending", ["done", "interrupted"])
def test_progress_of_a_long_merge(tmp_path, ending):
    """It is made long by being stopped again and again, which takes no CPU time."""
    (tmp_path / "script.txt").write_bytes(SAMPLE_AS_TEXT * 400000)
    command = ["sh", "-c", 'printf unfinished; exec "$@"', "sh", MERGE, tmp_path / "script.txt"]
    with Terminal(*command) as terminal:

        def let_run_briefly():
            terminal.process.send_signal(signal.SIGCONT)
            time.sleep(0.001)
            terminal.process.send_signal(signal.SIGSTOP)

        terminal.wait_for(r"jitagent: merging, \d+ samples", meanwhile=let_run_briefly)
        if ending == "interrupted":
            terminal.process.send_signal(signal.SIGINT)
        terminal.process.send_signal(signal.SIGCONT)
        lines = terminal.finish(0 if ending == "done" else -signal.SIGINT)
    assert lines[0] == "unfinished" and "merging" not in "".join(lines)


@pytest.fixture(scope="module")
def generic(tmp_path_factory):
    command = [AGENT_HOST, "run", GENERIC]
    return support.record(tmp_path_factory.mktemp("generic") / "trace", command)


def test_long_names_are_shortened_to_fit(generic, small_trace):
    shortened = {
        200: "ConcurrentDictionary<OrderIdentifier, List<ValueTuple<OrderLine, Amount>>>"
        ".TryAddInternal(OrderIdentifier, Nullable<int>, bool, bool)",
        140: "ConcurrentDictionary<OrderIdentifier, List<...>>.TryAddInternal(OrderIdentifier,",
        80: "ConcurrentDictionary<...>.TryAddInternal(...)",
    }
    for columns, name in shortened.items():
        lines, _ = on_terminal(JITAGENT, "report", generic.path, columns=columns)
        assert name in "\n".join(lines)
    for words in (
        ["report", generic.path],
        ["report", generic.path, "-f", "callers"],
        ["report", generic.path, "-f", "callees"],
        ["diff", small_trace.path, generic.path],
    ):
        output = on_terminal(JITAGENT, *words, columns=100, env={"NO_COLOR": 1})[1].decode()
        rows = [row for row in output.splitlines() if "TryAddInternal" in row]
        assert rows and max(map(len, rows)) <= 100
        assert GENERIC in run(JITAGENT, *words).stdout


def test_machine_formats_are_never_shortened(generic, small_trace):
    for format in ("folded", "speedscope", "firefox", "perf-script"):
        output = on_terminal(JITAGENT, "report", generic.path, "-f", format, columns=60)[1]
        assert output.decode().replace("\r", "") == generic.report("-f", format).stdout
    output = on_terminal(JITAGENT, "diff", small_trace.path, generic.path, "--json", columns=60)[1]
    assert GENERIC in output.decode()
    lines, _ = on_terminal(JITAGENT, "report", generic.path, "-f", "pprof", status=1)
    assert "-o profile.pb.gz" in lines[0]


@pytest.fixture(scope="module")
def uses(generic, small_trace, tmp_path_factory):
    """For each command, a way to run it that prints something."""
    directory = tmp_path_factory.mktemp("uses")
    trace = generic.path
    archive = directory / "collected"
    with start(NATIVE, "spin", 60) as target:
        try:
            words = ["-pid", target.pid, "-collectsec", 0.5, "-nolttng"]
            run(PERFCOLLECT, "collect", archive, *words)
        finally:
            target.kill()
    run(AGENT_HOST, "run", "x", env={"JITAGENT_DIR": directory / "logs", "JITAGENT_OUTPUT": "none"})
    commands = {
        "record": ["-o", directory / "recorded", "--", NATIVE, "spin", 0.02],
        "merge": [trace, "-o", directory / "merged"],
        "report": [trace],
        "annotate": [trace, "TryAddInternal"],
        "events": [trace],
        "requests": [trace],
        "diff": [small_trace.path, trace],
        "image": [trace, "-o", directory / "image"],
        "stat": ["-e", "page-faults", "-d", 0.01, "--", "sleep", 0.1],
        "hist": ["syscalls:sys_enter_write", "count", "--", "true"],
        "list": ["software"],
        "symbols": [trace],
        "doctor": [],
        "clean": ["-n", directory / "logs"],
    }
    lines = {name: [JITAGENT, name, *words] for name, words in commands.items()}
    return lines | {"perfcollect": [PERFCOLLECT, "view", f"{archive}.trace.zip"]}


def usual_status(name, command):
    """Whether the machine has all that these want is not the point here."""
    may_fail = name in ("doctor", "hist", "symbols", "requests")
    return run(*command, status=None).returncode if may_fail else 0


@pytest.mark.parametrize("name", EVERY_USE)
def test_no_color(uses, name):
    status = usual_status(name, uses[name])
    colour = re.compile(rb"\x1b\[[\d;]*m")
    output = on_terminal(*uses[name], env={"NO_COLOR": 1}, status=status)[1]
    assert output and not colour.search(output)
    if name in ("annotate", "diff"):
        assert colour.search(on_terminal(*uses[name])[1])
        assert "\x1b" not in run(*uses[name]).stdout


def run_without_reader(command, streams=("stdout",)):
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer) as pipe:
        outputs = {"stderr": subprocess.PIPE, **dict.fromkeys(streams, pipe)}
        return run(*command, status=None, capture_output=False, **outputs)


@pytest.mark.parametrize("name", EVERY_USE)
def test_closed_pipe_is_no_error(uses, name):
    command = uses[name]
    for command, status in (command, usual_status(name, command)), ([*command[:2], "--help"], 0):
        result = run_without_reader(command)
        assert result.returncode == status and "Broken pipe" not in result.stderr, result.stderr
        assert run_without_reader(command, ("stdout", "stderr")).returncode == status


def test_closed_pipe_in_each_format(generic):
    for format in set(complete(JITAGENT, "report", "--format", "")) - {"sched"}:
        result = run_without_reader([JITAGENT, "report", generic.path, "-f", format])
        assert (result.returncode, result.stderr) == (0, ""), format


def test_counting_ends_when_nobody_reads():
    with start("sleep", 600) as target:
        try:
            words = ["stat", "-e", "page-faults", "-d", 0.05, "-p", target.pid]
            assert run_without_reader([JITAGENT, *words]).returncode == 0
        finally:
            target.kill()
