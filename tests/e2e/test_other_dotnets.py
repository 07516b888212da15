"""The main paths on the .NET runtimes that only NuGet has: 6, 7, 9, and 10 for musl."""

import json
import shutil

import pytest

from tests import support
from tests.e2e.conftest import ON_X86_64, get_runtime, require
from tests.e2e.test_attach import attach, check_named_and_whole, serving
from tests.e2e.test_earlier_code import REWRITTEN, check_lines_of_rewritten
from tests.e2e.test_events import check_known
from tests.e2e.test_floods import check_wait
from tests.e2e.test_lines import HOT
from tests.e2e.test_published import check_sorting
from tests.e2e.test_stubs import INDIRECT_CALLS, check_glue, check_stubs
from tests.support import PACKS, ROOT, run

pytestmark = pytest.mark.extended

LOADER = "ld-linux-x86-64.so.2" if ON_X86_64 else "ld-linux-aarch64.so.1"


class Musl:
    """A self-contained app."""

    def __init__(self, folder):
        self.folder = folder
        folder.mkdir()
        for path in (PACKS / "musl").iterdir():
            if path.suffix in (".dll", ".so"):
                shutil.copy(path, folder)
        libraries = folder / "libraries"
        libraries.mkdir()
        for name in "libstdc++.so.6", "libgcc_s.so.1":
            (libraries / name).symlink_to(run("gcc", f"-print-file-name={name}").stdout.strip())
        source = ROOT / "tests/programs/musl_libstdcxx.c"
        flags = ["-D_GNU_SOURCE", "-shared", "-fPIC"]
        run("musl-gcc", *flags, source, "-o", libraries / LOADER)

    def command(self, program, *arguments):
        host = self.folder / program.stem
        if not host.exists():
            for path in program.parent.glob(f"{program.stem}.*"):
                shutil.copy(path, self.folder)
            support.write_apphost(PACKS / "musl/apphost", host, program.name)
            options = {"configProperties": {"System.Globalization.Invariant": True}}
            options["includedFrameworks"] = [{"name": "Microsoft.NETCore.App", "version": "10.0.0"}]
            configuration = json.dumps({"runtimeOptions": options})
            host.with_suffix(".runtimeconfig.json").write_text(configuration)
        return ["env", f"LD_LIBRARY_PATH={self.folder}/libraries", host, *arguments]


@pytest.fixture(scope="module", params=["net6", "net7", "net9", "musl"])
def other(request, tmp_path_factory):
    if request.param != "musl":
        return get_runtime(request.param)
    require(shutil.which("musl-gcc") and (PACKS / "musl").exists(), ".NET for musl")
    return Musl(tmp_path_factory.mktemp("musl") / "app")


@pytest.fixture(scope="module")
def built(tmp_path_factory, mono):
    directory = tmp_path_factory.mktemp("programs")
    for source in "Events", "Floods", REWRITTEN.stem:
        support.mcs(ROOT / f"tests/programs/{source}.cs", directory / f"{source}.exe", "-debug")
    return directory


def test_names_lines_and_whole_stacks(other, workloads, record):
    check_sorting(record, other, workloads)


def test_attach(other, workloads, tmp_path):
    with serving(other, workloads) as server:
        trace = attach(server, tmp_path / "trace")
    check_named_and_whole(trace)
    stacks = trace.stacks("--lines").ending_in("Names.Lines")
    assert stacks.share(lambda stack: stack[-1] == HOT, least=10) >= 0.8


def test_glue(other, workloads, record):
    stacks = record(other.command(workloads, "glue", 0.6), env=INDIRECT_CALLS).stacks()
    if getattr(other, "major", None) == 6:  # its table has another layout
        check_stubs(stacks)
        assert not stacks.through("CORINFO_HELP_")
    else:
        check_glue(stacks)


def test_events(other, built, record):
    check_known(record(other.command(built / "Events.exe", "known"), "--events", "all"))


def test_a_rewritten_method_has_no_lines(other, built, tmp_path):
    check_lines_of_rewritten(other, built / "Rewritten.exe", tmp_path, "rejit", attaches=False)


def test_the_first_version_of_lock(built, record):
    check_wait(get_runtime("net9"), built / "Floods.exe", record, "lock", "Floods.Wait(")
