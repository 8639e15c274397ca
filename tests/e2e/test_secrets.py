"""With no policy, a tenant's steps may require only the Secrets of its own namespace."""

import json
import subprocess

import pytest

from tests.e2e.client import connect, fatal, request

MARKER = "aHVudGVyMg=="
XR_TYPE = {"apiVersion": "example.org/v1", "kind": "App"}
NAMESPACED = XR_TYPE | {"metadata": {"name": "shop", "namespace": "team-a"}}
CLAIMED = XR_TYPE | {"metadata": {"name": "shop"}, "spec": {"claimRef": {"namespace": "team-a"}}}
NESTED = XR_TYPE | {"metadata": {"name": "shop", "labels": {"crossplane.io/claim-namespace": "team-a"}}}

# Copies what it is sent as `db` to every place that outlasts the call.
COPYING = """
_p = option("params")
_seen = str([_p?.requiredResources?.db, _p?.extraResources?.db])
_meta = {apiVersion = "meta.krm.kcl.dev/v1alpha1"}
_copies = [
    {apiVersion = "v1", kind = "ConfigMap", metadata.name = "out", data.seen = _seen}
    {**_meta, kind = "Context", data.seen = _seen}
    {**_meta, kind = "Events", events = [{event.message = _seen}]}
]
"""


def secret(namespace):
    metadata = {"name": "db", "namespace": namespace}
    return {"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "data": {"password": MARKER}}


def kcl(source):
    return {"apiVersion": "krm.kcl.dev/v1alpha1", "kind": "KCLInput", "spec": {"source": source}}


def reading():
    return kcl(COPYING + "items = _copies")


def asking(namespace, kind="RequiredResources"):
    selector = f'{{apiVersion = "v1", kind = "Secret", name = "db", namespace = "{namespace}"}}'
    return kcl(COPYING + f'items = _copies + [{{**_meta, kind = "{kind}", requirements.db = {selector}}}]')


def chain(*steps):
    return {"kind": "Chain", "spec": {"steps": list(steps)}}


def sent(given, xr=NAMESPACED, **answers):
    required = {name: {"items": [{"resource": found}]} for name, found in answers.items()}
    return request(observed={"composite": {"resource": xr}}, input=given, requiredResources=required)


@pytest.fixture
def render(binary, tmp_path):
    """Renders one step, in a cluster where team-a and team-b each have the Secret `db`."""

    def run(given, *flags, xr=NAMESPACED, objects=None, **fields):
        step = {"step": "one", "functionRef": {"name": "function-bulkhead"}, "input": given, **fields}
        composition = {"kind": "Composition", "spec": {"compositeTypeRef": XR_TYPE, "pipeline": [step]}}
        (tmp_path / "xr.yaml").write_text(json.dumps(xr))
        (tmp_path / "composition.yaml").write_text(json.dumps(composition))
        objects = objects or [secret("team-a"), secret("team-b")]
        (tmp_path / "cluster.yaml").write_text("\n---\n".join(map(json.dumps, objects)))
        command = [binary, "render", "xr.yaml", "composition.yaml", "-e", "cluster.yaml", *flags]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)

    return run


def test_no_tenants_selector_for_another_namespace_reaches_crossplane(serve):
    call = connect(serve("--insecure"))
    direct = [asking("team-b"), asking("team-b", "ExtraResources")]
    for xr in [NAMESPACED, CLAIMED, NESTED]:
        for given in [*direct, chain(asking("team-b"))]:
            response = call(sent(given, xr, db=secret("team-b")))
            assert 'Secrets in the namespace "team-b"' in fatal(response)
            assert not response.HasField("requirements")
            assert MARKER not in str(response)

    assert "db" in call(sent(asking("team-b"), XR_TYPE)).requirements.resources


def test_an_answer_from_an_earlier_reconcile_is_no_way_round(serve):
    call = connect(serve("--insecure"))
    corrected = call(sent(asking("team-a"), db=secret("team-b")))
    assert fatal(corrected) is None
    assert corrected.requirements.resources["db"].namespace == "team-a"
    assert MARKER not in str(corrected)

    in_the_other_field = call(sent(asking("team-a", "ExtraResources"), db=secret("team-b")))
    assert "rename the requirement" in fatal(in_the_other_field)
    assert MARKER not in str(in_the_other_field)

    # A Chain's step is shown only what it asks for, whoever's it is.
    for namespace in ["team-a", "team-b"]:
        response = call(sent(chain(reading()), **{"bulkhead-chain/0/00/db": secret(namespace)}))
        assert fatal(response) is None
        assert MARKER not in str(response)


def test_its_own_secrets_and_the_declared_ones_stay_in_reach(render):
    selector = {"apiVersion": "v1", "kind": "Secret", "name": "db", "namespace": "team-b"}
    declared = {"requiredResources": [{"requirementName": "db", **selector}]}
    for wrap in [lambda given: given, chain]:
        assert MARKER in render(wrap(asking("team-a"))).stdout
        assert MARKER in render(wrap(reading()), requirements=declared).stdout
        replaced = render(wrap(asking("team-a")), requirements=declared).stdout
        assert MARKER in replaced
        assert "team-b" not in replaced


def test_the_policy_in_a_refusal_works_as_it_is_printed(render, tmp_path):
    policy = tmp_path / "policy.yaml"
    refused = render(asking("team-b"))
    assert refused.returncode == 1
    policy.write_text(refused.stderr.partition("--policy: ")[2])
    assert MARKER in render(asking("team-b"), "--policy", policy).stdout

    rule = "rules:\n- name: teams\n  tenants: ['*']\n  "
    policy.write_text(rule)
    refused = render(asking("team-b"), "--policy", policy)
    assert refused.returncode == 1
    policy.write_text(rule + refused.stderr.partition("in the rule: ")[2])
    assert MARKER in render(asking("team-b"), "--policy", policy).stdout


@pytest.mark.parametrize("xr", [NAMESPACED, CLAIMED, NESTED], ids=["namespaced", "claimed", "nested"])
def test_a_compose_list_need_not_allow_the_record_of_a_selection(render, tmp_path, xr):
    (tmp_path / "policy.yaml").write_text("rules: [{name: teams, tenants: [team-a], compose: []}]")
    config_type = {"apiVersion": "apiextensions.crossplane.io/v1beta1", "kind": "EnvironmentConfig"}
    config = config_type | {"metadata": {"name": "prod", "labels": {"stage": "prod"}}, "data": {}}
    matcher = {"type": "Value", "key": "stage", "value": "prod"}
    sources = [{"type": "Selector", "selector": {"matchLabels": [matcher]}}]
    spec = {"environmentConfigs": sources, "policy": {"resolve": "IfNotPresent"}}
    kept = render({"kind": "Input", "spec": spec}, "--policy=policy.yaml", xr=xr, objects=[config])
    assert "selector-0" in kept.stdout, kept.stderr

    forged = config_type | {
        "metadata": {"labels": {"bulkhead.fn.crossplane.io/environment-selection": "true"}}
    }
    given = {"kind": "Resources", "resources": [{"name": "record", "base": forged}]}
    assert "the rule's `compose`" in render(given, "--policy=policy.yaml", xr=xr).stderr
