"""--mine, --sort, --group, --from and --to, on made-up recordings with each runtime's names."""

import random
import struct
from collections import Counter

import pytest

from tests import consumers, synthetic
from tests.e2e.test_report import rows_of
from tests.support import MERGE, ROOT, Trace, run

MAIN, CART = "com.acme.Main.main(String[])", "com.acme.shop.Cart.add(Item)"
ORDER, MAP = "com.acme.shop.Order.<init>(int)", "java.util.HashMap.put(Object, Object)"
JSON, THREAD = "com.fasterxml.jackson.core.Parser.next()", "java.lang.Thread.run()"


def trace_of(place, stacks):
    """One sample of each stack, outermost frame first, every 100 ms."""
    names = sorted({name for stack in stacks for name in stack})
    address = {name: synthetic.CODE_START + 64 * i for i, name in enumerate(names)}
    synthetic.write_code_log(place / "logs", 7, [(2, address[n], bytes(64), n) for n in names])
    chains = [b"".join(struct.pack("<Q", address[n] + 9) for n in s[::-1]) for s in stacks]
    samples = [(3 + i * 10**8, chain) for i, chain in enumerate(chains)]
    synthetic.write_perf_data(place / "perf.data", 7, samples)
    run(MERGE, place / "perf.data", place / "logs", "-o", place / "trace")
    return Trace(place / "trace")


def plain(stacks):
    return Counter({tuple(f for f in s[1:] if f != "[truncated]"): w for s, w in stacks.items()})


@pytest.fixture(scope="module")
def java(tmp_path_factory):
    stacks = 5 * [(MAIN, CART, MAP)] + 3 * [(MAIN, CART, JSON, ORDER)] + 2 * [(THREAD, JSON)]
    return trace_of(tmp_path_factory.mktemp("java"), [*stacks, (MAIN,)])


def test_mine_charges_own_frames_with_what_they_call(java):
    expected = {(MAIN, CART): 5, (MAIN, CART, ORDER): 3, ("[libraries]",): 2, (MAIN,): 1}
    assert plain(java.stacks("--mine")) == expected
    summary = java.report().stdout
    assert "Spent by: framework 45.5%, your code 36.4%, libraries 18.2%" in summary
    own = rows_of(summary.split("Your code")[1].split("\n\n")[0])
    assert own == {CART: (45.45, 72.73, 5), ORDER: (27.27, 27.27, 3), MAIN: (9.09, 81.82, 1)}


@pytest.mark.parametrize(
    "patterns, own",
    [
        ("com.acme.shop", {CART, ORDER}),
        ("*.Cart.*,java.util.*", {CART, MAP}),
        ("+com.fasterxml", {MAIN, CART, ORDER, JSON}),
        ("-com.acme.shop.Order", {MAIN, CART}),
    ],
)
def test_patterns_correct_what_is_own(java, patterns, own):
    frames = java.stacks(f"--mine={patterns}").frames()
    assert {frame for frame in frames if frame[0] != "["} == own


def test_wrong_usage_names_its_cause(java):
    assert "no sampled code matches --mine='Shop'" in java.report("--mine=Shop", status=1).stderr
    assert "which lasts 1.00 s" in java.report("--from", "2", status=1).stderr
    assert "not 'soon'" in java.report("--to", "soon", status=2).stderr
    assert "did you mean namespace?" in java.report("--group", "namspace", status=2).stderr


def test_sort(java):
    assert list(rows_of(java.report("--sort", "total").stdout))[:2] == [MAIN, CART]
    assert list(rows_of(java.report("--sort", "self").stdout))[:2] == [MAP, ORDER]


def test_neighbours_of_one_group_are_one_frame(java):
    stacks = plain(java.stacks("--group", "namespace", "--mine"))
    assert stacks == {("com.acme", "com.acme.shop"): 8, ("[libraries]",): 2, ("com.acme",): 1}


def test_range(java):
    assert plain(java.stacks("--from", "0.5", "--to", "800ms")) == {(MAIN, CART, JSON, ORDER): 3}
    assert plain(java.stacks("--from", "-0.2s")) == {(THREAD, JSON): 2, (MAIN,): 1}
    assert "from 0.50 s to 1.00 s" in java.report("--from", "0.5").stdout


def test_every_format_is_shaped_alike(java, tmp_path):
    shape = ["--mine", "--group", "type", "--from", "0.3"]
    expected = java.stacks(*shape)
    assert plain(expected)["com.acme.Main", "com.acme.shop.Cart"] == 2
    for name in "callers", "callees", "perf-script", "perfview", "top", "speedscope", "firefox":
        text = java.report(*shape, "--format", name).stdout.replace("::", ".")
        assert "com.acme.shop.Cart" in text and "Cart.add" not in text and "HashMap" not in text
    java.report(*shape, "-o", tmp_path / "a.firefox.json")
    assert (
        sum(consumers.firefox_stacks(consumers.read_json(tmp_path / "a.firefox.json")).values())
        == 8
    )


NAMES = [  # a name, whose it is, its type, its namespace and its module
    ("add /app/src/cart.js:12:13", "own", "/app/src/cart.js", "/app/src", "cart.js"),
    ("get total file:///app/my cart.mjs:1:2", "own", "/app/my cart.mjs", "/app", "my cart.mjs"),
    ("f /a/node_modules/x/node_modules/@b/c/d.js:1:1", "libraries", None, None, "@b/c"),
    ("emit node:events:467:44", "framework", "node:events", "node:events", "node:events"),
    ("Builtins_ArrayPush", "framework", None, None, None),
    ("py::Cart.add:/app/cart.py", "own", "/app/cart.py", "/app", "cart.py"),
    ("py::get:/v/lib/python3.12/site-packages/flask/app.py", "libraries", None, None, "flask"),
    ("py::loads:/usr/lib/python3.12/json/__init__.py", "framework", None, None, None),
    ("py::<module>:<frozen os>", "framework", None, None, None),
    (ORDER, "own", "com.acme.shop.Order", "com.acme.shop", "com.acme.shop"),
    ("com.acme.Main$$Lambda$1.run()", "own", "com.acme.Main", "com.acme", None),
    ("org.apache.kafka.common.Node.id()", "libraries", None, None, "org.apache.kafka"),
    ("Shop.Basket<A.B>.Weigh<long>(System.Guid)", "own", "Shop.Basket", "Shop", None),
    ("Shop.Basket..ctor(int)", "own", "Shop.Basket", "Shop", None),
    ("Shop.Basket.Fill.lambda#0(int)", "own", "Shop.Basket", "Shop", None),
    ("Shop.Basket.Fetch [async]", "own", "Shop.Basket", "Shop", None),
    ("System.Collections.Generic.List<Shop.Item>.Add(Shop.Item)", "framework", None, None, None),
    ("void shop::Cart::add<int>(std::string)", "own", "shop::Cart", "shop", None),
]


def test_names_of_each_runtime(tmp_path):
    trace = trace_of(tmp_path, [(row[0],) for row in NAMES] + [(MAIN,)])
    for number, (name, whose, *groups) in enumerate(NAMES):
        only = ["--from", f"{number * 100}ms", "--to", f"{number * 100 + 50}ms"]
        expected = name if whose == "own" else f"[{whose}]"
        assert plain(trace.stacks("--mine", *only)) == {(expected,): 1}
        for unit, group in zip(("type", "namespace", "module"), groups, strict=True):
            assert not group or plain(trace.stacks("--group", unit, *only)) == {(group,): 1}


def test_a_tool_among_the_libraries_is_the_program(tmp_path):
    main, helper = "main /usr/lib/node_modules/tsc/a.js:1:1", "f /usr/lib/node_modules/b/b.js:1:1"
    trace = trace_of(tmp_path, 3 * [("run node:internal/main:1:1", main, helper)])
    assert plain(trace.stacks("--mine")) == {(main,): 3}


def test_random_stacks_keep_their_weight(tmp_path):
    choose = random.Random(17)
    names, own = [MAIN, CART, ORDER, MAP, JSON, THREAD], {MAIN, CART, ORDER}
    stacks = [tuple(choose.choices(names, k=choose.randrange(1, 9))) for _ in range(300)]
    trace = trace_of(tmp_path, stacks)
    outside = {MAP: "[framework]", THREAD: "[framework]", JSON: "[libraries]"}
    kept = [tuple(name for name in s if name in own) or (outside[s[-1]],) for s in stacks]
    assert plain(trace.stacks("--mine")) == Counter(kept)
    assert trace.stacks("--to", 11.1) + trace.stacks("--from", 11.1) == trace.stacks()


def test_a_profile_of_version_1():
    trace = Trace(ROOT / "tests/data/v1/trace/profile")
    assert {"first", "second", "main"} <= trace.stacks("--mine").frames()
    assert "__libc_start_main" not in trace.stacks("--mine").frames()
    assert "Spent by: your code 100.0%" in trace.report().stdout
