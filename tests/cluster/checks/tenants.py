"""One tenant's endless loop keeps no other's XR from becoming Ready."""

import time

from tests.cluster.api import condition, has, wait_until
from tests.cluster.apps import GROUP, app, app_path, namespace
from tests.cluster.rig import MANIFESTS, Rig

NAMESPACES = [f"tenant-{number}" for number in range(20)]
APPS_IN_EACH = 5


def beside_an_endless_loop(rig: Rig) -> str:
    looping = app_path("noisy", "looping")
    rig.api.kubectl("apply", "--filename", MANIFESTS / "endless.yaml")
    rig.api.apply(*map(namespace, ["noisy", *NAMESPACES]))
    apps = [app(name, f"{name}-{number}", "word") for name in NAMESPACES for number in range(APPS_IN_EACH)]
    names = {each["metadata"]["name"] for each in apps}

    def ready() -> set[str]:
        return {each["metadata"]["name"] for each in rig.api.items(f"{GROUP}/apps") if has(each, "Ready")}

    started = time.monotonic()
    # Crossplane calls again after each failure, so the loop keeps coming back.
    rig.api.apply(app("noisy", "looping", "endless"), *apps)
    try:
        wait_until("all are Ready", lambda: ready() >= names)
        seconds = time.monotonic() - started
        wait_until(
            "the loop has run out of fuel",
            lambda: "fuel" in condition(rig.api.get(looping), "Synced").get("message", ""),
        )
    finally:
        # Its failures would count against later checks.
        rig.api.kubectl("delete", "app", "looping", "--namespace=noisy")
    composed = rig.api.items("/api/v1/configmaps?labelSelector=crossplane.io/composite")
    words = {
        each["metadata"]["labels"]["crossplane.io/composite"]: each["data"].get("word") for each in composed
    }
    assert all(words[name] == name for name in names), words
    return f"{len(apps)} XRs of {len(NAMESPACES)} namespaces Ready after {seconds:.0f} s"
