"""Self-contained and single-file .NET apps, put together with the SDK's own host model,
and composite ones from Crossgen2."""

import json
import os
import re
import shutil
import struct

import pytest

from tests import support, synthetic
from tests.code_log import logs_in
from tests.e2e import test_summary
from tests.e2e.conftest import require
from tests.e2e.test_attach import attach, check_named_and_whole, serving
from tests.e2e.test_lines import HOT
from tests.e2e.test_stubs import INDIRECT_CALLS, check_glue
from tests.support import BUILD, PACKS, Runtime, newest, run

HOSTS = "packs/Microsoft.NETCore.App.Host.linux-*/10.*/runtimes/linux-*/native"


@pytest.fixture(scope="module")
def apps(tmp_path_factory, net10, roslyn_workloads):
    top = tmp_path_factory.mktemp("published")
    model = shutil.copy(newest("sdk/10.*/Microsoft.NET.HostModel.dll"), top)
    pack = newest("packs/Microsoft.NETCore.App.Ref/10.*/ref/net10.0")
    wanted = ("Runtime", "Linq", "Collections", "Runtime.InteropServices")
    references = [f"-r:{pack}/System.{name}.dll" for name in wanted] + [f"-r:{model}"]
    source = support.ROOT / "tests/programs/Bundle.cs"
    run(*support.csc(), *references, source, f"-out:{top}/bundle.dll")

    folder = top / "folder"
    framework = newest("shared/Microsoft.NETCore.App/10.*")
    shutil.copytree(framework, folder, ignore=shutil.ignore_patterns("*.json", "createdump"))
    shutil.copy(newest("host/fxr/10.*/libhostfxr.so"), folder)
    shutil.copy(roslyn_workloads, folder / "shop.dll")
    included = {"name": "Microsoft.NETCore.App", "version": framework.name}
    options = {"includedFrameworks": [included]}
    options["configProperties"] = {"System.Globalization.Invariant": True}
    (folder / "shop.runtimeconfig.json").write_text(json.dumps({"runtimeOptions": options}))
    bundle = Runtime("net10").command(top / "bundle.dll")
    for kind, flags in (("single", "None"), ("compressed", "EnableCompression")):
        run(*bundle, newest(f"{HOSTS}/singlefilehost"), folder, "shop", top / kind, flags)
    run(*bundle, newest(f"{HOSTS}/apphost"), folder, "shop")
    for directory in (folder, top / "single", top / "compressed"):
        shutil.copy(roslyn_workloads.with_suffix(".pdb"), directory)
    assert sorted(os.listdir(top / "single")) == ["shop", "shop.pdb"]
    return top


class Published:
    @staticmethod
    def command(program, *arguments):
        return [program, *arguments]


def check_sorting(record, runtime, program):
    trace = record(runtime.command(program, "sort", 0.7), env={"DOTNET_TieredCompilation": 0})
    stacks = trace.stacks("--tiers", "--lines").through("Shop.Stacks.Sort(int)")
    assert stacks.share(lambda stack: stack[1] != "[truncated]") >= 0.97
    assert stacks.through("Marshal.ReadInt32(nint, int) [ReadyToRun]")
    assert any("Stacks.Compare" in name and "Workloads.cs:" in name for name in stacks.frames())
    assert trace.figure(r"([\d.]+)% of managed frames") >= 99
    assert "warning:" not in trace.result.stderr


@pytest.mark.parametrize("kind", ["folder", "single", "compressed"])
def test_named_like_any_other(apps, kind, record):
    check_sorting(record, Published, apps / kind / "shop")


def test_the_glue_of_a_single_file(apps, record):
    check_glue(record([apps / "single/shop", "glue", 0.6], env=INDIRECT_CALLS).stacks())


@pytest.mark.parametrize("kind, w_xor_x", [("single", 1), ("compressed", 1), ("compressed", 0)])
def test_attach_to_a_single_file(apps, kind, w_xor_x, tmp_path):
    settings = {"DOTNET_EnableWriteXorExecute": w_xor_x}
    with serving(Published, apps / kind / "shop", env=settings) as server:
        check_named_and_whole(attach(server, tmp_path / "trace"))


@pytest.mark.parametrize("kind", ["single", "compressed"])
def test_a_bundle_that_was_published_again_names_nothing(apps, kind, record, tmp_path):
    """Its build id is that of the host, whatever is in it."""
    program = shutil.copy(apps / kind / "shop", tmp_path)
    trace = record([program, "sort", 0.2], env={"DOTNET_TieredCompilation": 0})
    assert trace.stacks("--tiers").through("[ReadyToRun]")
    os.utime(program)
    assert "has changed since it was mapped" in trace.merge_anew().stderr
    assert not trace.stacks("--tiers").through("[ReadyToRun]")


@pytest.fixture(scope="module")
def composite(extended, apps):
    """The program and two of the framework's assemblies in one image."""
    require((PACKS / "crossgen2").exists(), "Crossgen2")
    top = apps / "composite"
    (top / "code").mkdir(parents=True)
    names = "System.Collections", "shop", "System.Threading.Channels"
    inputs = [apps / f"folder/{name}.dll" for name in names]
    options = ["--composite", "-O", "--map", "-r", apps / "folder/*.dll"]
    run(PACKS / "crossgen2/crossgen2", *options, *inputs, "-o", top / "code/shop.r2r.dll")
    folder = shutil.copytree(apps / "folder", top / "folder")
    for path in folder.glob("*.dll"):  # compressing is slow, and the program needs few of them
        if path.stat().st_size > 400_000 and "CoreLib" not in path.name:
            path.unlink()
    for path in top.glob("code/*.dll"):
        shutil.copy(path, folder)
    bundle = Runtime("net10").command(apps / "bundle.dll")
    for kind, flags in (("single", "None"), ("compressed", "EnableCompression")):
        run(*bundle, newest(f"{HOSTS}/singlefilehost"), folder, "shop", top / kind, flags)
        shutil.copy(folder / "shop.pdb", top / kind)
    run(*bundle, newest(f"{HOSTS}/apphost"), folder, "shop")
    return top


def test_every_method_of_a_composite_is_named_as_in_the_compilers_map(composite):
    listed = run(BUILD / "tests/precompiled_methods", composite / "folder/shop.r2r.dll").stdout
    ours = dict(line.split(" ", 1) for line in listed.splitlines())
    pattern = r"0x0*(\w+) .*\| (\S+)  \(MethodWithGCInfo\)"
    theirs = re.findall(pattern, (composite / "code/shop.r2r.map").read_text())
    assert len(ours) == len(theirs) > 500
    for address, mangled in theirs:
        name = ours[address.lower()]
        # We spell what the C# compiler has generated in our own way.
        plain = re.sub(r"\(.*| \[.*|lambda#\d+", "", name)
        assert "?" not in name and all(
            word in mangled for word in re.findall(r"[A-Z][A-Za-z]+", plain)
        )


@pytest.mark.parametrize("kind", ["folder", "single", "compressed"])
def test_composite_has_names_and_lines(composite, kind, record):
    trace = record([composite / kind / "shop", "lines", 0.4], env={"DOTNET_TieredCompilation": 0})
    hot = trace.stacks("--tiers", "--lines").ending_in("Names.Lines")
    expected = HOT.replace(" (W", " [ReadyToRun] (W")
    assert hot.share(lambda stack: stack[-1] == expected and stack[1] != "[truncated]") >= 0.9
    assert re.search(r"Names.Lines\(int\) +in shop\n", trace.report().stdout)
    assert "warning:" not in trace.result.stderr


def test_a_composite_is_named_for_other_tools_too(composite, record):
    settings = {"DOTNET_TieredCompilation": 0, "JITAGENT_OUTPUT": "jitdump"}
    trace = record([composite / "folder/shop", "lines", 0.1], env=settings)
    (log,) = logs_in(trace.path / "logs")
    assert [x.tier for x in log.loads if x.name == "Shop.Names.Lines(int)"] == ["ReadyToRun"]


def test_another_build_of_a_component_names_nothing(composite, workloads, tmp_path):
    image = shutil.copy(composite / "code/shop.r2r.dll", tmp_path)
    shutil.copy(workloads, tmp_path / "shop.dll")
    listed = run(BUILD / "tests/precompiled_methods", image).stdout
    assert {line.split(" ", 1)[1] for line in listed.splitlines()} == {"?"}


def test_an_image_of_a_later_version_is_told_of(net10, tmp_path):
    """This runtime would not run its code, so the recording is made up."""
    original = newest("shared/Microsoft.NETCore.App/10.*/System.Threading.Channels.dll")
    image = tmp_path / original.name
    image.write_bytes(original.read_bytes().replace(b"RTR\0\x10\0", b"RTR\0\x63\0", 1))
    samples = [(10**9, struct.pack("<Q", 6000))]
    synthetic.write_perf_data(tmp_path / "perf.data", 1234, samples, jitdump=image)
    said = run(support.MERGE, tmp_path / "perf.data", "-o", tmp_path / "trace").stderr
    assert "ReadyToRun version 99 have no names" in said


@pytest.mark.extended
def test_packages_in_a_single_file(apps, net10, once, record, tmp_path):
    app = once("troubles", test_summary.build)
    folder = shutil.copytree(apps / "folder", tmp_path / "folder", copy_function=os.link)
    framework = {path.name: {} for path in folder.glob("*.dll") if path.name != "shop.dll"}
    shutil.copytree(app.parent, folder, dirs_exist_ok=True)
    (folder / "shop.runtimeconfig.json").rename(folder / "app.runtimeconfig.json")
    listed = json.loads((folder / "app.deps.json").read_text(encoding="utf-8-sig"))
    listed["targets"]["net"]["runtimepack.App/10.0"] = {"runtime": framework}
    listed["libraries"]["runtimepack.App/10.0"] = {"type": "runtimepack", "sha512": ""}
    (folder / "app.deps.json").write_text(json.dumps(listed))
    bundle = net10.command(apps / "bundle.dll", newest(f"{HOSTS}/singlefilehost"))
    run(*bundle, folder, "app", tmp_path / "single", "None")
    trace = record([tmp_path / "single/app", "none", 0.7])
    test_summary.check_package_counts_towards_its_caller(trace)
    named = {frame for frame in trace.stacks("--mine").frames() if frame[0] != "["}
    assert all(frame.startswith("Shop.") for frame in named), named
