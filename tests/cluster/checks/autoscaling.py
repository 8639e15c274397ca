"""The steps of "The autoscaler" in docs/guides/operating.md leave one Deployment, which keeps its scale."""

import time

from tests.cluster.api import has, wait_until
from tests.cluster.apps import app, wait_until_composed
from tests.cluster.rig import DEPLOYMENTS, FUNCTION, FUNCTIONS, REVISIONS, Rig

DEPLOYMENT = f"{DEPLOYMENTS}/{FUNCTION}"
# That Crossplane does nothing can only be seen by waiting.
SECONDS_TO_REACT = 10


def autoscaling(rig: Rig) -> str:
    old_pods = rig.pod_names()
    delete_inactive_revisions(rig)
    rig.turn_on("autoscaling")
    rig.apply_deploy()
    wait_until("the Deployment has its fixed name", lambda: has(rig.api.get(DEPLOYMENT), "Available"))
    # Crossplane leaves the Deployment that has the revision's name.
    revision = rig.api.get(f"{FUNCTIONS}/{FUNCTION}")["status"]["currentRevision"]
    rig.api.call("DELETE", f"{DEPLOYMENTS}/{revision}")
    rig.wait_until_replaced(old_pods)

    old_pods = rig.pod_names()
    rig.choose_next_version()
    rig.apply_deploy()
    rig.wait_until_replaced(old_pods)
    harm = (
        "left the live Deployment alone"
        if survives_reconciles(rig, "before")
        else "deleted the live Deployment"
    )

    delete_inactive_revisions(rig)
    wait_until("the Deployment is available", lambda: has(rig.api.get(DEPLOYMENT), "Available"))
    # There is no metrics-server, so this does what the autoscaler would.
    rig.api.patch(f"{DEPLOYMENT}/scale", {"spec": {"replicas": 3}})
    assert survives_reconciles(rig, "after")
    assert rig.api.get(DEPLOYMENT)["spec"]["replicas"] == 3
    rig.api.apply(app("team-a", "scaled", "word"))
    wait_until_composed(rig.api, "team-a", "scaled", {"word": "scaled"})
    return f"kept 3 replicas; until it was deleted, the inactive revision {harm}"


def revisions(rig: Rig) -> dict[str, str]:
    """The state of each, by its name."""
    found = rig.api.items(f"{REVISIONS}?labelSelector=pkg.crossplane.io/package={FUNCTION}")
    return {revision["metadata"]["name"]: revision["spec"]["desiredState"] for revision in found}


def delete_inactive_revisions(rig: Rig) -> None:
    for name, state in revisions(rig).items():
        if state == "Inactive":
            rig.api.kubectl("delete", "functionrevision", name)


def survives_reconciles(rig: Rig, mark: str) -> bool:
    """Whether the Deployment is the same one after each revision has been reconciled."""
    uid = rig.api.get(DEPLOYMENT)["metadata"]["uid"]
    for name in revisions(rig):
        rig.api.patch(f"{REVISIONS}/{name}", {"metadata": {"annotations": {"rig.example.org/mark": mark}}})
    time.sleep(SECONDS_TO_REACT)
    return uid in [deployment["metadata"]["uid"] for deployment in rig.api.items(DEPLOYMENTS)]
