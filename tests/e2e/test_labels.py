"""Labels of threads, from the calls in jitagent.h to --by and --where."""

import json
import re
import shutil
import time

import pytest

from tests import support
from tests.consumers import PPROF, Pprof
from tests.e2e.conftest import require
from tests.support import BUILD, JITAGENT, ROOT, Stacks, Trace, run, start

HOST = BUILD / "tests/labelling_host"
CART, SEARCH = "GET /cart/{n:range(1,9)}", "GET /search"
UNKNOWN = "(unknown)"
RIGHT = {"for_cart": CART, "for_search": SEARCH, "for_nobody": "(no request)"}
TENANT = r"<a>:\x1bb"  # as the folded format spells it


def values(trace, function, key="endpoint", *options):
    """The weights of the values that the samples in a function have."""
    found = Stacks()
    for stack, weight in trace.stacks("--by", key, *options).through(function).items():
        found[(re.fullmatch(rf"\[{key}=(.*)\]", stack[1])[1],)] += weight
    return found


def assert_labelled(trace, known=1.0, least=20):
    """No sample may be wrong, and most must be known."""
    for function, endpoint in RIGHT.items():
        found = values(trace, function)
        assert set(found) <= {(endpoint,), (UNKNOWN,)}, found
        assert found.share(lambda value: value == (endpoint,), least) >= known


def from_manual(language):
    return re.search(rf"(?ms)^```{language}\n(.*?)^```", (ROOT / "docs/requests.md").read_text())[1]


@pytest.fixture(scope="module")
def fast(tmp_path_factory):
    """Far over 100,000 changes a second, in a log that turns to a new segment many times."""
    path = tmp_path_factory.mktemp("fast") / "trace"
    return support.record(path, [HOST, "fast", 0.6], env={"JITAGENT_MAX_SIZE": 2 << 20})


def test_every_sample_has_the_labels_of_its_moment(fast):
    assert len(list(fast.path.glob("logs/*.log"))) > 2
    assert_labelled(fast)
    assert set(values(fast, "for_tenant", "tenant")) == {(TENANT,)}
    assert set(values(fast, "for_cart", "tenant")) == {("(none)",)}
    assert set(values(fast, "for_search", "request")) == {("(none)",)}
    requests = values(fast, "for_cart", "request")
    assert len(requests) > 0.9 * requests.total() and all(value.isdigit() for value, in requests)


def test_rare_changes_need_no_thread_and_survive_a_kill(record):
    trace = record([HOST, "slow"], status=137)
    assert trace.result.stdout.split() == ["Threads:", "1"]
    assert_labelled(trace)


def test_what_a_kill_loses_is_unknown(record):
    trace = record([HOST, "killed"], "-F", 4999, status=137)
    assert_labelled(trace, known=0.5)
    last = values(trace, "for_tenant")
    assert last and set(last) <= {(UNKNOWN,), ("last",)}


def test_a_lost_segment_makes_its_time_unknown(fast, tmp_path):
    trace = Trace(shutil.copytree(fast.path, tmp_path / "copy"))
    logs = sorted(trace.path.glob("logs/*.log"), key=lambda log: int(log.stem.split("-")[-1]))
    logs[1].unlink()
    assert "have the labels (unknown)" in trace.merge_anew().stderr
    assert_labelled(trace, known=0.2)
    assert set(values(trace, "for_tenant", "tenant")) - {(UNKNOWN,)} == {(TENANT,)}
    assert (UNKNOWN,) in values(trace, "for_cart")


def test_a_fork_child_starts_without_labels(record):
    trace = record([HOST, "fork"])
    assert_labelled(trace)
    assert set(values(trace, "for_tenant", "tenant")) == {("parent",)}
    assert set(values(trace, "in_child", "tenant")) == {("(none)",)}


def test_a_stop_forgets_labels(record):
    trace = record([HOST, "restart"])
    assert_labelled(trace, known=0.1)
    assert set(values(trace, "for_tenant", "tenant")) == {("before",)}
    assert set(values(trace, "for_cart", "tenant")) == {("(none)",)}


def test_attaching_in_windows_finds_labels_from_before(tmp_path):
    settings = {"JITAGENT_DIR": tmp_path, "JITAGENT_MAX_SIZE": 8 << 20}
    with start(HOST, "fast", 60, env=settings) as host:
        try:
            deadline = time.monotonic() + 30
            while not list(tmp_path.glob("*-2.log")):
                assert time.monotonic() < deadline
                time.sleep(0.02)
            options = ["-p", host.pid, "--every", 1, "-d", 2.5, "-o", tmp_path / "trace"]
            run(JITAGENT, "record", *options)
        finally:
            host.kill()
    windows = [Trace(path) for path in sorted((tmp_path / "trace").glob("window*"))][:2]
    assert len(windows) == 2
    for window in windows:
        assert_labelled(window, known=0.8, least=5)
        found = values(window, "for_tenant", "tenant")
        assert set(found) - {(UNKNOWN,)} == {(TENANT,)}
    before = windows[1].stacks("--by", "endpoint,request,tenant")
    for log in tmp_path.glob("*.log"):
        log.unlink()
    windows[1].merge_anew()
    after = windows[1].stacks("--by", "endpoint,request,tenant")
    assert (before - after).total() <= before.through(f"[tenant={UNKNOWN}]").total()


def test_threads_that_end_give_their_memory_back(tmp_path):
    kilobytes = run(HOST, "threads", env={"JITAGENT_DIR": tmp_path}).stdout.split()[1]
    assert int(kilobytes) < 12000  # a ring for each would touch 48 MB


def test_bad_calls_are_refused(record):
    trace = record([HOST, "misuse"])
    assert trace.result.stdout == "-22 -22 -22 -22 -22 -22 0 31 1\n"
    assert trace.result.stderr.count("ignoring a label") == 1
    assert set(values(trace, "for_tenant", "long")) == {("x" * 255,)}
    assert set(values(trace, "for_tenant", "key30")) == {(str(2**64 - 1),)}


def test_where_keeps_the_samples_that_match(fast):
    def kept(*conditions):
        return fast.stacks(*(word for each in conditions for word in ("--where", each))).total()

    split = fast.stacks("--by", "endpoint")
    cart, search = (split.through(f"[endpoint={name}]").total() for name in (CART, SEARCH))
    assert cart > search > 0
    assert kept(f"endpoint={CART}") == kept("endpoint=*/cart/*") == cart
    assert kept(f"endpoint={CART}", f"endpoint={SEARCH}") == kept("endpoint=GET *") == cart + search
    assert (
        kept("endpoint=(no request)")
        == split.total() - cart - search - split.through(f"[endpoint={UNKNOWN}]").total()
    )
    assert kept("endpoint=GET *", "request=[0-9]*") <= cart
    assert kept("thread=labelling*") == fast.stacks("--thread", "labelling*").total()
    ((request,), count), *_ = values(fast, "for_cart", "request").most_common(1)
    assert kept(f"request={request}") >= count


@pytest.mark.parametrize(
    "options, message",
    [
        (["--by", "colour"], "label 'colour'; its keys are: "),
        (["--where", "endpoint=PUT *"], "the values of endpoint are: "),
        (["--where", "endpoint"], "takes KEY=PATTERN"),
        (["--by", "endpoint", "-f", "sched"], "sums up whole threads"),
    ],
)
def test_a_choice_that_cannot_be_met_is_explained(fast, options, message):
    result = fast.report(*options, status=None)
    assert result.returncode and message in result.stderr and result.stdout == ""


def test_a_profile_without_labels_splits_only_by_thread(small_trace):
    assert "record --requests" in small_trace.report("--by", "endpoint", status=1).stderr
    stacks = small_trace.stacks("--by", "thread")
    assert Stacks({(s[0], *s[2:]): n for s, n in stacks.items()}) == small_trace.stacks()
    assert stacks.share(lambda stack: stack[1] == "[thread=agent_host]") > 0.8


def test_the_label_stands_outside_the_mark_of_a_cut(tmp_path):
    (tmp_path / "cut.txt").write_text("app 7 1.0: 1 cpu-clock:\n\t10 leaf (/a)\n\t0 [truncated]\n")
    trace = Trace(tmp_path / "cut.txt")
    assert set(trace.stacks("--by", "thread")) == {("app", "[thread=app]", "[truncated]", "leaf")}


def test_top_lists_the_methods_of_each_value(fast):
    groups = fast.report("--by", "endpoint", "-m", "for_").stdout.split("Method\n")[1].split("\n\n")
    rows = {
        re.search(r"=(.*)\]", group)[1]: re.findall(r"(\d+)  (for_\w+)", group) for group in groups
    }
    for function in "for_cart", "for_search":
        weight = fast.stacks().ending_in(function).total()
        assert rows[RIGHT[function]] == [(str(weight), function)]


def test_top_leaves_out_the_values_that_lack_the_method(fast):
    for function in "for_cart", "for_search":
        listed = fast.report("--by", "endpoint", "-m", function, "-n", 1).stdout
        assert re.findall(r"\[endpoint=(.*)\]", listed) == [RIGHT[function]]


@pytest.mark.parametrize("form", ["callees", "speedscope", "firefox", "perf-script", "perfview"])
def test_every_format_obeys(fast, form):
    text = fast.report("-f", form, "--by", "endpoint", "--where", f"endpoint={SEARCH}").stdout
    assert f"[endpoint={SEARCH}]" in text and "for_search" in text and "for_cart" not in text


def test_diff_obeys(fast, record):
    other = record([HOST, "fork", 0.2])

    def methods(*options):
        lines = run(JITAGENT, "diff", fast.path, other.path, "--json", *options).stdout
        return {json.loads(line)["method"] for line in lines.splitlines()}

    assert {f"[endpoint={CART}]", "for_cart"} <= methods("--by", "endpoint")
    assert methods("--where", f"endpoint={SEARCH}") & set(RIGHT) == {"for_search"}


@pytest.mark.extended
def test_pprof_gets_the_labels(fast, tmp_path):
    require(PPROF.exists(), "pprof")
    fast.report("-o", tmp_path / "cpu.pb.gz")
    seen = {name: set() for name in RIGHT}
    for _, frames, labels in Pprof(tmp_path / "cpu.pb.gz").samples:
        if frames[-1] in seen:
            seen[frames[-1]].add((labels.get("endpoint"), "request" in labels))
    assert list(seen.values()) == [{(CART, True)}, {(SEARCH, False)}, {(None, False)}]


def test_the_manuals_c(record, tmp_path):
    rest = """static void for_cart(void) { for (volatile int i = 0; i < 100000000; i++) {} }
              int main(void) { serve("GET /", 7, for_cart); }"""
    (tmp_path / "a.c").write_text(from_manual("c") + rest)
    run("cc", "-Wall", "-Werror", "-I", ROOT / "agent/include", "a.c", "-ldl", cwd=tmp_path)
    run(tmp_path / "a.out")
    stacks = record([tmp_path / "a.out"]).stacks("--by", "endpoint", "--by", "request")
    assert {stack[1:3] for stack in stacks.through("for_cart")} == {
        ("[endpoint=GET /]", "[request=7]")
    }


def test_the_manuals_csharp(runtime, record, tmp_path):
    source = (ROOT / "tests/programs/Labels.cs").read_text()
    (tmp_path / "a.cs").write_text(source.replace("// LABELS", from_manual("csharp")))
    command = runtime.command(support.mcs(tmp_path / "a.cs", tmp_path / "a.exe"))
    trace = record(command, "--events", "alloc,exceptions", "--off-cpu")
    shared = values(trace, "Labels.Shared(")
    assert set(shared) == {("GET /cart",), ("GET /sök",)}
    loop = trace.stacks("--by", "endpoint").ending_in("Labels.Shared(")
    assert loop.share(lambda s: s[1] == "[endpoint=GET /cart]") == pytest.approx(0.75, abs=0.08)
    assert set(values(trace, "Shared(", "endpoint", "--view", "alloc")) == set(shared)
    for view in "exceptions", "off-cpu":
        assert set(values(trace, "Refuse(", "endpoint", "--view", view)) == {("POST /pay",)}
