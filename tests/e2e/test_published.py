"""Self-contained and single-file .NET apps, put together with the SDK's own host model."""

import json
import os
import shutil

import pytest

from tests import support
from tests.e2e.test_attach import attach, check_named_and_whole, serving
from tests.support import Runtime, newest, run

HOSTS = "packs/Microsoft.NETCore.App.Host.linux-x64/10.*/runtimes/linux-x64/native"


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


@pytest.mark.parametrize("kind", ["folder", "single", "compressed"])
def test_named_like_any_other(apps, kind, record):
    trace = record([apps / kind / "shop", "sort", 0.7], env={"DOTNET_TieredCompilation": 0})
    stacks = trace.stacks("--tiers", "--lines").through("Shop.Stacks.Sort(int)")
    assert stacks.share(lambda stack: stack[1] != "[truncated]") >= 0.97
    assert stacks.through("Marshal.ReadInt32(nint, int) [ReadyToRun]")
    assert any("Stacks.Compare" in name and "Workloads.cs:" in name for name in stacks.frames())
    assert trace.figure(r"([\d.]+)% of managed frames") >= 99
    assert "warning:" not in trace.result.stderr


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
    assert "has changed since it was mapped" in run(support.MERGE, trace.path).stderr
    assert not trace.stacks("--tiers").through("[ReadyToRun]")
