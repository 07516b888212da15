import fcntl
import os
import pickle
import shutil
import tempfile
from pathlib import Path

import pytest

from tests import support
from tests.support import Runtime

NET8 = pytest.param("net8", marks=pytest.mark.extended)
ON_X86_64 = os.uname().machine == "x86_64"
needs_x86_64 = pytest.mark.skipif(not ON_X86_64, reason="it needs an x86-64 processor")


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
def once(tmp_path_factory):
    """`once(name, make)` is what `make(directory)` returned in the first worker that asked."""
    top = tmp_path_factory.getbasetemp()
    top = top.parent if "PYTEST_XDIST_WORKER" in os.environ else top

    def once(name, make):
        with open(top / f"{name}.pickle", "a+b") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            if not file.seek(0, os.SEEK_END):
                pickle.dump(make(Path(tempfile.mkdtemp(prefix=name, dir=top))), file)
            file.seek(0)
            return pickle.load(file)

    return once


@pytest.fixture(scope="session")
def workloads(once, mono):
    """Built by mcs, with an .mdb."""
    return once("mcs", lambda place: support.mcs(support.WORKLOADS, place / "shop.exe", "-debug"))


def by_roslyn(flag):
    return lambda place: support.roslyn_for_all_runtimes(
        support.WORKLOADS, place / "shop.exe", flag
    )


@pytest.fixture(scope="session")
def roslyn_workloads(once, net10):
    """Built by Roslyn, with a portable PDB."""
    return once("roslyn", by_roslyn("-debug:portable"))


@pytest.fixture(scope="session")
def embedded_workloads(once, net10):
    return once("embedded", by_roslyn("-debug:embedded"))


@pytest.fixture
def record(tmp_path):
    return lambda command, *options, **keywords: support.record(
        tmp_path / "trace", command, *options, **keywords
    )


def recording_of(compile, classes):
    return lambda place: support.record(place / "trace", compile(place, classes))


@pytest.fixture(scope="session")
def roslyn_trace(once, net10):
    return once("csc-trace", recording_of(support.roslyn_compile, 300))


@pytest.fixture(scope="session")
def mcs_trace(once, mono):
    return once("mcs-trace", recording_of(support.mcs_compile, 1200))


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
