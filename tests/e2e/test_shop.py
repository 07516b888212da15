"""The example service, as docs/requests.md goes through it: on the terminal and on the page."""

import json
import re

import pytest

from tests import support
from tests.e2e import pages
from tests.e2e.pages import number_in, table_of
from tests.support import JITAGENT, ROOT, Trace, run, start

chromium, page = pages.chromium, pages.page

CART, SEARCH, CHECKOUT, INVOICE = (
    "GET /cart/{id}",
    "GET /search",
    "POST /checkout",
    "GET /invoice/{id}",
)
DISCOUNT = "Prices.Discount(long, int[])"
PICKER = "document.querySelector('#endpoint')"


@pytest.fixture(scope="module")
def shop(tmp_path_factory, net10, extended):
    """Its nuget.config leaves the build no source of packages."""
    place = tmp_path_factory.mktemp("shop")
    dotnet = support.dotnet(10)
    options = ["--artifacts-path", place, "-o", place, "--disable-build-servers"]
    run(dotnet, "build", ROOT / "examples/shop", *options, env={"DOTNET_CLI_TELEMETRY_OPTOUT": 1})
    with start(dotnet, place / "Shop.dll") as server:
        try:
            assert f"process {server.pid} serves http://127.0.0.1:" in server.stdout.readline()
            options = ["--requests", "-p", server.pid, "-d", 7]
            run(JITAGENT, "record", *options, "-o", place / "trace")
        finally:
            server.kill()
    return Trace(place / "trace")


@pytest.fixture(scope="module")
def shop_page(shop):
    shop.report("-o", shop.path.with_suffix(".html"))
    return shop.path.with_suffix(".html")


def endpoint_rows(shop):
    lines = run(JITAGENT, "requests", shop.path, "--json").stdout.splitlines()
    return {row["endpoint"]: row for row in map(json.loads, lines)}


def pick(page, endpoint):
    """As the browser does it after its own list has been used, which cannot be clicked."""
    page.evaluate(f"{PICKER}.value = {json.dumps(endpoint)}")
    page.evaluate(f"{PICKER}.dispatchEvent(new Event('change'))")
    page.settle()


def totals(page):
    page.click("#tabs button", "Methods")
    return {name: number_in(total) for name, (_, total) in page.weights().items()}


def test_the_shop_has_the_problems_that_the_manual_finds(shop):
    hot = shop.stacks("--by", "endpoint").through(DISCOUNT)
    assert hot.share(lambda stack: stack[1] == f"[endpoint={CART}]") == pytest.approx(0.75, abs=0.1)
    waits = shop.stacks("--view", "await", "--where", f"endpoint={CHECKOUT}")
    assert waits.through("ChargeCard").total() > 1.5 * waits.through("ReserveStock").total() > 0
    table = run(JITAGENT, "requests", shop.path).stdout
    assert "starved" in table.lower() and "Pages.Invoice" in table


def test_methods_that_await_have_an_owner_and_a_type(shop):
    options = ["--view", "await", "--where", f"endpoint={CHECKOUT}"]
    charging = shop.stacks(*options).through("ChargeCard").total()
    mine = shop.stacks(*options, "--mine").through("ChargeCard")
    assert mine.total() == charging > 0 and not any("Microsoft." in name for name in mine.frames())
    assert {"Pages", "Backend"} <= set(shop.stacks(*options, "--group", "type").frames())


def test_labels_do_not_count_as_named_frames(shop):
    plain, split = (shop.report(*options).stdout for options in ([], ["--by", "endpoint,request"]))
    assert re.search("Named:.*", plain)[0] == re.search("Named:.*", split)[0]


def test_a_request_that_only_waited_leads_to_its_awaits(shop):
    rows = run(JITAGENT, "requests", shop.path, "--json", "-n", 1000).stdout.splitlines()
    checkouts = next(row for row in map(json.loads, rows) if row["endpoint"] == CHECKOUT)["slowest"]
    idle = min(checkouts, key=lambda request: (request["cpu_us"], request["gc_us"]))
    assert "--view await" in shop.report("--where", f"request={idle['request']}").stdout


def test_the_picker_keeps_one_endpoint(page, shop, shop_page):
    assert page.open(shop_page) == "ready"
    options = page.evaluate(f"[...{PICKER}.options].map(option => option.value)")
    assert options[0] == "" and {CART, SEARCH, CHECKOUT, INVOICE, "(no request)"} <= set(options)
    for endpoint in CART, SEARCH:
        pick(page, endpoint)
        stacks = shop.stacks("--where", f"endpoint={endpoint}")
        assert number_in(page.text("#selection")) == stacks.total()
        assert totals(page)[DISCOUNT] == stacks.through(DISCOUNT).total()
    page.open(shop_page, "endpoint=GET+%2Fsearch")
    assert page.evaluate(f"{PICKER}.value") == SEARCH
    page.press("Escape")
    assert number_in(page.text("#selection")) == shop.stacks().total()


def test_an_endpoint_or_request_that_is_not_there_is_told_of(page, shop, shop_page):
    page.open(shop_page)
    for fragment in "endpoint=%3Cimg+src%3Dx%3E", "request=none", f"endpoint={DISCOUNT}":
        page.follow(fragment)
        assert f"no {fragment.split('=')[0]} “" in page.text("#link-notice") and page.is_harmless()
        assert number_in(page.text("#selection")) == shop.stacks().total()
    page.follow("endpoint=/Search")
    assert page.evaluate(f"{PICKER}.value") == SEARCH and SEARCH in page.text("#link-notice")
    page.follow("endpoint=(no+request)")
    assert page.evaluate(f"{PICKER}.value") == "(no request)" and not page.text("#link-notice")


def test_a_small_window_cuts_nothing_off(page, shop_page):
    page.resize(1024, 700)
    page.open(shop_page)
    for tab in "flame", "methods", "requests", "summary":
        for more in "", f"&method={DISCOUNT}&range=1-3000000&search=Pages&view=await&lost=1":
            page.follow(f"tab={tab}{more}")
            assert page.cut_off() == [] and page.rectangle("main")["height"] > 350
    page.follow(f"tab=methods&method={DISCOUNT}&lines=1")
    page.press("?")
    assert page.cut_off() == []


def test_the_switch_gives_logical_stacks(page, shop, shop_page):
    page.open(shop_page, "search=ThreadPoolWorkQueue.Dispatch")
    on_threads = number_in(page.text("#matched"))
    page.click("#stacks button", "Logical stacks")
    assert number_in(page.text("#matched")) < on_threads / 2
    page.open(shop_page, "search=ExecuteAwaited&logical=1")
    awaiting = {name: total for name, total in totals(page).items() if name.endswith("[async]")}
    stacks = shop.stacks("--async")
    assert awaiting and awaiting == {
        name: stacks.where(lambda stack: name in stack).total() for name in awaiting
    }
    page.press("s")
    assert "logical" not in page.fragment()
    page.click("#views button", "Awaits")
    assert not page.text("#stacks") and number_in(page.text("#selection")) > 0


def test_my_code_and_groups_are_those_of_the_terminal(page, shop, shop_page):
    page.open(shop_page)
    for fragment, options in [
        ("mine=1&addresses=1", "--mine"),
        ("mine=1&addresses=1&logical=1&lines=1", "--mine --async --lines"),
        ("mine=1&group=type", "--mine --group type"),
        ("group=type", "--group type"),
        ("group=namespace", "--group namespace"),
        ("group=module", "--group module"),
    ]:
        page.follow(f"tab=methods&{fragment}")
        shown, expected = page.weights(), table_of(shop.stacks(*options.split()))
        assert len(shown) >= min(len(expected), 100) and shown.items() <= expected.items(), options
    page.follow("mine=1&group=type&method=Prices")
    assert page.section("Methods")[0][0] == DISCOUNT
    page.click("#panel [aria-label=Methods] button")
    assert page.fragment() == {"method": DISCOUNT, "mine": "1"} and page.section("Hot lines")


def test_the_summary_leads_to_the_hot_method(page, shop, shop_page):
    page.open(shop_page)
    page.press("w")
    stacks = shop.stacks("--mine")
    hot = stacks.ending_in(DISCOUNT).total()
    name, own, _ = page.rows("[aria-label='Your hottest methods']")[0]
    assert re.fullmatch(r"Shop\.cs:\d+", name.removeprefix(DISCOUNT))
    assert own == f"{hot:,}{hot / stacks.total():.2%}"
    origins = page.texts("[aria-label='Where the time went'] :is(.name, .muted)")
    origins = dict(zip(origins[::2], map(number_in, origins[1::2])))
    assert sum(origins.values()) == stacks.total() and origins["your code"] > 0.8 * hot
    page.click("#summary button", DISCOUNT)
    assert (
        page.text("#panel h2") == DISCOUNT
        and page.text("#toggles [aria-pressed=true]") == "My code"
    )


def test_a_page_can_open_split_and_logical(page, shop, tmp_path):
    shop.report("--async", "--by", "endpoint", "-o", tmp_path / "a.html")
    page.open(tmp_path / "a.html", "endpoint=GET+%2Fsearch")
    assert page.texts("#stacks [aria-pressed=true]") == ["Logical stacks"]
    for _ in "logical", "thread":
        assert page.tooltip_at(2, 0.5)[0] == f"[endpoint={SEARCH}]"
        page.press("s")
    assert DISCOUNT in totals(page) and f"[endpoint={SEARCH}]" not in totals(page)


def test_the_tables_lead_to_an_endpoint_and_to_one_request(page, shop, shop_page):
    page.open(shop_page)
    page.press("r")
    rows = {row[0]: row for row in page.rows("#requests [aria-label=Endpoints]")}
    expected = endpoint_rows(shop)
    assert {name: number_in(row[1]) for name, row in rows.items()} == {
        name: row["count"] for name, row in expected.items()
    }
    assert number_in(rows[CHECKOUT][3]) == pytest.approx(expected[CHECKOUT]["p50_us"] / 1e3, abs=1)
    page.click("#requests button", CHECKOUT)
    assert page.fragment() == {"endpoint": CHECKOUT}
    page.click("#views button", "Awaits")
    page.click("#tabs button", "Requests")
    slowest = page.rows("#requests [aria-label='Slowest requests']")
    request = expected[CHECKOUT]["slowest"][0]["request"]
    assert {row[0] for row in slowest} == {CHECKOUT} and slowest[0][1] == request
    page.click("#requests [aria-label='Slowest requests'] button")
    assert page.evaluate(f"{PICKER}.selectedOptions[0].text") == f"Request {request}"
    waited = shop.stacks("--view", "await", "--where", f"request={request}").total()
    number, unit = page.text("#selection").split()
    assert float(number) * {"ms": 1e3, "s": 1e6}[unit] == pytest.approx(waited, rel=0.01)


def test_a_page_without_requests_has_none_of_this(page, small_trace, tmp_path):
    small_trace.report("-o", tmp_path / "a.html")
    page.open(tmp_path / "a.html", "tab=requests&logical=1&endpoint=x&request=1")
    assert page.texts("#tabs button") == ["Flame graph", "Methods", "Summary"]
    assert page.evaluate("['endpoint', 'stacks'].every(id => document.getElementById(id).hidden)")
    assert number_in(page.text("#selection")) == small_trace.stacks().total()
