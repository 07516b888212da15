"""What the tests of events, waits and the scheduler share."""

import re
from collections import Counter, namedtuple

from tests.counting import with_own_mounts
from tests.support import BUILD, ROOT, run

SWITCHES = BUILD / "tests/switches"
PERF_RECORD = with_own_mounts("perf", "record", "-N")
KERNEL_SOURCE = ROOT / "tests/programs/Kernel.cs"

Sample = namedtuple("Sample", "name pid tid cpu time period event details frames")
HEAD = re.compile(
    r" *(.*?) +(?:(-?\d+)/)?(-?\d+) +\[(\d+)\] +(\d+\.\d+): +(?:(\d+) +)?(\S+):(?: (.*))?"
)
Row = namedtuple("Row", "running waiting blocked switches moves wakeups mean most at pid tid name")


def parse_script(text):
    """The samples of `perf script` text. Every line has to be a sample's or a frame's."""
    samples = []
    for line in filter(None, text.split("\n")):
        if line.startswith("\t"):
            samples[-1].frames.append(line.strip())
            continue
        name, pid, tid, cpu, time, period, event, details = HEAD.fullmatch(line).groups()
        numbers = pid and int(pid), int(tid), int(cpu), time, period and int(period)
        samples.append(Sample(name, *numbers, event, (details or "").strip(), []))
    return samples


def schedule_of(trace, *options):
    """The rows of the scheduler report, by tid."""
    lines = trace.report("--format", "sched", "-n", 0, *options).stdout.splitlines()
    start = next(number for number, line in enumerate(lines) if line.endswith("Thread")) + 1
    rows = {}
    for line in lines[start:]:
        *numbers, name = line.split(None, 11)
        row = Row(*(None if word == "-" else float(word) for word in numbers), name)
        rows[int(row.tid)] = row
    return rows


def accounts_in(output):
    """What `switches share` read from the kernel: tid, then milliseconds running and waiting."""
    lines = (line.split() for line in output.splitlines())
    return {
        name: (int(tid), int(running) / 1e6, int(waiting) / 1e6)
        for name, tid, running, waiting, _ in lines
    }


def changes_of_state(row, samples):
    """When the row's thread began to run, wait or block, as stock perf decodes it."""
    options = ["--show-switch-events", "--show-task-events", "--ns", "-G", "-i", samples]
    text = run("perf", "script", *options, errors="replace").stdout
    time = r" (?P<time>\d+\.\d{9}): "
    if "PERF_RECORD_SWITCH" in text:
        own = rf" {row.tid:.0f} +\[\d+\] *{time}PERF_RECORD_"
        patterns = {
            "running": own + "SWITCH IN",
            "waiting": own + "SWITCH OUT preempt",
            "blocked": own + "SWITCH OUT(?! preempt)",
            "ended": own + "EXIT",
        }
    else:
        # By name, since in a PID namespace the fields have another number for it.
        name = re.escape(row.name.encode().decode("unicode_escape"))
        tid = re.search(rf"prev_comm={name} prev_pid=(\d+)", text)[1]
        fields = time + r"(?:(?!\d\.\d{9}: ).)*?"  # a name among them may hold a line break
        patterns = {
            "running": fields + rf"next_pid={tid} ",
            "waiting": fields + rf"prev_pid={tid} prev_prio=\d+ prev_state=R",
            "blocked": fields + rf"prev_pid={tid} prev_prio=\d+ prev_state=[^R]",
            "woken": time + rf" *sched:sched_wak\w+: comm=.{{0,16}} pid={tid} ",
        }
    return sorted(
        (float(match["time"]), state)
        for state, pattern in patterns.items()
        for match in re.finditer(pattern, text, re.DOTALL)
    )


def check_against_switches(row, samples):
    """A recording is a fixed input, so the row has to be right to its last digit."""
    spent, switches, state, since = Counter(), 0, "unseen", 0
    for time, change in changes_of_state(row, samples):
        if change != "woken" or state in ("blocked", "unseen"):
            spent[state] += (time - since) * 1000
            switches += change in ("waiting", "blocked")
            state, since = change, time
    assert row.switches == switches > 0, (row, switches)
    assert abs(row.running - spent["running"]) < 0.001, (row, spent)
    assert abs(row.waiting - spent["waiting"] - spent["woken"]) < 0.001, (row, spent)
