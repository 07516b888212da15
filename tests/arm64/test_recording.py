"""The other ways to record: each sampler, an attach, events, requests and the plugins' hooks."""

import pytest

from tests import service
from tests.arm64.machine import APPHOST, dotnet_or_mono
from tests.e2e.test_attach import check_named_and_whole
from tests.e2e.test_events import MAIN, check_known, own_exceptions
from tests.support import BUILD, ROOT, Trace

pytestmark = pytest.mark.usefixtures("programs")
NOBODY = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]


def check_sorting(trace):
    compared = trace.stacks().through("Stacks.Compare")
    assert compared.share(lambda s: s[1] != "[truncated]" and "Stacks.Sort" in str(s), 30) >= 0.97


@pytest.mark.parametrize("runtime", [pytest.param("mono", marks=pytest.mark.brief), "dotnet"])
def test_the_timer_sampler(guest, runtime):
    check_sorting(guest.record(dotnet_or_mono(runtime, "shop", "sort", 1), "--sampler", "timer"))


def test_an_ordinary_user(guest):
    result = guest.run(*NOBODY, *"jitagent record -o own -- mono shop.exe sort 1".split())
    check_sorting(Trace(guest.fetch("own"), result))


def test_hardware_cycles(guest):
    check_sorting(guest.record(["mono", "shop.exe", "sort", 1], "-e", "cycles"))


def test_off_cpu(guest):
    trace = guest.record(["mono", "Events.exe", "known"], "--off-cpu")
    assert trace.stacks("--view", "off-cpu").whole().through("WaitForLock").total() >= 300_000


@pytest.mark.parametrize("sampler", ["perf", "timer"])
def test_attach_to_dotnet(guest, sampler):
    attach = f"jitagent record --sampler {sampler} -o attached -p $pid -d 5 >/dev/null"
    result = guest.serving(["./shop", "serve"], attach)
    assert result.stdout == "done\n"
    check_named_and_whole(Trace(guest.fetch("attached"), result))


def test_attach_to_java(guest):
    guest.serving(["java", "Shares", "serve", 500], "jitagent record -o attached -p $pid -d 3")
    spinning = Trace(guest.fetch("attached")).stacks().through("Shares.spin")
    assert spinning.share(lambda s: s[1] != "[truncated]" and "Shares.main" in str(s)) >= 0.99


@pytest.mark.parametrize("runtime", ["mono", "dotnet"])
def test_runtime_events(guest, runtime):
    check_known(guest.record(dotnet_or_mono(runtime, "Events", "known"), "--events", "all"))
    trace = guest.record(dotnet_or_mono(runtime, "Events", "stacks"), "--events", "exceptions")
    through_libc, emitted, deep = (event["stack"] for event in own_exceptions(trace))
    between = through_libc[: through_libc.index("Events.SortNatively()")]
    assert "Events.Compare(nint, nint)" in between and "qsort" in str(between)
    assert "__libc_start_main" in str(through_libc[through_libc.index(MAIN) :])
    assert emitted[3:5] == ["Emitted(System.Action)", "Events.CallEmitted()"]
    assert deep[1:] == ["Events.Descend(int)"] * 511 + ["[truncated]"]


def test_requests(guest, tmp_path):
    guest.put_assembly(service.build("Service", tmp_path, APPHOST, 10)[1], "AspNetCore")
    ask = "for n in 1 2 3 4 5 6 7 8; do /run/busybox wget -qO- $line/quote/$n $line/slow; done"
    guest.serving("jitagent record --requests -o served -- ./Service".split(), ask)
    trace = Trace(guest.fetch("served"))
    counts = {name: row["count"] for name, row in service.endpoints(trace).items()}
    assert counts == {"GET /quote/{id}": 8, "GET /slow": 8}
    crunching = trace.stacks("--async", "--by", "endpoint").ending_in("Crunch")
    assert crunching.share(lambda s: "GET /quote/{id}" in s[1] and "Checkout" in str(s), 10) >= 0.95


def test_the_example_jit(guest):
    guest.put(BUILD / "arm64/tests/tiny-jit", ROOT / "examples/tiny-jit/demo.tiny")
    stacks = guest.record(["./tiny-jit", "demo.tiny", 3000]).stacks().ending_in("six")
    assert stacks.share(lambda stack: stack[1] == "_start" and stack[-2] == "main") >= 0.99


@pytest.mark.parametrize("level", ["O0", "O2"])
def test_the_hook_of_the_gdb_interface_keeps_every_register(guest, level):
    guest.put(BUILD / f"arm64/tests/registering_jit_{level}")
    preload = ["env", "LD_PRELOAD=/tmp/lib/libjitagent.so", "JITAGENT_OUTPUT=none"]
    result = guest.run(*preload, f"./registering_jit_{level}", 1, "shares.js", "shares.js")
    assert result.stdout == "done\n" and "leaving" in result.stderr
