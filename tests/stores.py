"""A profile store on loopback, which holds requests to the rules of Pyroscope and of OTLP."""

import gzip
import json
import re
import ssl
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from tests.support import ROOT, run

PYROSCOPE_PATH = "/push.v1.PusherService/Push"
OTLP_PATH = "/v1development/profiles"
OTLP_PYTHON = ROOT / ".deps/opentelemetry/bin/python"
HANG, DISCONNECT = "hang", "disconnect"
# No merge has to read the kernel's symbols or a library's rules for unwinding.
CHEAPLY = ["-e", "cpu-clock:u", "--call-graph", "fp"]


def varint(data, at):
    value = shift = 0
    while data[at] & 0x80:
        value, shift, at = value | (data[at] & 0x7F) << shift, shift + 7, at + 1
    return value | data[at] << shift, at + 1


def fields(message, wanted):
    """The values of one field of a protocol buffer: numbers or bytes."""
    found, at = [], 0
    while at < len(message):
        tag, at = varint(message, at)
        if tag & 7 == 1:
            value, at = int.from_bytes(message[at : at + 8], "little"), at + 8
        else:
            value, at = varint(message, at)
        if tag & 7 == 2:
            value, at = message[at : at + value], at + value
        if tag >> 3 == wanted:
            found.append(value)
    assert at == len(message)
    return found


def number(message, wanted):
    return sum(fields(message, wanted))


@dataclass
class Request:
    path: str
    headers: dict
    body: bytes
    status: object = 200
    time: float = field(default_factory=time.monotonic)

    def read_for_pyroscope(self):
        """What its distributor checks, with the default limits and those of older versions."""
        assert self.headers["content-type"] == "application/proto"
        (series,) = fields(self.body, 1)
        pairs = [[fields(pair, n)[0].decode() for n in (1, 2)] for pair in fields(series, 1)]
        self.labels = dict(pairs)
        (sample,) = fields(series, 2)
        (self.pprof,) = fields(sample, 1)
        profile = gzip.decompress(self.pprof)
        strings = [text.decode() for text in fields(profile, 6)]
        self.strings, self.start, self.duration = strings, number(profile, 9), number(profile, 10)
        samples = fields(profile, 2)
        self.stack_count = len(samples)
        self.sample_labels = {
            (strings[number(label, 1)], strings[number(label, 2)])
            for sample in samples
            for label in fields(sample, 3)
        }

        def type_of(message):
            return f"{strings[number(message, 1)]}:{strings[number(message, 2)]}"

        period = type_of(*fields(profile, 11))
        self.types = [
            f"{self.labels['__name__']}:{type_of(t)}:{period}" for t in fields(profile, 1)
        ]
        assert strings[0] == "" and self.types and not any("-" in name for name in self.types)
        assert self.labels["service_name"] and len(self.labels) == len(pairs)
        assert len({*self.labels, *dict(self.sample_labels)}) <= 30
        for name, value in [*pairs, *self.sample_labels]:
            assert re.fullmatch(r"[a-zA-Z_]\w*", name, re.ASCII) and len(value.encode()) <= 2048
        assert len(profile) <= 2 << 20 and 0 < len(samples) <= 16000
        assert -3600 < self.start / 1e9 - time.time() < 600

    def read_for_otlp(self):
        assert self.headers["content-type"] == "application/x-protobuf"
        is_gzipped = self.headers.get("content-encoding") == "gzip"
        self.plain = gzip.decompress(self.body) if is_gzipped else self.body
        assert len(fields(self.plain, 1)) == len(fields(self.plain, 2)) == 1


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        store = self.server.store
        body = self.rfile.read(int(self.headers["Content-Length"]))
        request = Request(self.path, {k.lower(): v for k, v in self.headers.items()}, body)
        with store.changed:
            answer = store.script.pop(0) if store.script else store.otherwise
            answer = answer(request) if callable(answer) else answer
            status, text, headers = (
                (*answer, {})[:3] if type(answer) is tuple else (answer, b"", {})
            )
            request.status = status
            store.requests.append(request)
            store.changed.notify_all()
        if status == HANG:
            store.is_closed.wait()
        if status in (HANG, DISCONNECT):
            self.close_connection = True
            return
        time.sleep(store.delay)
        self.send_response(status)
        for name, value in {"Content-Length": len(text), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(text)

    def log_message(self, *arguments):
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 32

    def handle_error(self, *arguments):
        """Clients hang up: those that distrust the certificate, and those that are killed."""


class Store:
    """It gives the answers of `script` and then `otherwise`. Each is a status, (status, body),
    (status, body, headers), HANG, DISCONNECT, or a function of the request that returns one.
    Until `listen`, it refuses connections. With `client`, it wants that certificate from them."""

    def __init__(self, *script, otherwise=200, delay=0, tls=None, client=None, listens=True):
        self.script, self.otherwise, self.delay = list(script), otherwise, delay
        self.requests, self.changed, self.is_closed = [], threading.Condition(), threading.Event()
        self.server = Server(("127.0.0.1", 0), Handler, bind_and_activate=False)
        self.server.store, self.thread = self, None
        self.server.server_bind()
        if tls:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(tls)
            if client:
                context.verify_mode = ssl.CERT_REQUIRED
                context.load_verify_locations(client)
            self.server.socket = context.wrap_socket(self.server.socket, server_side=True)
        self.url = f"http{'s' if tls else ''}://127.0.0.1:{self.server.server_address[1]}"
        if listens:
            self.listen()

    def listen(self):
        self.server.server_activate()
        self.thread = threading.Thread(target=self.server.serve_forever, args=(0.02,))
        self.thread.start()

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.is_closed.set()
        if self.thread:
            self.server.shutdown()
        self.server.server_close()

    def wait_for(self, count):
        with self.changed:
            assert self.changed.wait_for(lambda: len(self.requests) >= count, 60)

    def accepted(self):
        """Those that it answered with 200, decoded and checked."""
        requests = [request for request in self.requests if request.status == 200]
        for request in requests:
            is_otlp = urlsplit(request.path).path.endswith(OTLP_PATH)
            assert is_otlp or request.path.endswith(PYROSCOPE_PATH)
            request.read_for_otlp() if is_otlp else request.read_for_pyroscope()
        return requests


def decode_otlp(requests, directory):
    """With OpenTelemetry's own package; see programs/decode_otlp.py."""
    paths = [directory / f"request-{index}" for index in range(len(requests))]
    for path, request in zip(paths, requests):
        path.write_bytes(request.plain)
    return json.loads(run(OTLP_PYTHON, ROOT / "tests/programs/decode_otlp.py", *paths).stdout)


def make_certificate(path, address="127.0.0.1"):
    """One file with a key and its self-signed certificate."""
    key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", "-"]
    names = ["-subj", f"/CN={path.name}", "-addext", f"subjectAltName=IP:{address}"]
    path.write_text(run("openssl", "req", "-x509", *key, *names).stdout)
    return path
