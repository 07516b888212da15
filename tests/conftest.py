"""Here and not in e2e/, which the process that hands out the tests never reads."""

import os
import signal
from pathlib import Path

pytest_plugins = ["tests.tiers"]


def pytest_configure():
    os.environ["PERF_CONFIG"] = str(Path(__file__).parent / "data/perfconfig")
    # `nohup` and a shell's `&` ignore these, and the programs under test would inherit that.
    for number in (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT):
        if signal.getsignal(number) == signal.SIG_IGN:
            is_interrupt = number == signal.SIGINT
            signal.signal(number, signal.default_int_handler if is_interrupt else lambda *_: None)


def pytest_unconfigure(config):
    if hasattr(config, "workerinput"):
        return
    statistics = config.pluginmanager.get_plugin("terminalreporter").stats
    passed, failed, errors, skipped = (
        len(statistics.get(key, [])) for key in ("passed", "failed", "error", "skipped")
    )
    print(
        f"{passed} passed, {failed + errors} failed" + (f", {skipped} skipped" if skipped else "")
    )
