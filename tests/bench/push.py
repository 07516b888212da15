"""What pushing adds to a recording of many services in windows: encoding, spooling and sending."""

from tests.bench.measure import cost_of, in_turns, report
from tests.stores import Store
from tests.support import JITAGENT, NATIVE

SERVICES = 20
SECONDS_EACH = 0.15
SCRIPT = (
    f'for n in $(seq {SERVICES}); do OTEL_SERVICE_NAME=s$n "$0" spin {SECONDS_EACH} & done; wait'
)


def bench_push(directory):
    def recording(*options):
        command = ["--every", 10, "-q", *options, "--", "sh", "-c", SCRIPT, NATIVE]
        return lambda: cost_of(JITAGENT, "record", "-o", directory / "trace", *command)

    with Store() as store:
        pushes = {
            protocol: recording("--push", store.url, "--push-protocol", protocol)
            for protocol in ("pyroscope", "otlp")
        }
        costs = in_turns(4, unpushed=recording(), **pushes)
    assert len(store.accepted()) >= 8 * SERVICES
    for protocol in pushes:
        added = costs[protocol].cpu - costs["unpushed"].cpu
        what = f"CPU that {protocol} adds, against that of {SERVICES} services"
        detail = f"{added * 1000:.0f} ms for one window, with the sender's start"
        report(what, 100 * added / (SERVICES * SECONDS_EACH), "%", detail, at_most=1)
