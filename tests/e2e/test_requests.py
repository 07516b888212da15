"""`record --requests` on a service whose answers are known."""

import json
import re
import os
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from tests import service
from tests.consumers import PPROF, Pprof
from tests.e2e import pages
from tests.e2e.conftest import require
from tests.e2e.pages import number_in
from tests.service import attached, endpoints, launched, serving
from tests.stores import Store
from tests.support import JITAGENT, Trace, record, run

chromium, page = pages.chromium, pages.page
pytestmark = pytest.mark.extended
SECRET = "hunter2"
GRPC_CALL = "POST /greet.Greeter/SayHello"
GRPC_FAILURES = {"POST /greet.Greeter/Refuse": 1, "POST /greet.Greeter/{unimplementedMethod}": 1}
TRACE_ID = "4bf92f3577b34da6a3ce929d0e0e4736"


@pytest.fixture(scope="module", params=[8, 10])
def command(request, once):
    major, dotnet = request.param, service.host(request.param)
    require(dotnet and service.GRPC.exists(), f"ASP.NET Core {major} or gRPC")
    options = dict(with_grpc=major == 10)  # for which its package is installed
    return once(
        f"service{major}", lambda at: service.build("Service", at, dotnet, major, **options)
    )


def drive(client):
    client.ask_at_once(200, "/gate/200", "/gate/200")
    client.ask_at_once(3, *[f"/quote/{SECRET}?key={SECRET}", "/cart/7"] * 50)
    client.ask_at_once(2, *["/slow"] * 5)
    client.ask_at_once(2, *["/locking"] * 3)
    client.ask("/base/collect", "/throw", "/QUOTE/quote/", f"/files/{SECRET}.txt/a/{SECRET}")
    client.ask("/api/orders/1/lines/1", f"/{SECRET}", f"/{SECRET}/2/3")
    client.ask(*["/relay/GET/work/20000000"] * 5, *["/relay/POST/greet.Greeter/SayHello"] * 3)
    client.ask("/relay/POST/greet.Greeter/Refuse", "/relay/POST/greet.Greeter/Lacking")
    assert client.ask(f"/api/orders/{SECRET}", method="DELETE")[0] == 405
    for kind, status in ("text/html", 415), ("text/plain", 200):
        headers = {"Content-Type": kind}
        assert client.ask(f"/api/orders/{SECRET}", method="POST", headers=headers)[0] == status
    # A request ends after its answer has left, but before the next on its connection begins.
    parent = {"traceparent": f"00-{TRACE_ID}-00f067aa0ba902b7-00"}
    seen = client.ask("/seen", headers=parent)[1]
    client.ask("/seen", "/waiting")
    return seen


COUNTS = {
    "GET /gate/{count}": 400,
    "GET /quote/{id}": 151,
    "GET /cart/{id}": 150,
    "GET /slow": 10,
    "GET /locking": 6,
    "GET /collect": 1,
    "GET /throw": 1,
    "GET /files/{name}.{type}/{rest}": 1,
    "GET /api/orders/{customer}/lines/{line}": 1,
    "POST /api/orders/{customer}": 1,
    "GET /relay/{method}/{path}": 10,
    "GET /work/{rounds}": 5,
    "GET /seen": 2,
    "(unmatched)": 3,
    "(route withheld)": 1,
}


def record_launched(command, path):
    with launched(path, [*command, "logging"]) as client:
        return drive(client)


def record_attached(command, path):
    """One request began before the attach, and one never ends."""
    with serving(*command) as client:
        early = threading.Thread(target=client.ask, args=["/gate/2"])
        early.start()
        while client.ask("/waiting")[1] != "1":
            pass
        with attached(path, client.pid):
            client.ask("/gate/2")
            early.join()
            seen = drive(client)
            endless = client.send("/gate/9")
        endless.close()
        return seen


@pytest.fixture(scope="module", params=["launched", "attached"])
def recorded(request, command, once):
    def make(directory):
        take = record_attached if request.param == "attached" else record_launched
        return directory / "trace", take(command, directory / "trace")

    path, seen = once(f"{command[1].parent.name}-{request.param}", make)
    return SimpleNamespace(
        trace=Trace(path),
        rows=endpoints(Trace(path)),
        seen=seen,
        is_attached=request.param == "attached",
        has_grpc=any(command[1].parent.glob("Grpc.*")),
    )


def test_counts_are_exact(recorded):
    expected = COUNTS | {"GET /gate/{count}": 400 + recorded.is_attached}
    expected |= {GRPC_CALL: 3} | GRPC_FAILURES if recorded.has_grpc else {"(unmatched)": 8}
    counts = {name: row["count"] for name, row in recorded.rows.items() if name != "GET /waiting"}
    assert counts == expected
    errors = {name: row["errors"] for name, row in recorded.rows.items() if row["errors"]}
    assert errors == {"GET /throw": 1} | (GRPC_FAILURES if recorded.has_grpc else {})
    assert all(row["seen"] == row["count"] for row in recorded.rows.values())


def test_no_raw_path_is_stored(recorded):
    stored = [path.read_bytes() for path in recorded.trace.path.rglob("*") if path.is_file()]
    assert any(b"GET /quote/{id}" in data for data in stored)
    for spelling in SECRET.encode(), SECRET.encode("utf-16-le"):
        assert not any(spelling in data for data in stored)


def test_a_shared_method_is_split_by_endpoint(recorded):
    crunch = recorded.trace.stacks("--by", "endpoint").through("Service.Crunch")
    quote, cart, work = (
        crunch.through(f"[endpoint=GET /{name}/").total() for name in ("quote", "cart", "work")
    )
    gate, early = (
        crunch.through(f"[endpoint={name}").total() for name in ("GET /gate", "(unknown)")
    )
    assert work and quote + cart + work + gate + early >= 0.98 * crunch.total(), crunch
    assert 0.5 * gate <= early <= 2 * gate and bool(gate) == recorded.is_attached, crunch
    assert quote / (quote + cart) == pytest.approx(0.75, abs=0.03)


def test_logical_stacks_reach_the_endpoint(recorded):
    stacks = recorded.trace.stacks("--async", "--where", "endpoint=GET /quote/*")
    chain = "Service.Checkout [async];Service.Price [async];Service.Crunch("
    crunch = stacks.through("Service.Crunch")
    assert crunch.share(lambda s: chain in ";".join(s) and s[1] != "[truncated]") >= 0.95
    assert not crunch.through("ThreadPool")


def test_awaits_read_as_they_are(recorded):
    stacks = recorded.trace.stacks("--view", "await", "--where", "endpoint=GET /slow")
    database, cache = (
        stacks.through("Service.Slow [async]").ending_in(f"Service.{name} [async]").total() / 10_000
        for name in ("Database", "Cache")
    )
    row = recorded.rows["GET /slow"]
    assert database >= 75 and cache >= 15 and database > 2 * cache
    assert not recorded.trace.stacks("--view", "await").through("SocketConnection.DoReceive")
    assert stacks.total() / 10 <= row["mean_us"]  # nothing counts twice
    assert 85_000 <= row["await_us"] <= row["mean_us"] and row["p50_us"] <= row["p99_us"]


def test_the_mean_is_split(recorded):
    rows = recorded.rows
    assert rows["GET /quote/{id}"]["cpu_us"] > 2 * rows["GET /cart/{id}"]["cpu_us"] > 0
    assert rows["GET /quote/{id}"]["pool_us"] > 0
    assert rows["GET /locking"]["locks_us"] > 3000 > rows["GET /slow"]["locks_us"]
    assert rows["GET /collect"]["gc_us"] > 0
    assert not recorded.has_grpc or rows[GRPC_CALL]["await_us"] > rows[GRPC_CALL]["locks_us"]


def test_one_request_has_a_profile(recorded):
    slowest = recorded.rows["GET /work/{rounds}"]["slowest"][0]
    stacks = recorded.trace.stacks("--by", "endpoint", "--where", f"request={slowest['request']}")
    assert {stack[1] for stack in stacks} == {"[endpoint=GET /work/{rounds}]"}
    assert stacks.through("Service.Crunch")
    table = run(JITAGENT, "requests", recorded.trace.path).stdout
    assert "GET /quote/{id}" in table and "--where request=ID" in table


def test_ids_are_those_of_the_program_and_none_is_made_up(recorded):
    trace_id, span_id, is_recorded, activity = recorded.seen.split(" ")
    requests = recorded.rows["GET /seen"]["slowest"]
    request = min(requests, key=lambda one: int(one["request"]))
    assert (request.get("trace_id", ""), request.get("span_id", "")) == (trace_id, span_id)
    assert (trace_id, is_recorded) == (("", "") if recorded.is_attached else (TRACE_ID, "False"))
    assert set(activity) == {"0", "-"}


@pytest.mark.parametrize("mode", ["plain", "logging", "tracing"])
def test_the_program_sees_only_what_the_manual_says(command, tmp_path, mode):
    def look():
        return json.loads(client.ask("/visible/1", "/visible/2")[1])

    with serving(*command, mode, env={"DOTNET_TieredCompilation": "0"}) as client:
        before = look()
        with attached(tmp_path / "trace", client.pid):
            during = look()
        after = look()
    assert after == before
    assert (
        bool(before["activity"].strip()) == ("traceparent" in before["sent"]) == (mode != "plain")
    )
    changed = {key for key in before if during[key] != before[key]}
    assert changed <= {"skipsIds", "frames", "listens", "events", "sources"}
    wrappers = set(during["frames"]) - set(before["frames"])
    assert all(name.startswith("System.Runtime.CompilerServices.") for name in wrappers)
    own = (
        [name for name in one["frames"] if name.startswith("Witness")] for one in (before, during)
    )
    assert next(own) == next(own) != []
    heard = set(during["events"]) - set(before["events"])
    assert heard <= {"BeginRequest", "EndpointMatched", "EndRequest"}


def test_a_starved_pool_is_found_with_what_blocked_it(command, tmp_path):
    with serving(*command) as client:
        client.ask("/blocking")  # a delay that passes while code is compiled is no wait
        with attached(tmp_path / "calm", client.pid) as calm:
            client.ask("/blocking", "/blocking", "/waiting")
        with attached(tmp_path / "starved", client.pid) as starved:
            client.ask_at_once(4 * len(os.sched_getaffinity(0)) + 8, "/blocking")
            client.ask("/blocking")  # a lull, after which the pool need not grow as far
            client.ask_at_once(4 * len(os.sched_getaffinity(0)) + 2, "/blocking")
    assert "Starved" not in calm.report().stdout
    assert endpoints(calm)["GET /blocking"]["blocked_us"] > 50_000
    finding = starved.report().stdout.split("Starved:")[1].split("\n\n")[0]
    assert "Service.Blocking()" in finding and "on and off from" in finding


def shares_of(stacks):
    """Of each endpoint in a profile that is split by them."""
    names = {stack[1] for stack in stacks}
    return {
        name[len("[endpoint=") : -1]: stacks.share(lambda stack: stack[1] == name) for name in names
    }


def shares_in_pprof(path):
    amounts = Counter()
    for values, _, labels in Pprof(path).samples:
        amounts[labels.get("endpoint", "(no request)")] += values[-1]
    return {name: amount / amounts.total() for name, amount in amounts.items()}


def check_every_output_weighs(trace, pushed, page, directory):
    expected = shares_of(trace.stacks("--by", "endpoint"))
    (cpu,) = [request for request in pushed if request.labels["__name__"] == "process_cpu"]
    (directory / "pushed").write_bytes(cpu.pprof)
    unlabelled = expected["(no request)"] + expected.get("(unknown)", 0)
    named = {name: share for name, share in expected.items() if name != "(unknown)"}
    assert shares_in_pprof(directory / "pushed") == pytest.approx(
        {**named, "(no request)": unlabelled}, abs=0.001
    )
    for options in [], ["--by", "endpoint"]:  # the latter must not weigh twice
        trace.report(*options, "-o", directory / "a.pb.gz")
        assert shares_in_pprof(directory / "a.pb.gz") == pytest.approx(expected, abs=0.001)

        trace.report(*options, "-o", directory / f"{len(options)}.html")
        page.open(directory / f"{len(options)}.html")
        texts = page.evaluate("[...document.getElementById('endpoint').options].map(o => o.text)")
        offered = [text.rsplit(" (", 1) for text in texts[1:]]
        shares = {name: float(share[:-2]) / 100 for name, share in offered if share != "0.00%)"}
        assert shares == pytest.approx(expected, abs=0.001)
    page.open(directory / "0.html")
    whole = number_in(page.text("#selection"))
    page.follow("endpoint=GET+/quote/{id}")
    chosen = number_in(page.text("#selection"))
    assert chosen / whole == pytest.approx(expected["GET /quote/{id}"], abs=0.01)


def test_a_flood_is_sampled_and_weighed(command, page, tmp_path):
    require(PPROF.exists(), "pprof")
    paths = {
        "GET /chatter/{times}": ["/chatter/1000"] * 5,
        "GET /quote/{id}": ["/quote/1"],
        "GET /cart/{id}": ["/cart/1"],
    }
    rounds, slow_ones = 120, 0
    with serving(*command) as client, ThreadPoolExecutor() as pool, Store() as store:
        client.ask("/slow", *sum(paths.values(), []))
        with attached(tmp_path / "trace", client.pid, "--every", 600, "--push", store.url) as trace:
            flood = pool.submit(client.ask_at_once, 3, *sum(paths.values(), []) * (rounds // 3))
            while not flood.done():
                client.ask_at_once(4, "/slow")
                slow_ones += 4
            flood.result()
    rows = endpoints(trace)
    table = run(JITAGENT, "requests", trace.path)

    def accounted(name):
        """On a busy machine some outlast every burst, and a warning counts those."""
        told = re.findall(rf"about (\d+) requests for {re.escape(name)} are not", table.stderr)
        return rows[name]["count"] + sum(map(int, told))

    for name, some in paths.items():  # one may slip through while the sessions are switched
        assert accounted(name) == pytest.approx(rounds * len(some), rel=0.05), (rows, table.stderr)
        assert rows[name]["seen"] < 0.8 * accounted(name)
    assert accounted("GET /slow") == pytest.approx(slow_ones, abs=8), rows
    assert "Requests: about " in table.stdout and "are estimates" in table.stderr

    crunch = trace.stacks("--async").through("Service.Crunch")
    assert crunch.through("Service.Checkout [async]").total() >= 0.9 * crunch.total(), crunch
    by_endpoint = trace.stacks("--by", "endpoint").through("Service.Crunch")
    quote, cart = (by_endpoint.through(f"[endpoint=GET /{x}/").total() for x in ("quote", "cart"))
    assert quote / (quote + cart) == pytest.approx(0.75, abs=0.12)
    assert quote + cart >= 0.9 * by_endpoint.total(), by_endpoint

    waits = trace.stacks("--view", "await", "--where", "endpoint=GET /slow").total()
    row = rows["GET /slow"]
    assert 0.9 * 95_000 * row["count"] <= waits <= 1.1 * row["mean_us"] * row["count"]
    one = row["slowest"][0]
    alone = trace.stacks("--view", "await", "--where", f"request={one['request']}").total()
    assert 90_000 <= alone <= 1.02 * one["duration_us"]
    check_every_output_weighs(trace, store.accepted(), page, tmp_path)
    page.follow(f"view=await&request={one['request']}")
    number, unit = page.text("#selection").split()
    assert float(number) * {"ms": 1e3, "s": 1e6}[unit] == pytest.approx(alone, rel=0.01)


def test_each_request_is_in_one_window(command, tmp_path):
    with serving(*command) as client:
        with attached(tmp_path / "windows", client.pid, "--every", 0.3, "--keep", 1000):
            client.ask_at_once(4, *["/slow"] * 10, "/waiting")
    rows = [endpoints(Trace(window)) for window in (tmp_path / "windows").glob("window-*")]
    counts = [row["GET /slow"]["count"] for row in rows if "GET /slow" in row]
    assert len(counts) > 1 and sum(counts) == 40


def test_diff_compares_logical_stacks_and_awaits(command, page, tmp_path):
    def changes(*options, runs=("cart", "slow")):
        words = "diff", *(tmp_path / name for name in runs), "--json", "-n", 0, *options
        rows = map(json.loads, run(JITAGENT, *words).stdout.splitlines())
        return {row["method"]: row for row in rows if "method" in row}

    with serving(*command) as client:
        client.ask("/work/1", "/slow")
        with attached(tmp_path / "calm", client.pid):
            client.ask("/cart/1", "/waiting")
        with attached(tmp_path / "cart", client.pid):
            client.ask_at_once(20, "/slow")
            client.ask(*["/cart/1"] * 100)
        with attached(tmp_path / "slow", client.pid):
            client.ask_at_once(50, "/slow", "/slow")
            client.ask(*["/work/1000000"] * 100)
    awaiter = "Service.Checkout [async]"  # on a thread's stack for a moment at most
    gone = changes("--async", "--total")[awaiter]
    assert gone["verdict"] == "changed" and gone["after"] == 0
    assert gone["before"] >= 0.9 * changes("--total")["Service.Crunch(int)"]["before"] > 0
    waits = changes("--view", "await", "--absolute")
    database, cache = (waits[f"Service.{name} [async]"] for name in ("Database", "Cache"))
    assert database["before"] >= 20 * 75_000 and cache["before"] >= 20 * 15_000
    assert database["after"] >= 100 * 75_000 and cache["after"] >= 100 * 15_000
    assert database["verdict"] == "changed"
    for runs in ("slow", "calm"), ("calm", "slow"):  # one of them barely waits
        waits = changes("--view", "await", "-o", tmp_path / f"{runs[0]}.html", runs=runs)
        page.open(tmp_path / f"{runs[0]}.html", "tab=methods")
        for name in "Service.Database [async]", "Service.Cache [async]":
            assert waits[name]["verdict"] == "changed" and "noise" not in page.methods()[name][0]


def test_a_profile_without_requests_says_how_to_get_them(tmp_path):
    trace = record(tmp_path / "trace", ["true"], "--requests")
    assert "needs .NET 8 or later" in trace.result.stderr
    for words in ["requests"], ["report", "--async"], ["report", "--view", "await"]:
        assert "--requests" in run(JITAGENT, *words, trace.path, status=1).stderr
