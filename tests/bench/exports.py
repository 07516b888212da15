"""How long each export of a large profile takes, beside folded stacks."""

from tests import synthetic
from tests.bench.measure import cost_of, report
from tests.support import JITAGENT, MERGE, run

SAMPLES = 1000000
METHODS = 20000


def bench_exports(directory):
    synthetic.write_code_log(directory / "logs", 4242, synthetic.numbered_methods(METHODS))
    samples = synthetic.random_samples(SAMPLES, METHODS, stacks=50000)
    synthetic.write_perf_data(directory / "perf.data", 4242, samples)
    run(MERGE, directory / "perf.data", directory / "logs", "-o", directory / "trace")

    def seconds(format):
        command = [JITAGENT, "report", directory / "trace", "-f", format, "-o", directory / format]
        return min(cost_of(*command).cpu for _ in range(2))

    folded = seconds("folded")
    for format in ("pprof", "speedscope", "firefox"):
        taken = seconds(format)
        detail = f"{taken:.2f} s of CPU for {(directory / format).stat().st_size / 1e6:.1f} MB"
        report(f"{format} / folded, a million samples", taken / folded, "x", detail, at_most=10)
