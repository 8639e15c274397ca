"""The manifests of deploy/, with each component, against a real API server."""

import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

from tests.e2e.certificates import Identity
from tests.kubernetes import api_server

DEPLOY = Path(__file__).parents[2] / "deploy"
COMPONENTS = sorted(file.parent.name for file in DEPLOY.glob("*/kustomization.yaml"))
COMPONENTS.remove("base")
# Other projects define these. Stand-ins take any content, so only a real cluster checks their fields.
CUSTOM_KINDS = [
    ("pkg.crossplane.io/v1", "Function", "Cluster"),
    ("pkg.crossplane.io/v1beta1", "DeploymentRuntimeConfig", "Cluster"),
    ("cert-manager.io/v1", "Issuer", "Namespaced"),
    ("cert-manager.io/v1", "Certificate", "Namespaced"),
    ("monitoring.coreos.com/v1", "PodMonitor", "Namespaced"),
    ("monitoring.coreos.com/v1", "PrometheusRule", "Namespaced"),
]


def build(scratch, components):
    """Uncomments the components, as a user would."""
    file = shutil.copytree(DEPLOY, scratch / "deploy") / "kustomization.yaml"
    text = file.read_text()
    for name in components:
        assert f"# - {name}\n" in text
        text = text.replace(f"# - {name}\n", f"- {name}\n")
    file.write_text(text)
    built = subprocess.run(["kustomize", "build", file.parent], stdout=subprocess.PIPE, check=True)
    return list(yaml.safe_load_all(built.stdout))


def deployment_template(manifests):
    [config] = [manifest for manifest in manifests if manifest["kind"] == "DeploymentRuntimeConfig"]
    return config["spec"]["deploymentTemplate"]


def plural(kind):
    return kind.lower().replace("policy", "policie").replace("policiebinding", "policybinding") + "s"


def collection(manifest):
    namespace = manifest["metadata"].get("namespace")
    scope = f"/namespaces/{namespace}" if namespace else ""
    root = "api" if manifest["apiVersion"] == "v1" else "apis"
    return f"/{root}/{manifest['apiVersion']}{scope}/{plural(manifest['kind'])}"


def stand_in(api_version, kind, scope):
    group, version = api_version.split("/")
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    versions = [{"name": version, "served": True, "storage": True, "schema": schema}]
    names = {"kind": kind, "plural": plural(kind)}
    spec = {"group": group, "scope": scope, "names": names, "versions": versions}
    return {"metadata": {"name": f"{plural(kind)}.{group}"}, "spec": spec}


def test_every_kustomization_passes_a_server_side_dry_run(tmp_path):
    Identity().write_server_files(tmp_path)
    flags = [
        "--feature-gates=MutatingAdmissionPolicy=true",
        "--runtime-config=admissionregistration.k8s.io/v1beta1=true",
    ]
    with api_server(tmp_path, *flags) as cluster:
        cluster.call("POST", "/api/v1/namespaces", {"metadata": {"name": "crossplane-system"}})
        for custom in CUSTOM_KINDS:
            cluster.call("POST", "/apis/apiextensions.k8s.io/v1/customresourcedefinitions", stand_in(*custom))
            path = f"/apis/{custom[0]}/{plural(custom[1])}"
            cluster.wait_until(lambda path=path: cluster.call("GET", path, None).status == 200)

        for index, components in enumerate([[], *([name] for name in COMPONENTS), COMPONENTS]):
            manifests = build(tmp_path / str(index), components)
            # What Crossplane makes of the runtime config.
            spec = deployment_template(manifests)["spec"]
            spec["selector"] = {"matchLabels": spec["template"]["metadata"]["labels"]}
            container = spec["template"]["spec"]["containers"][0]
            container["image"] = "registry.example.org/function-bulkhead:v0.1.0"
            metadata = {"name": "function-bulkhead", "namespace": "crossplane-system"}
            deployment = {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": metadata, "spec": spec}
            for manifest in [*manifests, deployment]:
                path = f"{collection(manifest)}?dryRun=All&fieldValidation=Strict"
                reply = cluster.call("POST", path, manifest)
                assert reply.status == 201, (components, path, reply.text)


@pytest.mark.parametrize("components", [[], ["policy", "webhook"], ["autoscaling"]])
def test_only_autoscaling_fixes_the_deployment_s_name(tmp_path, components):
    template = deployment_template(build(tmp_path, components))
    assert ("name" in template.get("metadata", {})) == ("autoscaling" in components)


def test_the_components_add_their_flags_beside_each_other(tmp_path):
    [container] = deployment_template(build(tmp_path, COMPONENTS))["spec"]["template"]["spec"]["containers"]
    assert {"--cache-dir=/cache", "--policy=/policy/policy.yaml", "--webhook-address=:8443"} <= set(
        container["args"]
    )
