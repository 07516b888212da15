"""Installing and packaging. The machine stays as it is: /usr, /etc and /var get an overlay."""

import os
import re
import shutil
import tarfile
from pathlib import Path

import pytest

from tests.code_log import logs_in
from tests.e2e.conftest import require
from tests.support import BUILD, ROOT, Stacks, run, start

VERSION = re.search(r"VERSION := (\S+)", (ROOT / "Makefile").read_text())[1]
CLASS_ID = "{6A17A6E7-52C4-4B0D-9E3B-7F1D0C5A8E21}"
OWN_MAKE = {"MAKEFLAGS": "", "BUILD": "build"}
SYSTEM_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"


def make(*arguments, **options):
    """With the build as it is: other tests are running it."""
    command = ["make", "-s", "-o", "all", f"BUILD={BUILD}", *arguments]
    return run(*command, cwd=ROOT, env=OWN_MAKE, **options)


def files_in(directory, pattern="**/*"):
    found = (path for path in directory.glob(pattern) if not path.is_dir())
    return {str(path.relative_to(directory)) for path in found}


def test_staged_install_and_uninstall(tmp_path):
    places = [f"DESTDIR={tmp_path}/a stage", "PREFIX=/opt/my tools"]
    prefix = tmp_path / "a stage/opt/my tools"
    (prefix / "bin").mkdir(parents=True)
    (prefix / "bin/theirs").touch()
    assert make("install", *places, umask=0o077).stderr == ""
    built = set().union(*(files_in(BUILD, f"{part}/**/*") for part in ("bin", "lib", "share")))
    assert files_in(prefix) >= built | {"include/jitagent.h", "lib/pkgconfig/jitagent.pc"}
    assert all(path.stat().st_mode & 0o004 for path in prefix.glob("[ls]*/**/*"))
    assert os.readlink(prefix / "bin/jitagent-merge") == "jitagent"
    assert "prefix=/opt/my\\ tools\n" in (prefix / "lib/pkgconfig/jitagent.pc").read_text()
    make("uninstall", *places)
    assert files_in(tmp_path) == {"a stage/opt/my tools/bin/theirs"}
    assert not list(tmp_path.glob("**/*jitagent*"))
    assert "has put nothing" in make("uninstall", *places).stderr


def test_the_installed_manual_has_what_it_links_to(tmp_path):
    make("install", f"DESTDIR={tmp_path}")
    links = [
        page.parent / target
        for page in tmp_path.glob("**/*.md")
        for target in re.findall(r"\]\(([^):#]+)[)#]", page.read_text())
    ]
    assert len(links) > 50 and [link for link in links if not link.exists()] == []


def test_own_prefix_and_pkg_config(tmp_path):
    prefix = tmp_path / "prefix"
    assert f"LD_LIBRARY_PATH={prefix}/lib" in make("install", f"PREFIX={prefix}").stderr
    settings = {"PKG_CONFIG_PATH": prefix / "lib/pkgconfig", "LD_LIBRARY_PATH": prefix / "lib"}
    assert run("pkg-config", "--modversion", "jitagent", env=settings).stdout == f"{VERSION}\n"
    flags = run("pkg-config", "--cflags", "--libs", "jitagent", env=settings).stdout.split()
    (tmp_path / "jit.c").write_text(
        "#include <jitagent.h>\n#include <jitagent_events.h>\n#include <stdio.h>\n"
        "int main(void) { struct jitagent_code code = {sizeof code, main, 8, __func__};"
        'puts(""); fflush(stdout); getchar(); return jitagent_code_load(&code); }'
    )
    run("cc", tmp_path / "jit.c", *flags, "-o", tmp_path / "jit")
    settings |= {"JITAGENT_DIR": tmp_path, "JITAGENT_OUTPUT": "none"}
    with start(tmp_path / "jit", env=settings) as program:
        program.stdout.readline()
        before = (prefix / "lib/libjitagent.so").stat().st_ino
        make("install", f"PREFIX={prefix}")
        assert (prefix / "lib/libjitagent.so").stat().st_ino != before
        assert program.communicate("\n") == ("", "") and program.returncode == 0
    assert logs_in(tmp_path)[0].names == ["main"]


def test_relative_prefix_is_refused():
    assert "absolute path" in make("install", "PREFIX=here", status=2).stderr
    assert not (ROOT / "here").exists()


class System:
    """A mount namespace in which commands may change the system."""

    def __init__(self, directory):
        require(os.geteuid() == 0, "root, for a private view of the system,")
        (directory / "layers").mkdir()
        script = """
            mount -t tmpfs none "$0" && cd "$0" || exit
            for part in usr etc var; do
                mkdir $part $part.work
                mount -t overlay none -o lowerdir=/$part,upperdir=$part,workdir=$part.work /$part ||
                    exit
            done
            echo ready && exec cat"""
        private = ["unshare", "--mount", "--propagation", "private"]
        self.keeper = start(*private, "sh", "-c", script, directory / "layers")
        assert self.keeper.stdout.readline() == "ready\n", self.keeper.stderr.read()
        self.directory = directory

    def run(self, *command, env=None, **options):
        enter = ["nsenter", "--mount", f"--target={self.keeper.pid}", f"--wd={self.directory}"]
        settings = [f"{name}={value}" for name, value in (env or {}).items()]
        return run(*enter, "env", f"PATH={SYSTEM_PATH}", *settings, *command, **options)

    def hide(self, path):
        self.run("mount", "-t", "tmpfs", "none", path)

    def close(self):
        self.keeper.communicate()


@pytest.fixture
def system(tmp_path):
    system = System(tmp_path)
    yield system
    system.close()


def check_every_way_of_use(system, prefix, workloads, runtimes):
    mono, net10 = runtimes
    ways = {
        "mono-preloaded": (mono.command(workloads), {"LD_PRELOAD": "libjitagent.so"}),
        "dotnet-preloaded": (net10.command(workloads), {"LD_PRELOAD": "libjitagent.so"}),
        "mono-option": (["mono", "--profile=jitagent", workloads], {}),
        "dotnet-variables": (
            net10.command(workloads),
            {
                "CORECLR_ENABLE_PROFILING": 1,
                "CORECLR_PROFILER": CLASS_ID,
                "CORECLR_PROFILER_PATH": f"{prefix}/lib/libjitagent-coreclr.so",
            },
        ),
    }
    for name, (command, settings) in ways.items():
        settings |= {"JITAGENT_DIR": name, "JITAGENT_OUTPUT": "none"}
        assert system.run(*command, "trace", env=settings, status=3).stderr == ""
        (log,) = logs_in(system.directory / name)
        assert any(name.startswith("Shop.Stacks.Middle(") for name in log.names)
    for runtime in runtimes:
        system.run("jitagent", "record", "--", *runtime.command(workloads, "lines", 0.3))
        system.run("jitagent-merge", "jitagent.trace")
        folded = system.run("jitagent", "report", "--format", "folded").stdout
        assert Stacks.parse(folded).ending_in("Shop.Names.Lines(int)")
    assert "ok       the loader finds it by name" in system.run("jitagent", "doctor").stdout


@pytest.fixture(scope="module")
def clone(extended, tmp_path_factory):
    """Built from a clone of the last commit; without optimisation, which would only take time."""
    require((ROOT / ".git").exists(), "the git repository")
    clone = tmp_path_factory.mktemp("clone") / "jitagent"
    run("git", "clone", "-q", "--depth=1", f"file://{ROOT}", clone)
    run("make", "-s", "-j2", "CFLAGS=-O0", "deb", "dist", cwd=clone, env=OWN_MAKE, timeout=1200)
    return clone


def test_installed_from_a_clone(system, clone, workloads, mono, net10):
    checkout = shutil.copytree(clone, system.directory / "checkout", symlinks=True)
    system.run("make", "-s", "-C", checkout, "install", env=OWN_MAKE)
    shutil.rmtree(checkout)
    system.hide(clone)
    check_every_way_of_use(system, "/usr/local", workloads, (mono, net10))
    system.run("umount", clone)
    system.run("make", "-s", "-C", clone, "uninstall", env=OWN_MAKE)
    assert system.run("find", "/usr/local", "-name", "*jitagent*").stdout == ""
    assert "jitagent" not in system.run("ldconfig", "-p").stdout


def test_installed_from_the_package(system, clone, workloads, mono, net10):
    (package,) = clone.glob(f"build/jitagent_{VERSION}_*.deb")
    assert "libdw1" in run("dpkg-deb", "--field", package, "Depends").stdout
    system.run("rm", "-f", "/var/lib/man-db/auto-update")  # indexing every manual takes long
    system.run("dpkg", "--install", package)
    system.hide(clone)
    check_every_way_of_use(system, "/usr", workloads, (mono, net10))
    assert system.run("pkg-config", "--libs", "jitagent").stdout.split() == ["-ljitagent"]
    system.run("dpkg", "--purge", "jitagent")
    assert not list(Path(f"/proc/{system.keeper.pid}/root/usr").glob("*/*jitagent*"))


def test_source_archive_is_the_clone_and_makes_itself(clone, tmp_path):
    name = f"jitagent-{VERSION}"
    run("tar", "-xf", clone / f"build/{name}.tar.gz", "-C", tmp_path)
    run("diff", "-r", "-x", ".git", "-x", "build", clone, tmp_path / name)
    expected = files_in(tmp_path)
    run("make", "-s", "dist", cwd=tmp_path / name, env=OWN_MAKE)
    with tarfile.open(tmp_path / name / f"build/{name}.tar.gz") as archive:
        assert {member.name for member in archive if not member.isdir()} == expected
