"""Replacing the replicas under load fails no call."""

from collections.abc import Callable

from tests.cluster.api import SYSTEM
from tests.cluster.checks.cases import turn_on_policy
from tests.cluster.load import under_load
from tests.cluster.rig import FUNCTION, FUNCTIONS, Rig

LONGEST_GAP_SECONDS = 2


def config_edit(rig: Rig) -> str:
    return replace_replicas(rig, lambda: turn_on_policy(rig), LONGEST_GAP_SECONDS)


def rolling_restart(rig: Rig) -> str:
    # The Deployment has the name of its revision.
    name = rig.api.get(f"{FUNCTIONS}/{FUNCTION}")["status"]["currentRevision"]
    restart = ["rollout", "restart", f"deployment/{name}", f"--namespace={SYSTEM}"]
    return replace_replicas(rig, lambda: rig.api.kubectl(*restart), LONGEST_GAP_SECONDS)


def upgrade(rig: Rig) -> str:
    rig.choose_next_version()
    return replace_replicas(rig, rig.apply_deploy, longest_gap=None)


def replace_replicas(rig: Rig, begin: Callable[[], None], longest_gap: float | None) -> str:
    old_pods = rig.pod_names()

    def replace() -> None:
        begin()
        rig.wait_until_replaced(old_pods)

    outcome = under_load(rig.api, replace)
    assert outcome.responses["ok"] > 0, outcome
    assert outcome.failed_calls == 0, outcome
    assert longest_gap is None or outcome.gap_seconds <= longest_gap, outcome
    return str(outcome)
