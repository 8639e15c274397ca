"""The shared manifests give the right results."""

import base64

from tests.cluster.api import SYSTEM, Object, condition, wait_until
from tests.cluster.apps import GROUP, app_path, config_maps_path, wait_until_composed
from tests.cluster.rig import Rig

CHECKED = {
    "nested-xr-policy.yaml",
    "nested-xr.yaml",
    "stale-environment.yaml",
    "stuck-after.yaml",
    "stuck-before.yaml",
}


def every_case_has_a_check(rig: Rig) -> str:
    """The manifests do not say what is right, so a new one needs a check here."""
    found = {file.name for file in rig.cases.glob("*.yaml")}
    assert found == CHECKED, found ^ CHECKED
    return f"{len(found)} manifests"


def stale_environment(rig: Rig) -> str:
    dev = {"region": "dev", "debug": "yes"}
    prod = {"region": "prod"}
    rig.api.kubectl("apply", "--filename", rig.cases / "stale-environment.yaml")
    wait_until_composed(rig.api, "team-a", "f3", dev)
    versions: list[Object] = []
    with rig.api.watch(config_maps_path("team-a", "f3"), lambda changed: versions.append(changed["data"])):
        rig.api.patch(app_path("team-a", "f3"), {"spec": {"p": {"stage": "f3-prod"}}})
        wait_until_composed(rig.api, "team-a", "f3", prod)
        wait_until("the watch has seen prod", lambda: prod in versions)
    assert all(data in (dev, prod) for data in versions), versions
    return "went from dev to prod with no mixture"


def edited_selectors(rig: Rig) -> str:
    defaults = {
        "apiVersion": "apiextensions.crossplane.io/v1beta1",
        "kind": "EnvironmentConfig",
        "metadata": {"name": "defaults"},
        "data": {"region": "default", "debug": "no"},
    }
    rig.api.apply(defaults)
    rig.api.kubectl("apply", "--filename", rig.cases / "stuck-before.yaml")
    wait_until_composed(rig.api, "team-a", "f2", {"region": "b"})
    rig.api.kubectl("apply", "--filename", rig.cases / "stuck-after.yaml")
    wait_until_composed(rig.api, "team-a", "f2", {"region": "b", "debug": "no"})
    return "followed the new Composition"


def turn_on_policy(rig: Rig) -> None:
    if rig.turn_on("policy"):
        old_pods = rig.pod_names()
        file = f"--from-file=policy.yaml={rig.cases / 'nested-xr-policy.yaml'}"
        rig.api.kubectl("create", "configmap", "bulkhead-policy", f"--namespace={SYSTEM}", file)
        rig.apply_deploy()
        rig.wait_until_replaced(old_pods)


def nested_xr(rig: Rig) -> str:
    turn_on_policy(rig)
    for team in ["team-a", "team-b"]:
        rig.api.kubectl(
            "create", "secret", "generic", "private", f"--namespace={team}", f"--from-literal=word={team}"
        )
    rig.api.kubectl("apply", "--filename", rig.cases / "nested-xr.yaml")

    def readers() -> list[Object]:
        stores = rig.api.items(f"{GROUP}/xstores")
        return [store for store in stores if store["spec"]["compositionRef"]["name"] == "store-peek"]

    def refusals() -> list[bool]:
        return ['rule "teams"' in condition(store, "Synced").get("message", "") for store in readers()]

    def words() -> list[str | None]:
        return [store["status"].get("out", {}).get("word") for store in readers()]

    wait_until("the claim's XR and the nested XR are refused", lambda: refusals() == [True, True])
    assert words() == [None, None], words()

    for name in ["direct", "nested"]:
        rig.api.patch(f"{GROUP}/namespaces/team-a/stores/{name}", {"spec": {"p": {"there": "team-a"}}})
    own_word = base64.b64encode(b"team-a").decode()
    wait_until("both have read their own team's Secret", lambda: words() == [own_word, own_word])
    return "refused another team's Secret, and read its own"
