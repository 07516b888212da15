"""Our requests beside those of Pyroscope's own client. That uses the store's other way in,
/ingest, so only the headers and the profile itself can be alike."""

import gzip
import json

import pytest

from tests import jits, support
from tests.e2e.conftest import require
from tests.stores import CHEAPLY, Store, fields, number
from tests.support import NATIVE, ROOT, run

CLIENT = ROOT / ".deps/pyroscope"
SCRIPT = """
const client = require("@pyroscope/nodejs");
client.init({ ...JSON.parse(process.argv[1]), wall: { collectCpuTime: true } });
client.start();
for (const began = Date.now(); Date.now() - began < 200; );
client.stop();
"""


def sample_types(pprof):
    profile = gzip.decompress(pprof)
    strings = fields(profile, 6)
    return {(strings[number(t, 1)], strings[number(t, 2)]) for t in fields(profile, 1)}


@pytest.mark.extended
@pytest.mark.parametrize(
    "settings, variables",
    [
        ({"basicAuthUser": "ann", "basicAuthPassword": "a:b"}, {"USER": "ann", "PASSWORD": "a:b"}),
        ({"authToken": "t0ken"}, {"TOKEN": "t0ken"}),
    ],
    ids=["basic", "bearer"],
)
def test_credentials_and_units_are_those_of_pyroscopes_client(tmp_path, settings, variables):
    node = jits.find_node("node24")
    require(node and CLIENT.exists(), "Node 24 or Pyroscope's client")
    with Store() as store:
        settings = {"serverAddress": store.url, "appName": "shop", "tenantID": "one", **settings}
        run(node, "-e", SCRIPT, json.dumps(settings), cwd=CLIENT)
    (theirs,) = store.requests
    with Store() as store:
        env = {f"JITAGENT_PUSH_{k}": v for k, v in {"TENANT": "one", **variables}.items()}
        command = [NATIVE, "spin", 0.03]
        support.record(tmp_path / "trace", command, *CHEAPLY, "--push", store.url, env=env)
    (ours,) = store.accepted()
    for header in "authorization", "x-scope-orgid":
        assert ours.headers[header] == theirs.headers[header]
    assert (b"cpu", b"nanoseconds") in sample_types(ours.pprof) & sample_types(theirs.body)
