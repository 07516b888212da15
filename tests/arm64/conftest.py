"""These tests run here and send their commands to one emulated guest: `make test-arm64`."""

import tempfile
from pathlib import Path

import pytest

from tests import support
from tests.arm64.machine import SYSROOT, Machine
from tests.guest import ARM64, Guest
from tests.guest.shell import shell_in

SECONDS = 2400


def pytest_configure(config):
    config.addinivalue_line("markers", "brief: the part of the arm64 tier that CI runs")


@pytest.fixture(scope="session")
def guest(arm64):
    with tempfile.TemporaryDirectory(prefix="jitagent-arm64-") as name:
        with shell_in(Guest(ARM64, SYSROOT, shared=Path(name)), SECONDS) as shell:
            yield Machine(shell)


@pytest.fixture(scope="session")
def programs(guest, tmp_path_factory):
    """Puts shop and Events (for Mono and .NET), Shares and shares.js into the guest."""
    folder = tmp_path_factory.mktemp("programs")
    sources = support.ROOT / "tests/programs"
    guest.put_assembly(support.mcs(support.WORKLOADS, folder / "shop.exe", "-debug"))
    guest.put_assembly(support.mcs(sources / "Events.cs", folder / "Events.exe", "-debug"))
    support.run(
        "javac", "-encoding", "UTF-8", "--release", 17, "-d", folder, sources / "Shares.java"
    )
    guest.put(*folder.glob("*.class"), sources / "shares.js")
