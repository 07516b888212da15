"""The recorder's memory on a large machine, which a preloaded library plays."""

import os
import re
from pathlib import Path

from tests.bench.measure import report
from tests.support import BUILD, JITAGENT, start


def bench_many_cpus(directory):
    if os.geteuid() != 0:
        return print("left out: a large machine is measured as root")
    (directory / "online").write_text("0-255\n")
    env = {"LD_PRELOAD": BUILD / "tests/pretend_cpus.so", "ONLINE_CPUS": directory / "online"}
    with start(BUILD / "tests/busy_later", "threads") as program:
        program.stdout.readline()
        with start(JITAGENT, "record", "-o", directory / "t", "-p", program.pid, env=env) as ours:
            assert "recording process" in ours.stderr.readline()
            print(0, file=program.stdin, flush=True)
            program.stdout.readline()
            status = Path(f"/proc/{ours.pid}/status").read_text()
            maps = Path(f"/proc/{ours.pid}/maps").read_text()
            descriptors = len(os.listdir(f"/proc/{ours.pid}/fd"))
            program.communicate("")
            ours.communicate()
    # Whether the rings count as resident depends on the kernel.
    ranges = re.findall(r"(\w+)-(\w+) .*perf_event", maps)
    rings = sum(int(end, 16) - int(begin, 16) for begin, end in ranges) / 2**20
    own = int(re.search(r"RssAnon:\s+(\d+)", status)[1]) / 1024
    detail = f"{rings:.0f} MB of rings, {descriptors} descriptors"
    report("recorder with 256 CPUs and 2,000 threads", own + rings, " MB", detail, at_most=250)
