"""An existing Function moves to Bulkhead's package and back, as docs/guides/migrating.md says.

The old package is a stand-in: it has function-patch-and-transform's name and CRD, and Bulkhead's server.
So this checks Crossplane's part in the move. `make conformance` compares the answers.
"""

import yaml

from tests.cluster import packages
from tests.cluster.api import condition, wait_until
from tests.cluster.apps import app, app_path, config_maps_path, wait_until_composed
from tests.cluster.network import REGISTRY
from tests.cluster.rig import FUNCTIONS, MANIFESTS, REPOSITORY_ROOT, Rig

OLD = "function-patch-and-transform"
OLD_PACKAGE = f"{REGISTRY}/contrib/{OLD}:v0.9.0"
# Crossplane installs each repository once, and function-bulkhead has the usual one.
NEW_PACKAGE = f"{REGISTRY}/platform/bulkhead-for-patch-and-transform:v0.1.0"


def existing_function(rig: Rig) -> str:
    metadata = {"apiVersion": "meta.pkg.crossplane.io/v1", "kind": "Function", "metadata": {"name": OLD}}
    crd = yaml.safe_load((REPOSITORY_ROOT / "package/input/pt.fn.crossplane.io_resources.yaml").read_text())
    packages.push_with_metadata(rig.layout, yaml.safe_dump_all([metadata, crd]), OLD_PACKAGE)
    packages.push(rig.layout, NEW_PACKAGE)
    rig.api.apply(metadata | {"apiVersion": "pkg.crossplane.io/v1", "spec": {"package": OLD_PACKAGE}})
    rig.wait_until_replaced(set(), OLD)

    composition = yaml.safe_load((MANIFESTS / "word.yaml").read_text())
    composition["metadata"]["name"] = "old"
    composition["spec"]["pipeline"][0]["functionRef"]["name"] = OLD
    rig.api.apply(composition, app("team-a", "kept", "old"), app("team-a", "edited", "old"))
    wait_until_composed(rig.api, "team-a", "kept", {"word": "kept"})
    before = rig.api.items(config_maps_path("team-a", "kept"))

    for word, package in [("moved", NEW_PACKAGE), ("back", OLD_PACKAGE)]:
        old_pods = rig.pod_names(OLD)
        rig.api.patch(f"{FUNCTIONS}/{OLD}", {"spec": {"package": package}})
        rig.wait_until_replaced(old_pods, OLD)
        assert [pod["spec"]["containers"][0]["image"] for pod in rig.pods(OLD)] == [package]

        rig.api.patch(app_path("team-a", "edited"), {"spec": {"p": {"word": word}}})
        wait_until_composed(rig.api, "team-a", "edited", {"word": word})
        reconcile(rig, "kept", word)
        assert rig.api.items(config_maps_path("team-a", "kept")) == before
    return "moved and went back, and the composed resource kept its resourceVersion"


def reconcile(rig: Rig, name: str, mark: str) -> None:
    """Has the XR composed again, by an edit that its Composition does not read."""
    path = app_path("team-a", name)
    generation = rig.api.patch(path, {"spec": {"p": {"mark": mark}}})["metadata"]["generation"]

    def is_synced() -> bool:
        synced = condition(rig.api.get(path), "Synced")
        return bool(synced["status"] == "True" and synced["observedGeneration"] >= generation)

    wait_until(f"{name} is composed again", is_synced)
