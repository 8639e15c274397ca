"""extra-resources and cidr in the sandbox: in a Chain, under a policy, and with a misspelt group."""

import json
import subprocess

import yaml

from tests.e2e.client import connect, fatal, request

XR_TYPE = {"apiVersion": "example.org/v1", "kind": "App"}
XR = XR_TYPE | {"metadata": {"name": "shop", "namespace": "team-a"}}


def fetching(kind, namespace):
    source = {"into": "found", "apiVersion": "v1", "kind": kind, "namespace": namespace}
    sources = [source | {"type": "Selector", "selector": {}}]
    return {
        "apiVersion": "extra-resources.fn.crossplane.io/v1beta1",
        "kind": "Input",
        "spec": {"extraResources": sources},
    }


def chain(*steps):
    return {"kind": "Chain", "spec": {"steps": list(steps)}}


def sent(given):
    return request(observed={"composite": {"resource": XR}}, input=given)


def test_a_chain_splits_the_network_that_it_fetches(binary, tmp_path):
    splitting = {
        "apiVersion": "cidr.fn.crossplane.io/v1beta1",
        "kind": "Parameters",
        "cidrFunc": "cidrsubnets",
        "prefixField": r"context.apiextensions\.crossplane\.io/extra-resources.found.0.data.block",
        "newBits": [8, 1],
        "outputField": "status.blocks",
    }
    given = chain(fetching("ConfigMap", "team-a"), splitting)
    step = {"step": "one", "functionRef": {"name": "function-bulkhead"}, "input": given}
    composition = {"kind": "Composition", "spec": {"compositeTypeRef": XR_TYPE, "pipeline": [step]}}
    cluster = [
        {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": {"block": block}}
        for metadata, block in [
            ({"name": "a", "namespace": "team-b"}, "10.2.0.0/16"),
            ({"name": "b", "namespace": "team-a"}, "10.1.0.0/16"),
        ]
    ]
    (tmp_path / "xr.yaml").write_text(json.dumps(XR))
    (tmp_path / "composition.yaml").write_text(json.dumps(composition))
    (tmp_path / "cluster.yaml").write_text(yaml.safe_dump_all(cluster))
    command = [binary, "render", "xr.yaml", "composition.yaml", "-e", "cluster.yaml"]
    ran = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert (ran.returncode, ran.stderr) == (0, "")
    assert yaml.safe_load(ran.stdout)["status"]["blocks"] == ["10.1.0.0/24", "10.1.128.0/17"]


def assert_asks_only(call, allowed, forbidden):
    for wrap in [lambda given: given, chain]:
        response = call(sent(wrap(allowed)))
        assert (fatal(response), len(response.requirements.resources)) == (None, 1)
        for given in forbidden:
            response = call(sent(wrap(given)))
            assert given["spec"]["extraResources"][0]["kind"] in fatal(response)
            assert not response.HasField("requirements")


def test_a_tenant_fetches_only_its_own_secrets(serve):
    others = [fetching("Secret", "team-b"), fetching("Secret", None), fetching("Secret", "")]
    assert_asks_only(connect(serve("--insecure")), fetching("Secret", "team-a"), others)


def test_a_policy_limits_what_is_fetched(serve, tmp_path):
    rule = {"name": "all", "tenants": ["*"], "require": [{"kinds": ["ConfigMap"], "namespaces": ["$tenant"]}]}
    (tmp_path / "policy.yaml").write_text(json.dumps({"rules": [rule]}))
    call = connect(serve("--insecure", "--policy", tmp_path / "policy.yaml"))
    others = [fetching("ConfigMap", "team-b"), fetching("ConfigMap", None), fetching("Service", "team-a")]
    assert_asks_only(call, fetching("ConfigMap", "team-a"), others)


def test_another_functions_parameters_are_not_taken_for_cidrs(serve):
    given = {"apiVersion": "shell.fn.crossplane.io/v1alpha1", "kind": "Parameters", "shellCommand": "date"}
    assert 'no guest takes kind "Parameters"' in fatal(connect(serve("--insecure"))(sent(given)))


def test_with_a_misspelt_group_the_fields_choose_the_guest(serve):
    call = connect(serve("--insecure"))
    given = fetching("ConfigMap", "team-a") | {
        "apiVersion": "extraresources.fn.crossplane.io/v1",
        "ttl": "5m",
    }
    given["spec"]["policy"] = {"resolution": "Optional"}
    [selector] = call(sent(given)).requirements.resources.values()
    assert selector.kind == "ConfigMap"

    given["spec"]["environmentConfigs"] = []
    assert "the fields do not tell which is meant" in fatal(call(sent(given)))
