"""`record --push`: what a service is called and where it runs, from /proc and an engine's files."""

import pytest

from tests.e2e.conftest import require
from tests.stores import Store
from tests.support import JITAGENT, NATIVE, run, start

ID, OUTER = "0123456789abcdef" * 4, "f" * 64
POD = "kubepods-burstable-pod0f3c2a1e_77aa_4c1b_9d2e_5b6a7c8d9e0f.slice"
ISOLATED = ["unshare", "--map-root-user", "--mount"]
ACCOUNT = "/run/secrets/kubernetes.io/serviceaccount"
# The mounts are private to the recorder and its program.
SCRIPT = f"""set -e
mount --bind cgroup /proc/$$/cgroup
mount --bind "$1" /etc/hostname
mount -t tmpfs none /run && mkdir -p {ACCOUNT} && cp namespace {ACCOUNT}
OTEL_SERVICE_NAME=inside exec "$0" spin 60"""
# What the kernel shows from when it tells of an exec until the program is loaded, drawn out.
SLOW_EXEC = """set -e
awk '{ $26 = 0; print }' /proc/$$/stat >stat && touch cmdline environ
for file in stat cmdline environ; do mount --bind $file /proc/$$/$file; done
{ sleep 0.5; umount --lazy /proc/$$/cmdline /proc/$$/environ /proc/$$/stat; } &
OTEL_SERVICE_NAME=inside exec "$0" spin 60"""


def is_inside(request):
    request.read_for_pyroscope()
    return request.labels["service_name"] == "inside"


def labels_inside(tmp_path, script, *arguments):
    require(run(*ISOLATED, "true", status=None).returncode == 0, "user namespaces")
    variables = {"KUBERNETES_SERVICE_HOST": "none", "HOSTNAME": "cart-1"}
    with Store() as store:
        options = ["--push", store.url, "--every", 0.1, "--call-graph", "none"]
        program = ["sh", "-c", script, NATIVE, *arguments]
        command = [*ISOLATED, JITAGENT, "record", *options, "--", *program]
        with start(*command, env=variables, cwd=tmp_path) as recorder:
            with store.changed:
                store.changed.wait_for(lambda: any(map(is_inside, store.requests)), 60)
            recorder.terminate()
            messages = recorder.communicate(timeout=60)[1]
    inside = [request.labels for request in store.accepted() if is_inside(request)]
    assert inside, messages[-1000:]
    return inside


@pytest.mark.parametrize(
    "cgroup, hostname, namespace, wanted",
    [
        (f"0::/kubepods.slice/{POD}/cri-containerd-{ID}.scope", "a", "shop", (ID, "shop")),
        (f"1:name=a:/\n2:cpu:/docker/{OUTER}/kubepods/{ID}", "a", "eu-1\n", (ID, "eu-1")),
        ("0::/", f"docker/containers/{ID}", "root:x:0:0", (ID, None)),
        (f"0::/system.slice/{ID}0.scope", f"sandboxes/{ID}", "", (None, None)),
    ],
    ids=["containerd", "nested", "cgroup namespace", "neither"],
)
def test_the_container_and_its_namespace(tmp_path, cgroup, hostname, namespace, wanted):
    (tmp_path / "cgroup").write_text(cgroup + "\n")
    (tmp_path / "namespace").write_text(namespace)
    (tmp_path / hostname).mkdir(parents=True)
    (tmp_path / hostname / "hostname").touch()
    inside = labels_inside(tmp_path, SCRIPT, f"{hostname}/hostname")
    found = {(labels["pod"], labels.get("container"), labels.get("namespace")) for labels in inside}
    assert found == {("cart-1", *wanted)}


def test_a_service_that_is_first_seen_in_the_middle_of_its_exec(tmp_path):
    assert {labels["pod"] for labels in labels_inside(tmp_path, SLOW_EXEC)} == {"cart-1"}
