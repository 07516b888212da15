"""Runs the benchmarks whose names hold one of the arguments, or all. A miss is no failure."""

import sys
import tempfile
from pathlib import Path

from tests.bench import agent, image, measure, profiler

sys.stdout.reconfigure(line_buffering=True)
for module in (agent, profiler, image):
    for name, bench in vars(module).items():
        if name.startswith("bench_") and any(word in name for word in sys.argv[1:] or [""]):
            with tempfile.TemporaryDirectory() as directory:
                bench(Path(directory))
print(f"{sum(measure.results)} of {len(measure.results)} targets met")
