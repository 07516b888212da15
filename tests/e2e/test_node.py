"""The Node plugin, on the system's Node and on 24."""

import re

import pytest

from tests import jits, support
from tests.code_log import logs_in
from tests.e2e.conftest import require
from tests.jits import NODE_PROGRAM, check_shares
from tests.support import AGENT, BUILD, line_of, run, take_perf_map

pytestmark = pytest.mark.extended

CODE_MOVE = 8
INTERPRETER = "Builtins_InterpreterEntryTrampoline"
NAMES = [
    f"{name} {NODE_PROGRAM}:{line_of(NODE_PROGRAM, f'function {name}(')}:"
    for name in ("six", "three", "one")
]


@pytest.fixture(scope="module", params=["node", "node24"])
def node(request):
    require(jits.find_node(request.param), request.param)
    return jits.find_node(request.param)


@pytest.fixture(scope="module")
def shares(node, tmp_path_factory):
    directory = tmp_path_factory.mktemp("shares")
    command = [node, NODE_PROGRAM, "shares", 1500]
    return support.record(directory / "trace", command, "-F", 2999, cwd=directory)


def test_six_three_one_with_whole_stacks(shares):
    stacks = shares.stacks()
    check_shares(stacks, NAMES)
    assert stacks.share(lambda s: s[1] != "[truncated]") >= 0.95
    assert stacks.through(NAMES[0]).share(lambda s: any("Module._load" in f for f in s)) >= 0.99


def test_tiers_and_lines(shares):
    place = f" [TurboFan] (shares.js:{line_of(NODE_PROGRAM, 'the loop of six')})"
    stacks = shares.stacks("--tiers", "--lines").ending_in(NAMES[0])
    assert stacks.share(lambda s: s[-1].endswith(place)) > 0.8
    assert any(frame.endswith("[Ignition]") for frame in stacks.frames())


def test_nothing_is_left_in_the_working_directory(shares):
    assert [path.name for path in shares.path.parent.iterdir()] == ["trace"]


def test_large_pages_lose_no_names(record):
    require(jits.find_node("node"), "Node")
    script = """for (let i = 0; i < 1e5; i++) JSON.parse(JSON.stringify({i, list: [1, 2]}));
        console.log(require("fs").readFileSync("/proc/self/maps", "utf8"))"""
    trace = record(["node", "--use-largepages=on", "-e", script], "-F", 2999)
    if not re.search(r" r-xp .* /\S*node\n.* r-xp \S+ 00:00 0 *\n", trace.result.stdout):
        pytest.skip("this Node or this machine has no large pages for code")
    stacks = trace.stacks()
    assert stacks.share(lambda s: "[unknown]" in s) < 0.02
    assert stacks.through("JsonParser").share(lambda s: s[1] == "_start", least=20) > 0.9


def test_a_worker_is_named(node, record):
    stacks = record([node, NODE_PROGRAM, "worker", 300]).stacks().ending_in(NAMES[0])
    assert stacks.share(lambda s: any("Worker::Run" in frame for frame in s)) > 0.95


@pytest.mark.parametrize("tier", ["Sparkplug", "Ignition"])
def test_code_that_the_collector_moves_and_frees(node, record, tier):
    options = ["--expose-gc", "--stress-compaction", "--max-opt=1", "--always-sparkplug"]
    if run(node, "--max-opt=1", "-e", "", status=None).returncode:
        options[2] = "--no-opt"
    if tier == "Ignition":
        options[3] = "--no-sparkplug"
    trace = record([node, *options, NODE_PROGRAM, "churn", 8], "-F", 7999)
    callees = trace.stacks("--tiers").through("callee_")
    assert callees.share(lambda s: any("callee_" in f and f"[{tier}]" in f for f in s)) > 0.9
    (log,) = logs_in(trace.path / "logs")
    assert len(log.of_type(CODE_MOVE)) > 100
    pairs = [
        re.findall(r"calle[er]_(\d+)", ";".join(stack))
        for stack in trace.stacks().through("callee_").elements()
    ]
    pairs = [pair for pair in pairs if len(pair) > 1]
    assert len(pairs) > 100 and all(caller == callee for caller, callee in pairs)
    # While the collector is at work, a stack still points to where its code has just been.
    running = trace.stacks().through("churn ").where(lambda s: "GCExtension" not in ";".join(s))
    assert running.share(lambda s: not {"[unknown]", INTERPRETER} & set(s[:-1])) > 0.98
    assert running.share(lambda s: s[-1] != "[unknown]") > 0.98


def test_tsc_is_named(node, tmp_path, record):
    require(jits.TSC.exists(), "tsc")
    trace = record(jits.tsc_compile(node, tmp_path, 10), cwd=tmp_path)
    assert trace.figure(r"([\d.]+)% of managed frames") >= 99
    assert trace.figure(r"JIT compiler ([\d.]+)%") > 1
    stacks = trace.stacks().through("tsc.js")
    assert stacks.share(lambda s: s[1] != "[truncated]") >= 0.95
    # These are the file's names for what the plugin should have logged in V8's copy of it.
    assert not [
        frame for frame in stacks.frames() if re.fullmatch(r"Builtins_(Lda|Star).*Handler", frame)
    ]
    assert stacks.through("checkSourceFile ") and stacks.through("parseSourceFile ")


def test_preloading_changes_nothing_that_the_program_sees(node, tmp_path):
    script = "console.log(process.execArgv, process.env.NODE_OPTIONS, v8.cachedDataVersionTag())"
    result = run(node, "-e", script, env={"LD_PRELOAD": AGENT, "JITAGENT_DIR": tmp_path})
    assert (result.stdout, result.stderr) == (run(node, "-e", script).stdout, "")
    assert " Builtins_JSEntry\n" in take_perf_map(logs_in(tmp_path)[0].header.pid)


def test_child_processes_and_nodes_own_perf_map(node, tmp_path, record):
    script = f"child_process.fork('{NODE_PROGRAM}', ['shares', 150], {{execArgv: []}}); process.pid"
    trace = record([node, "--perf-basic-prof", "-p", script], cwd=tmp_path)
    assert "Builtin:JSEntry" in take_perf_map(re.search(r"\d+", trace.result.stdout)[0])
    assert trace.stacks().whole().ending_in(NAMES[0]).total() > 20


def test_snapshots_and_running_without_a_jit_still_work(node, tmp_path, record):
    script = f"'{node}' --snapshot-blob snapshot.blob a.js && '{node}' --jitless a.js"
    (tmp_path / "a.js").write_text("console.log('ran')")
    run(node, "--build-snapshot", "a.js", cwd=tmp_path)
    assert record(["sh", "-c", script], cwd=tmp_path).result.stdout == "ran\nran\n"


def test_a_program_that_ships_only_bytecode_runs_and_is_named(node, tmp_path, record):
    (tmp_path / "make.js").write_text(
        """
        const script = new (require('vm').Script)(process.argv[2], { filename: 'shipped.js' });
        script.runInThisContext()(1);
        require('fs').writeFileSync('shipped.bin', script.createCachedData());"""
    )
    source = "(function shipped(n) { let x = 0; while (n--) x = x * 3 + n & 255; return 'ran' })"
    run(node, "make.js", source, cwd=tmp_path)
    loader = f"""new vm.Script(' '.repeat({len(source)}),
        {{ cachedData: fs.readFileSync('shipped.bin') }}).runInThisContext()(3e7)"""
    env = {"JITAGENT_OUTPUT": "perfmap"}
    trace = record([node, "-p", loader], "-F", 4999, cwd=tmp_path, env=env)
    assert trace.result.stdout.startswith("ran\n") and trace.stacks().through("shipped ")
    (log,) = logs_in(trace.path / "logs")
    bytecode = [load for load in log.loads if load.tier == "Ignition" and not load.code]
    assert any(load.name.startswith("shipped ") for load in bytecode)
    mapped = {int(line.split()[0], 16) for line in take_perf_map(log.header.pid).splitlines()}
    assert mapped and not mapped & {load.address for load in bytecode}


def test_an_unknown_v8_is_left_alone_with_one_line(tmp_path):
    program = BUILD / "tests/strange_runtimes"
    require(program.exists(), "a JDK's headers")
    result = run(program, env={"LD_PRELOAD": AGENT, "JITAGENT_DIR": tmp_path})
    assert result.stdout == "done\n" and not logs_in(tmp_path)
    assert re.fullmatch(r"jitagent: staying off: .*V8 \(99\.1\).*\n", result.stderr)
