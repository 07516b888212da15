import os
import shutil
import tempfile
from pathlib import Path

import pytest

from tests import support
from tests.support import Runtime

NET8 = pytest.param("net8", marks=pytest.mark.extended)


def require(condition, what):
    """Skips loudly; in CI only missing hardware may skip a test."""
    if not condition and os.environ.get("CI") == "true":
        pytest.fail(f"{what} is missing, and CI may not skip it")
    if not condition:
        pytest.skip(f"{what} is missing")


def get_runtime(name):
    runtime = Runtime(name)
    require(shutil.which("mono") if runtime.is_mono else support.dotnet(runtime.major), name)
    return runtime


@pytest.fixture(scope="session", params=["mono", NET8, "net10"])
def runtime(request):
    return get_runtime(request.param)


@pytest.fixture(scope="session", params=[NET8, "net10"])
def coreclr(request):
    return get_runtime(request.param)


@pytest.fixture(scope="session")
def mono():
    return get_runtime("mono")


@pytest.fixture(scope="session")
def net10():
    return get_runtime("net10")


@pytest.fixture(scope="session")
def workloads(tmp_path_factory, mono):
    """Built by mcs, with an .mdb."""
    return support.mcs(support.WORKLOADS, tmp_path_factory.mktemp("mcs") / "shop.exe", "-debug")


@pytest.fixture(scope="session")
def roslyn_workloads(tmp_path_factory, net10):
    """Built by Roslyn, with a portable PDB."""
    output = tmp_path_factory.mktemp("roslyn") / "shop.exe"
    return support.roslyn_for_all_runtimes(support.WORKLOADS, output, "-debug:portable")


@pytest.fixture(scope="session")
def embedded_workloads(tmp_path_factory, net10):
    output = tmp_path_factory.mktemp("embedded") / "shop.exe"
    return support.roslyn_for_all_runtimes(support.WORKLOADS, output, "-debug:embedded")


@pytest.fixture
def record(tmp_path):
    return lambda command, *options, **keywords: support.record(
        tmp_path / "trace", command, *options, **keywords
    )


@pytest.fixture(scope="session")
def roslyn_trace(tmp_path_factory, net10):
    directory = tmp_path_factory.mktemp("csc")
    return support.record(directory / "trace", support.roslyn_compile(directory, 300))


@pytest.fixture(scope="session")
def mcs_trace(tmp_path_factory, mono):
    directory = tmp_path_factory.mktemp("mcs")
    return support.record(directory / "trace", support.mcs_compile(directory, 1200))


@pytest.fixture(scope="session")
def small_trace(tmp_path_factory):
    """Three methods that ran one after another at one address. Copy it before changing it."""
    command = [support.AGENT_HOST, "run", "first", "second", "third"]
    return support.record(tmp_path_factory.mktemp("small") / "trace", command)


@pytest.fixture
def trace_copy(small_trace, tmp_path):
    return support.Trace(shutil.copytree(small_trace.path, tmp_path / "copy"))


@pytest.fixture
def unprivileged():
    """A directory with a copy of the build, and how to run things there as an ordinary user."""
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        for part in ("bin", "lib"):
            shutil.copytree(support.BUILD / part, directory / part, symlinks=True)
        shutil.copytree(
            support.BUILD / "tests",
            directory / "tests",
            ignore=lambda _, names: set(names) - {"agent_host", "native"},
        )
        directory.chmod(0o777)
        nobody = {"user": 65534, "group": 65534, "extra_groups": []} if os.geteuid() == 0 else {}
        yield directory, {"cwd": directory, **nobody}
