"""Runs the benchmarks whose names hold one of the arguments, or all. A miss is no failure."""

import importlib
import signal
import sys
import tempfile
from pathlib import Path

from tests.bench import measure

# A shell's `&` ignores it, which the peers would inherit, and then they could not be stopped.
signal.signal(signal.SIGINT, signal.default_int_handler)
sys.stdout.reconfigure(line_buffering=True)
for path in sorted(Path(__file__).parent.glob("[a-z]*.py")):
    for name, bench in vars(importlib.import_module(f"tests.bench.{path.stem}")).items():
        if name.startswith("bench_") and any(word in name for word in sys.argv[1:] or [""]):
            with tempfile.TemporaryDirectory() as directory:
                bench(Path(directory))
print(f"{sum(measure.results)} of {len(measure.results)} targets met")
