"""The manifests, put to a real API server that has no nodes; and their pods' settings, put to the real programs."""

import json
import os
import secrets
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path

import pytest
from clients import Subscriber
from harness import PATIENCE, ROOT, Json, duel, eventually
from stack import IMAGE_ENVIRONMENT, IMAGE_USER, SUBNET, Stack, background, run
from visitor import Visitor

pytestmark = [pytest.mark.kubernetes, pytest.mark.usefixtures("private_network")]
FOLDER = ROOT / "deploy/kubernetes"
STRICT = ["--dry-run=server", "--validate=strict", "--warnings-as-errors", "--output=json"]
Kubectl = Callable[..., str]


@pytest.fixture(scope="module")
def kubectl(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Kubectl]:
    folder, token = tmp_path_factory.mktemp("kubernetes"), secrets.token_hex(16)
    (folder / "tokens").write_text(f"{token},tester,1,system:masters\n")
    run("openssl", "genrsa", "-out", folder / "accounts.key")
    server = {
        "bind-address": "127.0.0.1",
        "advertise-address": "127.0.0.1",
        "endpoint-reconciler-type": "none",
        "etcd-servers": "http://127.0.0.1:2379",
        "cert-dir": folder,
        "token-auth-file": folder / "tokens",
        "service-account-issuer": "https://127.0.0.1",
        "service-account-key-file": folder / "accounts.key",
        "service-account-signing-key-file": folder / "accounts.key",
        "service-cluster-ip-range": "198.51.100.0/24",
    }
    client = ["kubectl", f"--kubeconfig={os.devnull}", "--server=https://127.0.0.1:6443", f"--token={token}"]
    client += [f"--certificate-authority={folder}/apiserver.crt", f"--cache-dir={folder}/cache"]

    def is_ready() -> bool:
        assert process.poll() is None, (folder / "server.log").read_text()
        return subprocess.run([*client, "get", "--raw=/readyz"], capture_output=True, timeout=PATIENCE).returncode == 0

    with (
        background(folder / "etcd.log", "etcd", "--data-dir", folder / "etcd"),
        background(folder / "server.log", "kube-apiserver", *(f"--{k}={v}" for k, v in server.items())) as process,
    ):
        eventually(is_ready)
        # A dry run makes no namespace, and no controller is there to make its account.
        run(*client, "apply", "--filename", FOLDER / "base/namespace.yaml")
        run(*client, "create", "serviceaccount", "default", "--namespace=muster")
        yield lambda *words, stdin="": run(*client, *words, stdin=stdin)


def accepted(kubectl: Kubectl, overlay: str) -> dict[str, Json]:
    """The objects as the server would store them, by "Kind/name"."""
    items = json.loads(kubectl("apply", "--kustomize", FOLDER / overlay, *STRICT))["items"]
    return {f"{each['kind']}/{each['metadata']['name']}": each for each in items}


@pytest.mark.parametrize("overlay", ["base", "trial"])
def test_a_strict_dry_run_accepts_the_manifests_and_their_parts_fit(kubectl: Kubectl, overlay: str) -> None:
    objects = accepted(kubectl, overlay)
    deployment, service = objects["Deployment/muster"]["spec"], objects["Service/muster"]["spec"]
    labels, pod = deployment["template"]["metadata"]["labels"], deployment["template"]["spec"]
    (container,) = pod["containers"]
    assert service["selector"] == objects["PodDisruptionBudget/muster"]["spec"]["selector"]["matchLabels"] == labels
    assert {each["targetPort"] for each in service["ports"]} <= {each["name"] for each in container["ports"]}
    assert [each["containerPort"] for each in container["ports"]] == [
        int(IMAGE_ENVIRONMENT[f"MUSTER_{name}"].split(":")[-1]) for name in ("HTTP", "GRPC", "WS")
    ]
    assert objects["HorizontalPodAutoscaler/muster"]["spec"]["scaleTargetRef"]["name"] == "muster"
    assert pod["securityContext"]["runAsUser"] == IMAGE_USER
    assert f'"{container["image"].split(":")[1]}"' in (ROOT / "service/version.h").read_text()
    assert not [name for name in objects if name.startswith("Secret/")]


def test_the_pods_are_admitted_at_the_restricted_level_and_faulty_ones_are_not(kubectl: Kubectl) -> None:
    def create(spec: Json) -> None:
        pod = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "one", "namespace": "muster"}, "spec": spec}
        kubectl("create", "--filename=-", *STRICT, stdin=json.dumps(pod))

    spec = accepted(kubectl, "base")["Deployment/muster"]["spec"]["template"]["spec"]
    create(spec)
    with pytest.raises(AssertionError, match="violates PodSecurity"):
        create(spec | {"securityContext": {}})
    with pytest.raises(AssertionError, match="unknown field"):
        create(spec | {"misspelt": True})


def as_service(container: Json, secret: dict[str, str], address: str, **more: Json) -> Json:
    """A pod's container as a compose service, with its variables worked out as a kubelet would."""

    def value(variable: Json) -> str:
        match variable:
            case {"value": text}:
                return text
            case {"valueFrom": {"secretKeyRef": {"name": "muster", "key": key}}}:
                return secret[key]
            case {"valueFrom": {"fieldRef": {"fieldPath": "status.podIP"}}}:
                return address
            case {"valueFrom": {"resourceFieldRef": {"resource": "requests.cpu"}}}:
                return "1"
        raise AssertionError(variable)

    return {
        "image": container["image"],
        "environment": {each["name"]: value(each) for each in container["env"]},
        **more,
    }


def test_pods_with_these_settings_form_a_cluster_that_wants_a_token(kubectl: Kubectl, tmp_path: Path) -> None:
    objects, token = accepted(kubectl, "trial"), secrets.token_hex(16)
    (node,) = objects["Deployment/muster"]["spec"]["template"]["spec"]["containers"]
    (database,) = objects["StatefulSet/postgres"]["spec"]["template"]["spec"]["containers"]
    secret = {"store": "postgresql://muster@postgres/muster", "password": secrets.token_hex(16)}
    (tmp_path / "tokens").write_text(token)
    tokens = {"type": "bind", "source": tmp_path / "tokens", "target": "/secrets/tokens", "read_only": True}
    services = {
        f"pod{index}": as_service(
            node,
            secret,
            f"{SUBNET}.{10 + index}",
            volumes=[tokens],
            depends_on={"postgres": {"condition": "service_healthy"}},
        )
        for index in range(2)
    }
    data = {"type": "volume", "source": "data", "target": database["volumeMounts"][0]["mountPath"]}
    check = {"test": ["CMD", *database["readinessProbe"]["exec"]["command"]]}
    services["postgres"] = as_service(database, secret, "", volumes=[data], healthcheck=check)

    with Stack({"services": services}, tmp_path) as stack:
        first, second = (Visitor(host=stack[name].address, token=token) for name in ("pod0", "pod1"))
        stranger = Visitor(host=stack["pod0"].address)
        for probe in ("startupProbe", "readinessProbe", "livenessProbe"):
            assert stranger.request("GET", node[probe]["httpGet"]["path"]).status == 200
        assert stranger.refusal("GET", "/v1/worlds")["code"] == 401
        streams = second.world("frontier").get()["streams"]
        assert not streams.get("nng")
        with Subscriber(f"{streams['websocket']}?token={token}", "frame/") as subscriber:
            assert subscriber.receive()[0] == "frame/frontier"
        hashes = {world.id: world.step(10)["hash"] for world in (first.create(duel()) for _ in range(4))}
        assert stack["pod0"].stop() == 0
        assert {name: second.world(name).hash() for name in hashes} == hashes
