"""What an image costs, beside perf's way of turning JIT code into ELF."""

import struct

from tests import synthetic
from tests.bench.measure import cost_of, in_turns, report
from tests.support import JITAGENT

PID = 5000000


def time_of_image(directory, methods):
    synthetic.write_code_log(directory / "logs", PID, synthetic.numbered_methods(methods))
    command = [JITAGENT, "image", directory / "logs", "-o", directory / "image"]
    return in_turns(5, ours=lambda: cost_of(*command))["ours"].wall


def bench_image(directory):
    tenth, ours = time_of_image(directory, 10000), time_of_image(directory, 100000)
    detail = f"{ours:.2f} s against {tenth:.3f} s; 10 is linear, and caches blur it"
    report("image of 100,000 methods / of 10,000", ours / tenth, "x", detail, at_most=13)

    dump = directory / f"jit-{PID}.dump"
    synthetic.write_jitdump(dump, PID, synthetic.numbered_methods(100000))
    sample = (10**9, struct.pack("<Q", synthetic.CODE_START))
    synthetic.write_perf_data(directory / "perf.data", PID, [sample], jitdump=dump)
    inject = ["perf", "inject", "--jit", "-i", "perf.data", "-o", "jit.data"]
    perf = cost_of(*inject, cwd=directory, env={"HOME": directory}).wall
    assert len(list(directory.glob("jitted-*"))) == 100000
    detail = f"{ours:.2f} s against {perf:.1f} s"
    report("perf inject --jit / image, 100,000 methods", perf / ours, "x", detail, at_least=10)
