"""Here and not in e2e/, which the process that hands out the tests never reads."""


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
