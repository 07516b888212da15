"""`record --push`: what reaches a store, under which labels, and where the secrets go."""

import base64
import gzip
import os
import re
import shutil
import socket
from types import SimpleNamespace

import pytest

from tests import consumers, service, stores, support
from tests.consumers import Pprof, gather
from tests.e2e.conftest import require
from tests.stores import CHEAPLY, OTLP_PATH, PYROSCOPE_PATH, Store, decode_otlp, make_certificate
from tests.support import BUILD, JITAGENT, NATIVE, Trace, run

SECRET = "hunter2-hunter2"
SPIN = [NATIVE, "spin", 0.03]
FAULTS = ["-e", "page-faults:u", "-c", 1, "--call-graph", "fp"]
OTLP = ["--push-protocol", "otlp"]
CPU = "process_cpu:cpu:nanoseconds:cpu:nanoseconds"
# By view: the type in Pyroscope and in OTLP, and how many of their units a folded stack's is.
TYPES = {
    "cpu": (CPU, "samples/count", None),
    "off-cpu": ("off_cpu:off_cpu:nanoseconds:off_cpu:nanoseconds", "off_cpu/nanoseconds", 1000),
    "alloc": ("memory:alloc_space:bytes:space:bytes", "alloc_space/bytes", 1),
    "heap": ("memory:inuse_space:bytes:space:bytes", "inuse_space/bytes", 1),
    "exceptions": ("exception:exception:count:cpu:nanoseconds", "exception/count", 1),
    "locks": ("mutex:delay:nanoseconds:contentions:count", "delay/nanoseconds", 1000),
    "await": ("await:await:nanoseconds:await:nanoseconds", "await/nanoseconds", 1000),
}


def push(directory, store, *options, command=SPIN, sampling=CHEAPLY, **keywords):
    options = [*sampling, "--push", store.url, *options]
    return support.record(directory / "trace", command, *options, **keywords)


def services(store):
    return {request.labels["service_name"]: request.labels for request in store.accepted()}


@pytest.fixture(scope="module")
def shop(extended, once):
    """A service with all views in one window, pushed by each protocol."""
    require(service.host(10), "ASP.NET Core 10")
    require(consumers.PPROF.exists() and stores.OTLP_PYTHON.exists(), "pprof or OpenTelemetry")

    def make(directory):
        command = service.build("Service", directory, service.host(10), 10)
        first, second = directory / "pyroscope", directory / "otlp"
        options = ["--off-cpu", "--events", "all,heap", "--every", 600, "--label", "my.zone=eu"]
        with Store() as store:
            with service.launched(first, command, *options, "--push", store.url) as client:
                client.ask_at_once(4, *["/locking", "/quote/1"] * 3, "/slow")
                client.ask("/throw", "/collect", "/collect")
        # A restart pushes a window that was left unmerged, which saves a second run of the service.
        shutil.copytree(first, second, symlinks=True)
        (second / "window-000001/profile").unlink()
        with Store() as other:
            support.record(second, ["true"], *CHEAPLY, "-F", 1, *OTLP, "--push", other.url)
        return {
            path.name: SimpleNamespace(trace=Trace(path / "window-000001"), requests=to.accepted())
            for path, to in ((first, store), (second, other))
        }

    return once("pushed", make)


def check_same_as_report(stacks, trace, view):
    """A report rounds each wait to a microsecond, and leaves out those that round to none."""
    folded = trace.stacks("--view", view)
    expected = gather(([f.removesuffix("_[k]") for f in s[1:]], n) for s, n in folded.items())
    scale = TYPES[view][2]
    assert expected.total() > 0
    for stack in {*stacks, *expected}:
        margin = 0 if scale == 1 else 20 + expected[stack] * 0.02
        assert abs(stacks[stack] / scale - expected[stack]) <= margin, stack


def local_cpu(trace, directory):
    trace.report("-o", directory / "local.pb.gz")
    return Pprof(directory / "local.pb.gz").stacks()


def test_pyroscope_gets_every_view(shop, tmp_path):
    pushed = shop["pyroscope"]
    by_type = {request.types[-1]: request for request in pushed.requests}
    assert len(by_type) == len(pushed.requests) == len(TYPES)
    for view, (name, _, _) in TYPES.items():
        request = by_type[name]
        assert request.labels == {
            "__name__": name.split(":")[0],
            "__delta__": "false",
            "service_name": "Service",
            "host": socket.gethostname(),
            "runtime": ".NET",
            "my_zone": "eu",
            **{k: v for k, v in request.labels.items() if k in ("container", "pod", "namespace")},
        }
        assert {key for key, _ in request.sample_labels} <= {"endpoint"}
        (tmp_path / "sent").write_bytes(request.pprof)
        stacks = Pprof(tmp_path / "sent").stacks()
        if view == "cpu":
            assert stacks == local_cpu(pushed.trace, tmp_path)
            assert ("endpoint", "GET /quote/{id}") in request.sample_labels
        else:
            check_same_as_report(stacks, pushed.trace, view)


def test_otlp_gets_every_view(shop, tmp_path):
    pushed = shop["otlp"]
    by_type = {profile["type"]: profile for profile in decode_otlp(pushed.requests, tmp_path)}
    assert len({profile["id"] for profile in by_type.values()}) == len(TYPES)
    for view, (_, name, _) in TYPES.items():
        profile = by_type[name]
        known = {"service.name": "Service", "process.runtime.name": ".NET", "my.zone": "eu"}
        assert known.items() <= profile["resource"].items() and profile["scope"] == "jitagent"
        assert abs(profile["time"][0] / 1e9 - pushed.trace.path.stat().st_mtime) < 600
        assert {key for *_, labels in profile["samples"] for key in labels} <= {"endpoint"}
        stacks = gather((frames, value) for value, frames, _ in profile["samples"])
        if view != "cpu":
            check_same_as_report(stacks, pushed.trace, view)
            continue
        kind, period = profile["period"]
        local = local_cpu(pushed.trace, tmp_path)
        assert kind == "cpu/nanoseconds" and set(stacks) <= set(local)
        assert abs(stacks.total() * period - local.total()) <= period
        (libc,) = [ids for file, ids in profile["files"].items() if file.endswith("libc.so.6")]
        assert len(libc["process.executable.build_id.gnu"]) == 40


def test_windows_follow_each_other_and_nothing_is_lost(tmp_path):
    with Store() as store:
        options = ["--every", 0.1, "--keep", 100]
        trace = push(tmp_path, store, *options, command=[NATIVE, "spin", 0.3])
    requests = store.accepted()
    windows = [Trace(window) for window in sorted(trace.path.glob("window-*"))]
    assert len(requests) == sum(bool(window.stacks()) for window in windows) > 1
    for before, after in zip(requests, requests[1:]):
        assert before.start + before.duration < after.start + 10**6
    assert {request.labels["service_name"] for request in requests} == {"native"}
    assert f"pushed {len(requests)} profiles to {store.url}{PYROSCOPE_PATH}" in trace.result.stderr
    assert not list((trace.path / "spool").iterdir())


def test_each_service_has_its_own_profiles(mono, tmp_path):
    (tmp_path / "Billing.cs").write_text(
        "class P { static void Main(string[] a) { System.Diagnostics.Process.Start("
        'new System.Diagnostics.ProcessStartInfo(a[0], "spin 0.2") { UseShellExecute = false })'
        ".WaitForExit(); } }"
    )
    program = support.mcs(tmp_path / "Billing.cs", tmp_path / "Shop.Billing.exe")
    script = """
        mono "$1" "$0" &
        OTEL_SERVICE_NAME=cart OTEL_RESOURCE_ATTRIBUTES=service.name=no,a-b=c%2Cd,__name__=x \
            KUBERNETES_SERVICE_HOST=none HOSTNAME=cart-1 POD_NAMESPACE=shop "$0" spin 0.2 &
        "$0" spin 0.2; wait"""
    with Store() as store:
        command = ["sh", "-c", script, NATIVE, program]
        push(tmp_path, store, command=command, env={"OTEL_RESOURCE_ATTRIBUTES": "zone=eu"})
    found = services(store)
    assert set(found) == {"sh", "cart", "Shop.Billing"}
    assert (found["Shop.Billing"]["runtime"], found["sh"]["zone"]) == ("Mono", "eu")
    wanted = {"pod": "cart-1", "namespace": "shop", "a_b": "c,d", "__name__": "process_cpu"}
    assert wanted.items() <= found["cart"].items()
    assert set(found) == {r.labels["service_name"] for r in store.requests if "spin" in r.strings}


@pytest.mark.parametrize(
    "options, variables, name",
    [
        ([], {"OTEL_RESOURCE_ATTRIBUTES": "service.name=a%20b"}, "a b"),
        (["--service", "given"], {"OTEL_SERVICE_NAME": "found"}, "given"),
        (["--sampler", "timer"], {"OTEL_SERVICE_NAME": "é" * 3000}, "é" * 1024),
        ([], {"OTEL_RESOURCE_ATTRIBUTES": ",".join(f"a{n}=1" for n in range(50))}, "native"),
    ],
    ids=["attribute", "flag", "long", "many"],
)
def test_the_name_of_the_service(tmp_path, options, variables, name):
    with Store() as store:
        push(
            tmp_path, store, *options, sampling=[] if "timer" in options else CHEAPLY, env=variables
        )
    assert set(services(store)) == {name}


@pytest.mark.parametrize("options, keys", [([], []), (["--push-label", "tenant"], ["tenant"])])
def test_labels_of_the_program_go_only_if_asked_for(tmp_path, options, keys):
    with Store() as store:
        push(tmp_path, store, *options, command=[BUILD / "tests/labelling_host", "fast", 0.1])
    labels = {label for request in store.accepted() for label in request.sample_labels}
    assert {key for key, _ in labels} == {"endpoint", *keys}


def test_a_running_process_is_asked_for_its_own_name(tmp_path):
    with Store() as store, support.start(NATIVE, "spin", 60, env={"OTEL_SERVICE_NAME": "x"}) as one:
        options = [*CHEAPLY, "-p", one.pid, "-d", 0.3, "--every", 0.1, "--push", store.url]
        result = run(JITAGENT, "record", "-o", tmp_path / "trace", *options, status=None)
        one.kill()
    assert set(services(store)) == {"x"}, result.stderr


def test_a_large_profile_goes_in_parts(tmp_path):
    source = tmp_path / "paths.c"
    source.write_text(
        "#include <sys/mman.h>\nchar *page;\nvoid walk(int depth) {\n"
        "  if (depth) { walk(depth - 1); walk(depth - 1); }\n"
        "  else *page = 1, madvise(page, 1, 4);\n}\n"
        "int main(void) { page = mmap(0, 4096, 3, 0x22, -1, 0); walk(14); }"
    )
    run("gcc", source, "-o", tmp_path / "paths")
    with Store() as store:
        trace = push(tmp_path, store, sampling=FAULTS, command=[tmp_path / "paths"])
    parts = store.accepted()
    assert {part.types[0] for part in parts} == {"perf:page_faults_u:count:page_faults_u:count"}
    assert len({part.start // 10**6 for part in parts}) == len(parts) == 2, trace.result.stderr
    assert sum(part.stack_count for part in parts) >= 1 << 14


@pytest.mark.parametrize("protocol", ["pyroscope", "otlp"])
def test_a_profile_of_many_bytes_goes_in_parts(tmp_path, protocol):
    names = [f"f{number:03}{'x' * 12000}" for number in range(200)]
    source = "char pages[200][65536];\n"
    source += "".join(f"void {name}(void) {{ *pages[{n}] = 1; }}\n" for n, name in enumerate(names))
    source += f"int main(void) {{ {'(); '.join(names)}(); }}"
    run("gcc", "-x", "c", "-", "-o", tmp_path / "long", input=source)
    with Store() as store:
        options = ["--push-protocol", protocol]
        trace = push(tmp_path, store, *options, sampling=FAULTS, command=[tmp_path / "long"])
    parts = [
        part.plain if protocol == "otlp" else gzip.decompress(part.pprof)
        for part in store.accepted()
    ]
    assert max(map(len, parts)) < 2 << 20 < sum(map(len, parts))
    sent = [name for part in parts for name in set(re.findall(rb"f\d{3}x{12000}", part))]
    local = {frame for stack in trace.stacks() for frame in stack} & set(names)
    assert sorted(name.decode() for name in sent) == sorted(local)


def files_under(directory):
    return b"".join(path.read_bytes() for path in directory.rglob("*") if path.is_file())


BASIC = "Basic " + base64.b64encode(f"me:{SECRET}".encode()).decode()
BEARER = f"Bearer {SECRET}"
AS_LIST = f"Authorization=Bearer%20{SECRET}"
SHOW_ALL = 'cat /proc/$$/environ /proc/$PPID/environ /proc/$PPID/cmdline; ls -l /proc/$$/fd; "$@"'


@pytest.mark.parametrize(
    "variables, header",
    [
        ({"JITAGENT_PUSH_USER": "me", "JITAGENT_PUSH_PASSWORD": SECRET}, BASIC),
        ({"JITAGENT_PUSH_TOKEN": SECRET}, BEARER),
        ({"JITAGENT_PUSH_TOKEN_FILE": f"\ufeff{SECRET}\r\n"}, BEARER),
        ({"JITAGENT_PUSH_HEADERS_FILE": f"# ours\r\nA: b\r\nAuthorization: {BEARER} \r\n"}, BEARER),
        ({"OTEL_EXPORTER_OTLP_PROFILES_HEADERS": AS_LIST}, BEARER),
        ({"OTEL_EXPORTER_OTLP_HEADERS": f"a=b, {AS_LIST}"}, BEARER),
    ],
    ids=["basic", "token", "token file", "header file", "for profiles", "general"],
)
def test_a_secret_reaches_the_store_and_nothing_else(tmp_path, variables, header):
    variables = {"JITAGENT_PUSH_TENANT": "team-a", **variables}
    for name in [name for name in variables if name.endswith("_FILE")]:
        (tmp_path / "file").write_bytes(variables[name].encode())
        variables[name] = tmp_path / "file"
    echo = 429, f"{header} ({SECRET}) is over its limit".encode(), {"Retry-After": 600}
    with Store(echo) as store:
        command = ["sh", "-c", SHOW_ALL, "sh", *SPIN]
        trace = push(tmp_path, store, *OTLP, command=command, env=variables)
    (request,) = store.requests
    assert request.path == OTLP_PATH and request.headers["authorization"] == header
    assert request.headers["x-scope-orgid"] == "team-a"
    assert "*) is over its limit" in trace.result.stderr and any(trace.path.glob("spool/*"))
    assert "PATH=" in trace.result.stdout and "socket:" not in trace.result.stdout
    everything = trace.result.stdout + trace.result.stderr + str(files_under(trace.path))
    assert SECRET not in everything and header.split()[1] not in everything


@pytest.mark.parametrize("is_same_server", [True, False])
def test_a_program_keeps_its_own_settings(tmp_path, is_same_server):
    with Store() as store, Store() as other:
        variables = {
            "OTEL_EXPORTER_OTLP_ENDPOINT": (store if is_same_server else other).url,
            "OTEL_EXPORTER_OTLP_HEADERS": AS_LIST,
            "OTEL_EXPORTER_OTLP_COMPRESSION": "none",
            "OTEL_SERVICE_NAME": "shop",
        }
        if not is_same_server:
            variables["OTEL_EXPORTER_OTLP_PROFILES_ENDPOINT"] = other.url
            variables["OTEL_EXPORTER_OTLP_PROFILES_HEADERS"] = AS_LIST
        options = OTLP if is_same_server else [*OTLP, "--push", store.url]
        command = ["sh", "-c", 'env; "$@"', "sh", *SPIN]
        trace = support.record(tmp_path / "trace", command, *CHEAPLY, *options, env=variables)
    assert {f"{k}={v}" for k, v in variables.items()} <= set(trace.result.stdout.split("\n"))
    (request,) = store.accepted()
    assert ("authorization" in request.headers) == is_same_server and not other.requests
    assert ("content-encoding" in request.headers) != is_same_server


@pytest.mark.parametrize(
    "address, is_trusted, is_sent",
    [("127.0.0.1", True, True), ("127.0.0.1", False, False), ("127.0.0.2", True, False)],
)
def test_certificates_are_checked(tmp_path, address, is_trusted, is_sent):
    certificate = make_certificate(tmp_path / "store.pem", address)
    trusted = certificate if is_trusted else make_certificate(tmp_path / "other.pem")
    with Store(tls=certificate) as store:
        trace = push(tmp_path, store, env={"OTEL_EXPORTER_OTLP_CERTIFICATE": trusted})
    assert bool(store.accepted()) == is_sent
    assert ("certificate" in trace.result.stderr.replace(str(tmp_path), "")) != is_sent


@pytest.mark.parametrize("files", [["CERTIFICATE"], ["CERTIFICATE", "KEY"], []], ids=str)
def test_a_store_that_wants_a_certificate(tmp_path, files):
    """The key is in the certificate's file, or in one of its own."""
    certificate, client = (make_certificate(tmp_path / name) for name in ("store", "client"))
    key, mark, rest = client.read_text().partition("-----BEGIN CERTIFICATE")
    (tmp_path / "KEY").write_text(key)
    (tmp_path / "CERTIFICATE").write_text(("" if "KEY" in files else key) + mark + rest)
    variables = {f"JITAGENT_PUSH_CLIENT_{name}": tmp_path / name for name in files}
    with Store(tls=certificate, client=client) as store:
        trace = push(tmp_path, store, env={"JITAGENT_PUSH_CERTIFICATE": certificate, **variables})
    assert len(store.accepted()) == bool(files)
    assert ("profiles wait in" in trace.result.stderr) != bool(files)


def test_through_a_proxy(tmp_path):
    with Store(listens=False) as store, Store() as proxy:
        address = proxy.url.replace("//", f"//me:{SECRET}@")
        push(tmp_path, store, env={"http_proxy": address, "no_proxy": "", "NO_PROXY": ""})
    (request,) = proxy.accepted()
    assert request.path == store.url + PYROSCOPE_PATH
    assert request.headers["proxy-authorization"] == BASIC


@pytest.mark.parametrize(
    "options, variables, message",
    [
        (f"--push http://me:{SECRET}@127.0.0.1:1", {}, "may have no user, password or query"),
        (f"--push http://127.0.0.1:1?key={SECRET}", {}, "may have no user, password or query"),
        ("--push 127.0.0.1:1", {}, "begins with http:// or https://"),
        (f"--push http://127.0.0.1:{SECRET}", {}, "URL is not valid"),
        ("--push-protocol otlp", {}, "no store to push to"),
        ("--push-protocol otlp", {"OTEL_EXPORTER_OTLP_PROTOCOL": "grpc"}, "for gRPC"),
        ("URL --push-protocol otel", {}, "otlp"),
        ("--service shop", {}, "go with --push"),
        ("URL --label a", {}, "'a' has no value"),
        ("URL", {"JITAGENT_PUSH_HEADERS": f"a={SECRET}%0Ab"}, "headers for the store are not"),
        ("URL", {"JITAGENT_PUSH_HEADERS": SECRET}, "headers for the store are not"),
        ("URL", {"JITAGENT_PUSH_PASSWORD": SECRET}, "go together"),
        ("URL", {"JITAGENT_PUSH_TOKEN_FILE": "absent"}, "cannot read absent"),
        ("URL", {"OTEL_EXPORTER_OTLP_TIMEOUT": "5s"}, "not a number of milliseconds"),
    ],
)
def test_wrong_settings_start_nothing(tmp_path, options, variables, message):
    with Store() as store:
        words = options.replace("URL", f"--push {store.url}").replace(":1", store.url[16:]).split()
        command = [JITAGENT, "record", *words, "--", "touch", "started"]
        result = run(*command, env=variables, cwd=tmp_path, status=None)
    assert result.returncode and message in result.stderr and SECRET not in result.stderr
    assert not os.listdir(tmp_path) and not store.requests
