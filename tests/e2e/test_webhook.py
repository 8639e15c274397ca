import base64
import json
import socket
import ssl
from pathlib import Path

import pytest
import yaml

from tests.e2e.certificates import Identity
from tests.e2e.client import connect, request
from tests.e2e.test_kcl import shown
from tests.e2e.test_kcl_sources import XR, push, saying
from tests.e2e.test_validate import composition, kcl
from tests.kubernetes import api_server, call, trusting
from tests.server import Server

DEPLOY = Path(__file__).parents[2] / "deploy"
COMPOSITIONS = "/apis/apiextensions.crossplane.io/v1/compositions"
TYPE_ERROR = "size = 3\nname: str = size"

CRD = {
    "metadata": {"name": "compositions.apiextensions.crossplane.io"},
    "spec": {
        "group": "apiextensions.crossplane.io",
        "scope": "Cluster",
        "names": {"kind": "Composition", "plural": "compositions"},
        "versions": [
            {
                "name": "v1",
                "served": True,
                "storage": True,
                "schema": {
                    "openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
                },
            }
        ],
    },
}


@pytest.fixture
def certs(tmp_path):
    Identity().write_server_files(tmp_path)
    return tmp_path


def review(address, context, given, timeout="30s"):
    asked = {"uid": "id", "operation": "CREATE", "object": given}
    body = {"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": asked}
    return json.loads(call(address, context, "POST", f"/validate?timeout={timeout}", body).text)["response"]


def register(cluster, address, certs):
    """Applies the project's own configuration, pointed at this address."""
    *_, config = yaml.safe_load_all((DEPLOY / "webhook/admission.yaml").read_text())
    [webhook] = config["webhooks"]
    url = f"https://{address}{webhook['clientConfig']['service']['path']}"
    bundle = base64.b64encode((certs / "ca.crt").read_bytes()).decode()
    webhook |= {
        "clientConfig": {"url": url, "caBundle": bundle},
        "failurePolicy": "Fail",
        "timeoutSeconds": 30,
    }
    reply = cluster.call(
        "POST", "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations", config
    )
    assert reply.status == 201, reply.text


def test_an_api_server_refuses_a_type_error_and_admits_a_source_that_is_then_warm(serve, registry, certs):
    push(registry, "app:1", saying("pulled at admission"))
    server = serve(
        "--insecure", "--webhook-address=127.0.0.1:0", f"--webhook-certs-dir={certs}", *registry.flags
    )
    with api_server(certs) as cluster:

        def create(given, query=""):
            return cluster.call("POST", COMPOSITIONS + query, given)

        assert (
            cluster.call("POST", "/apis/apiextensions.k8s.io/v1/customresourcedefinitions", CRD).status == 201
        )
        cluster.wait_until(lambda: create(composition(kcl(TYPE_ERROR), "old")).status == 201)
        register(cluster, server.wait_for("webhook listening")["address"], certs)
        broken = composition(kcl(TYPE_ERROR))
        cluster.wait_until(lambda: create(broken, "?dryRun=All").status != 201)

        refused = create(broken)
        assert refused.status == 400
        assert "spec.pipeline[0].input.spec.source, line 2, column 1: type error" in refused.text
        assert create(composition(kcl(TYPE_ERROR), "foreign", "function-kcl")).status == 201

        odd = kcl("a = 1")
        odd["spec"]["config"] = {"arguments": ["a=1"]}
        warned = create(composition(odd, "odd"))
        assert (warned.status, ["has no effect" in line for line in warned.warnings]) == (201, [True])

        assert cluster.call("PATCH", f"{COMPOSITIONS}/odd", {"spec": broken["spec"]}).status == 400
        assert (
            cluster.call("PATCH", f"{COMPOSITIONS}/old", {"metadata": {"labels": {"a": "b"}}}).status == 200
        )
        assert cluster.call("DELETE", f"{COMPOSITIONS}/old").status == 200

        given = kcl(f"oci://{registry.host}/app:1")
        admitted = create(composition(given))
        assert (admitted.status, admitted.warnings) == (201, [])

    registry.kill()
    xr = XR | {"metadata": {"name": "shop", "namespace": "team"}}
    response = connect(server)(request(observed={"composite": {"resource": xr}}, input=given))
    assert shown(response) == "pulled at admission"


def test_alone_it_reloads_its_certificate_and_outwaits_no_registry(binary, certs):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        host = f"127.0.0.1:{silent.getsockname()[1]}"
        flags = [f"--tls-certs-dir={certs}", "--function-name=wasm", f"--plain-http-registry={host}"]
        with Server(binary, *flags, webhook=True) as server:
            first = trusting(certs)
            assert not review(server.address, first, composition(kcl(TYPE_ERROR), function="wasm"))["allowed"]

            Identity().write_server_files(certs)
            (certs / "ca.crt").rename(certs / "kept.crt")
            with pytest.raises(ssl.SSLCertVerificationError):
                review(server.address, first, {})
            (certs / "kept.crt").rename(certs / "ca.crt")

            slow = review(server.address, trusting(certs), composition(kcl(f"oci://{host}/app:1")), "1s")
            assert (slow["allowed"], ["still being pulled" in it for it in slow["warnings"]]) == (
                True,
                [True],
            )
            server.process.terminate()
            assert server.process.wait() == 0


def test_it_can_answer_only_clients_with_a_certificate(binary, certs):
    with Server(binary, f"--tls-certs-dir={certs}", "--webhook-verify-clients", webhook=True) as server:
        with pytest.raises((ssl.SSLError, ConnectionError)):
            review(server.address, trusting(certs), {})
        assert server.wait_for("a TLS handshake failed")
