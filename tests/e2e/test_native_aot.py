""".NET programs that NativeAOT has compiled."""

import pytest

from tests import support
from tests.e2e.conftest import require
from tests.support import ROOT, line_of, run

pytestmark = pytest.mark.extended

SOURCE = ROOT / "tests/programs/Native.cs"
PACKAGES = ROOT / ".deps/nativeaot"
PROJECT = f"""<Project Sdk="Microsoft.NET.Sdk"><PropertyGroup>
<TargetFramework>net10.0</TargetFramework><OutputType>Exe</OutputType><PublishAot>true</PublishAot>
<InvariantGlobalization>true</InvariantGlobalization><NuGetAudit>false</NuGetAudit>
</PropertyGroup><ItemGroup><Compile Include="{SOURCE}"/></ItemGroup></Project>"""
SPINNING = tuple(
    f"My_Shop.Orders.Program.{name}"
    for name in ("Main.lambda#0(string)", "Spin(string)", "Spin(long, int)")
)
MAIN = "My_Shop.Orders.Program.Main()"
REFLECTED = "My_Shop.Orders.Program.By_Name<TItem>(TItem, int[])"
REACH = "My_Shop.Orders.Program.Reach(int)"
REACHED = {
    f"My_Shop.Orders.Program.{name}"
    for name in ("Coin.Round_Up(int)", "Pair<T1>.Sum(T1, int)", "Box<T1>.Weigh(T1, int)")
}
ADDING = "My_Shop.Orders.Program.Cart<T1>.Add_All(T1, int)"


def test_names_and_lines_are_those_of_the_source(tmp_path, record):
    require(support.dotnet(10) and (PACKAGES / "installed").exists(), "the NativeAOT compiler")
    (tmp_path / "shop.csproj").write_text(PROJECT)
    options = ["--ucr", "--source", PACKAGES, "--packages", PACKAGES, "--disable-build-servers"]
    quiet = {"DOTNET_CLI_TELEMETRY_OPTOUT": 1, "DOTNET_NOLOGO": 1}
    run(support.dotnet(10), "publish", tmp_path, *options, "-o", tmp_path / "out", env=quiet)

    def check_names():
        trace = record([tmp_path / "out/shop"], "-F", 4999)
        stacks = trace.stacks()
        spinning = stacks.ending_in(SPINNING[-1])
        assert {s[-2] for s in spinning.through(REACH)} == REACHED
        assert spinning.share(lambda s: s[-3:] == SPINNING or s[-2] in {REFLECTED, *REACHED}) > 0.98
        assert spinning.through(REFLECTED) and spinning.share(lambda s: MAIN in s) > 0.98
        inserting = stacks.ending_in("System.Collections.Generic.Dictionary<T1, T2>.TryInsert(")
        assert inserting.share(lambda s: s[-2] == ADDING) > 0.98
        assert trace.figure(r"ReadyToRun or AOT ([\d.]+)%") > 50
        return trace

    place = f"[NativeAOT] (Native.cs:{line_of(SOURCE, 'the line of Spin')})"
    stacks = check_names().stacks("--tiers", "--lines").ending_in(SPINNING[-1])
    assert stacks.share(lambda s: s[-1].endswith(place)) > 0.8
    (tmp_path / "out/shop.dbg").unlink()
    check_names()
