"""Bulkhead installs, and serves each kind of caller."""

import time

from tests.cluster import packages
from tests.cluster.api import condition, has, wait_until
from tests.cluster.apps import GROUP, app, app_path, config_maps_path, namespace, wait_until_composed
from tests.cluster.rig import MANIFESTS, SHIPPED_PACKAGE, Rig

XRDS = "/apis/apiextensions.crossplane.io/v1/compositeresourcedefinitions"


def install(rig: Rig) -> str:
    """Also makes what all other checks need."""
    packages.push(rig.layout, SHIPPED_PACKAGE)
    started = time.monotonic()
    rig.apply_deploy()
    rig.wait_until_replaced(set())
    seconds = time.monotonic() - started
    assert len(rig.pods()) == 2

    rig.api.apply(namespace("team-a"), namespace("team-b"))
    rig.api.kubectl("apply", "--filename", MANIFESTS / "definitions.yaml")
    wait_until("App is defined", lambda: has(rig.api.get(f"{XRDS}/apps.rig.example.org"), "Established"))
    wait_until("Store is offered", lambda: has(rig.api.get(f"{XRDS}/xstores.rig.example.org"), "Offered"))
    rig.api.kubectl("apply", "--filename", MANIFESTS / "word.yaml")
    return f"healthy after {seconds:.0f} s"


def namespaced_xr(rig: Rig) -> str:
    rig.api.apply(app("team-a", "first", "word"))
    wait_until_composed(rig.api, "team-a", "first", {"word": "first"})
    rig.api.patch(app_path("team-a", "first"), {"spec": {"p": {"word": "second"}}})
    wait_until_composed(rig.api, "team-a", "first", {"word": "second"})
    rig.api.call("DELETE", app_path("team-a", "first"))
    wait_until("its ConfigMap is gone", lambda: not rig.api.items(config_maps_path("team-a", "first")))
    return "created, edited and deleted"


def claim(rig: Rig) -> str:
    path = f"{GROUP}/namespaces/team-a/stores/claimed"
    rig.api.kubectl("apply", "--filename", MANIFESTS / "claim.yaml")
    wait_until("the claim is Ready", lambda: has(rig.api.get(path), "Ready"))
    store = rig.api.get(path)
    # A claim stays Synced while its XR fails.
    assert has(rig.api.get(f"{GROUP}/xstores/{store['spec']['resourceRef']['name']}"), "Synced")
    assert store["status"]["out"] == {"word": "CLAIMED"}, store["status"]
    assert rig.api.get("/api/v1/namespaces/team-a/configmaps/claimed")["data"] == {"word": "claimed"}
    return "Ready, with its status"


def operation(rig: Rig) -> str:
    path = "/apis/ops.crossplane.io/v1alpha1/operations/once"
    rig.api.kubectl("apply", "--filename", MANIFESTS / "operation.yaml")
    wait_until(
        "the Operation ends",
        lambda: condition(rig.api.get(path), "Succeeded").get("status") in ("True", "False"),
    )
    assert has(rig.api.get(path), "Succeeded"), rig.api.get(path)["status"]
    assert rig.api.get("/api/v1/namespaces/team-a/configmaps/operated")["data"] == {"word": "OPERATED"}
    return "succeeded"
