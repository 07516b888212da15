"""A .trace.zip as input: the original script's layout, and archives that must be refused."""

import random
import shutil
import struct
import zipfile

import pytest

from tests.e2e.conftest import require
from tests.support import AGENT_HOST, BUILD, JITAGENT, MERGE, Stacks, Trace, run

PERFCOLLECT = BUILD / "bin/jitagent-perfcollect"
LEAF = "void [Shop] Shop.Basket::Weigh(int32)[OptimizedTier1]"
ROOT_METHOD = "void [Shop] Shop.Program::Main(string[])[QuickJitted]"


def script_text():
    def sample(name, pid, number, *frames):
        head = f"{name} {pid}/{pid} [000] 100.{number:06}: 1000000 cpu-clock: \n"
        return head + "".join(f"\t{frame}\n" for frame in frames) + "\n"

    managed = [f"7f01 {LEAF} (/tmp/perf-77.map)", f"7f02 {ROOT_METHOD} (/tmp/perf-77.map)"]
    hidden = "7f000010 [unknown] (/memfd:doublemapper (deleted))"
    return "".join(
        [sample("dotnet", 77, i, *managed) for i in range(6)]
        + [sample("dotnet", 77, 6, hidden)]
        + [sample("Other", 78, 7 + i, "4010 compute (/usr/bin/other)") for i in range(3)]
    )


def pack(path, entries, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(path, "w", method) as archive:
        for name, contents in entries.items():
            archive.writestr(name, contents)
    return path


def original_layout(folder="app.trace/"):
    files = {
        "perf.data": "not read while there is the text",
        "perf-jit.data": "",
        "perf.data.txt": script_text(),
        "perf-77.map": "7f000000 40 void [Shop] Shop.Till::Ring()[Tier1]\n",
        "perfinfo-77.map": "ImageLoad;/app/Shop.dll;{00000000-0000-0000-0000-000000000000};\n",
        "perfcollect.log": "a log\n",
    }
    return {folder + name: contents for name, contents in files.items()}


@pytest.fixture
def original(tmp_path):
    return pack(tmp_path / "app.trace.zip", {"app.trace/": "", **original_layout()})


@pytest.mark.parametrize("folder", ["app.trace/", "", "./", "a/b.trace/", "app.trace\\"])
def test_the_original_scripts_archive(tmp_path, folder):
    entries = original_layout(folder) | {"__MACOSX/app.trace/._perf.data": "x"}
    stacks = Trace(pack(tmp_path / "app.trace.zip", entries)).stacks()
    assert stacks.total() == 10
    assert stacks.through("Main").ending_in("Weigh").total() == 6
    assert stacks.ending_in("Ring").total() == 1  # perf could not name it, and the map does


def test_one_with_only_perf_data_and_maps(tmp_path):
    require(shutil.which("perf"), "perf")
    command = ["perf", "record", "-k", "1", "-e", "cpu-clock", "-g", "-o", tmp_path / "perf.data"]
    variables = {"JITAGENT_DIR": tmp_path, "JITAGENT_OUTPUT": "jitdump", "HOME": tmp_path}
    run(*command, AGENT_HOST, "run", "only", env=variables)
    files = [tmp_path / "perf.data", *tmp_path.glob("jit-*.dump")]
    archive = pack(tmp_path / "a.trace.zip", {f"a.trace/{f.name}": f.read_bytes() for f in files})
    for path in [*files, *tmp_path.glob("jit-*.log")]:
        path.unlink()
    assert Trace(archive).stacks().share(lambda stack: stack[-1] == "only", least=20) > 0.5


def test_merge_writes_a_trace_beside_it(original, tmp_path):
    run(MERGE, original)
    assert Trace(tmp_path / "app.trace").stacks() == Trace(original).stacks()


def test_view(original):
    def view(*flags):
        return run(PERFCOLLECT, "view", original, *flags).stdout

    callee, caller = view(), view("-GraphType", "CALLER")
    assert callee.index("Weigh") < callee.index("Main") and "compute" in callee
    assert caller.index("Main") < caller.index("Weigh")
    filtered = view("-processfilter", "Other")
    assert "compute" in filtered and "Weigh" not in filtered
    result = run(PERFCOLLECT, "view", original, "-viewer", "lttng", status=1)
    assert "has no LTTng events" in result.stderr


def test_a_filter_that_matches_nothing_is_one_error(tmp_path):
    text = script_text().replace("cpu-clock", "page-faults", 2)
    archive = pack(tmp_path / "a.trace.zip", {"a.trace/perf.data.txt": text})
    said = run(PERFCOLLECT, "view", archive, "-processfilter", "nobody", status=1).stderr
    assert said.count("no sampled process matches") == 1


def refusal(archive, tmp_path, **variables):
    """All three refuse in the same words, and leave nothing anywhere."""
    scratch = tmp_path / "scratch/inner"
    scratch.mkdir(parents=True)
    before = set(tmp_path.rglob("*"))
    messages = {
        run(*command, archive, status=1, env={"TMPDIR": scratch, **variables}).stderr
        for command in ([JITAGENT, "report"], [MERGE], [PERFCOLLECT, "view"])
    }
    assert set(tmp_path.rglob("*")) == before
    (message,) = messages
    assert str(archive) in message
    return message


@pytest.mark.parametrize("kept", [0.02, 0.5, 0.99])
def test_a_cut_archive(original, tmp_path, kept):
    whole = original.read_bytes()
    original.write_bytes(whole[: int(len(whole) * kept)])
    assert "is cut" in refusal(original, tmp_path)


@pytest.mark.parametrize("contents, cause", [("", "is empty"), ("<html>", "is not a zip file")])
def test_no_zip_file(original, tmp_path, contents, cause):
    original.write_text(contents)
    assert cause in refusal(original, tmp_path)


@pytest.mark.parametrize(
    "name", ["../out", "app.trace/../../out", "app.trace\\..\\..\\out", "{}/out", "C:\\out"]
)
def test_a_path_that_leaves_the_folder(tmp_path, name):
    archive = pack(tmp_path / "a.trace.zip", original_layout() | {name.format(tmp_path): "x"})
    assert "would leave its folder" in refusal(archive, tmp_path)


def test_a_link(tmp_path):
    link = zipfile.ZipInfo("app.trace/logs")
    link.external_attr = 0o120777 << 16
    entries = original_layout() | {link: str(tmp_path), "app.trace/logs/out": "x"}
    assert "is a link" in refusal(pack(tmp_path / "a.trace.zip", entries), tmp_path)


def test_more_than_the_limit(tmp_path):
    padding = {f"app.trace/{i}": bytes(400_000) for i in range(3)}
    archive = pack(tmp_path / "a.trace.zip", original_layout() | padding)
    assert "limit of 1 MB" in refusal(archive, tmp_path, JITAGENT_UNPACK_LIMIT_MB=1)
    run(JITAGENT, "report", archive, env={"JITAGENT_UNPACK_LIMIT_MB": 2})


def with_claimed_sizes(path, size):
    data = bytearray(path.read_bytes())
    at = 0
    while (at := data.find(b"PK\1\2", at + 1)) > 0:
        struct.pack_into("<I", data, at + 24, size)
    path.write_bytes(data)
    return path


def test_the_usual_limit_is_stated(original, tmp_path):
    assert "limit of 4096 MB" in refusal(with_claimed_sizes(original, 3 << 30), tmp_path)


def test_an_entry_that_is_larger_than_it_claims(tmp_path):
    archive = pack(tmp_path / "a.trace.zip", {"a.trace/perf.data.txt": bytes(5 << 20)})
    assert "is damaged in" in refusal(with_claimed_sizes(archive, 100), tmp_path)


def test_an_archive_of_something_else(tmp_path):
    archive = pack(tmp_path / "a.trace.zip", {"notes.txt": "x"})
    assert "has neither perf.data nor perf.data.txt" in refusal(archive, tmp_path)


def test_damage_is_refused_or_changes_nothing(tmp_path):
    entries = {"a.trace/perf.data.txt": script_text()}
    archive = pack(tmp_path / "a.trace.zip", entries, zipfile.ZIP_STORED)
    whole, expected = archive.read_bytes(), Trace(archive).stacks()
    chance = random.Random(7)
    refused = 0
    for _ in range(25):
        damaged = bytearray(whole)
        damaged[chance.randrange(len(whole))] ^= 1 << chance.randrange(8)
        archive.write_bytes(damaged)
        result = Trace(archive).report("--format", "folded", status=None)
        refused += result.returncode == 1
        assert result.returncode == 1 or Stacks.parse(result.stdout) == expected
    assert refused >= 20


@pytest.mark.parametrize(
    "load, image, base",
    [
        ("NILoad;/app/Shop.ni.dll;{AB-1}", "Shop.ni.dll", 0),
        ("ImageLoad;/app/Shop.dll;{ab-1};00007F0000000000;", "Shop.dll", 0),
        ("\ufeffImageLoad;/app/Shop.dll;{ab-1};0x7f0000000000;\r", "Shop.dll", 0x7F0000000000),
    ],
)
def test_crossgen_maps(tmp_path, load, image, base):
    def sample(pid, *offsets):
        frames = (f"\t{base + offset:x} [unknown] (/app/{image})\n" for offset in offsets)
        return f"app {pid}/{pid} [000] 1.0: 1 cpu-clock:\n{''.join(frames)}\n"

    entries = {
        "perf.data.txt": sample(7, 0x5010, 0x6020) + sample(7, 0x5040) + sample(8, 0x5010),
        "perfinfo-7.map": load + "\n",
        "perfinfo-8.map": f"ImageLoad;/app/{image};{{cd-2}};\n",
        "Shop.ni.{AB-1}.map": "00005000 40 Cart::Weigh()\n00006000 20 Cart::Total()\n",
    }
    stacks = Trace(pack(tmp_path / "app.trace.zip", entries)).stacks()
    assert stacks.total() == 3 and stacks.through("Cart::").total() == 1
    assert next(iter(stacks.through("Cart::")))[-2:] == ("Cart::Total()", "Cart::Weigh()")
