"""Which `make` target runs a test, and what keeps the others off the developer's machine.

    tier      target            a test belongs here if it
    main      make test         is quick and needs only Mono, .NET 10 and what setup.sh lists for it
    extended  make test-all     is slow, or needs more: another runtime, a browser, a sanitizer,
                                NuGet, LTTng, a tracepoint
    kernel    make test-kernel  needs the whole machine, eBPF, a kernel setting or a real-time
                                priority; it runs as root in a guest (see kernel.py)
    arm64     make test-arm64   sends commands to an emulated arm64 guest; it lies in arm64/

A test is `main` unless it has the mark `pytest.mark.extended` or `pytest.mark.kernel`, or uses a
fixture that takes `extended` or `kernel` as an argument. With both it is `kernel`. Its packages go
into scripts/setup.d/, under the name of its target."""

import ctypes
import resource

import pytest

from tests import guest

TIERS = ("main", "extended", "kernel", "arm64")
PR_CAPBSET_DROP, CAP_SYS_NICE = 24, 23


@pytest.fixture(scope="session")
def extended():
    """Puts every test that uses it, also through other fixtures, into that tier."""


@pytest.fixture(scope="session")
def kernel():
    """Puts every test that uses it, also through other fixtures, into that tier."""


@pytest.fixture(scope="session")
def arm64():
    """Puts every test that uses it, also through other fixtures, into that tier."""


def tier_of(item):
    named = (tier for tier in TIERS if item.get_closest_marker(tier) or tier in item.fixturenames)
    return ["main", *named][-1]


def pytest_addoption(parser):
    parser.addoption(
        "--tier", action="append", choices=TIERS, help="may be repeated; default: main and extended"
    )


def pytest_configure(config):
    for tier in TIERS[1:]:
        config.addinivalue_line("markers", f"{tier}: see tests/tiers.py")
    if guest.is_inside():
        return
    if "kernel" in (config.getoption("tier") or ()) and not config.getoption("collectonly"):
        raise pytest.UsageError("the kernel tier runs only in a guest: make test-kernel")
    forbid_real_time()


def forbid_real_time():
    """Even for a test in the wrong tier. Only root has the capability, and may drop it."""
    resource.setrlimit(resource.RLIMIT_RTPRIO, (0, 0))
    ctypes.CDLL(None).prctl(PR_CAPBSET_DROP, *map(ctypes.c_ulong, (CAP_SYS_NICE, 0, 0, 0)))


def pytest_collection_modifyitems(config, items):
    chosen = config.getoption("tier") or ("main", "extended")
    config.hook.pytest_deselected(items=[item for item in items if tier_of(item) not in chosen])
    items[:] = [item for item in items if tier_of(item) in chosen]


def pytest_runtest_logreport(report):
    """A guest that is stopped at its time limit never comes to the summary."""
    if report.failed and guest.is_inside():
        print(f"\n{report.nodeid}\n{report.longreprtext}", flush=True)
