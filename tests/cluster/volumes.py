"""Writes a pod's volumes as folders."""

import base64
from pathlib import Path

from tests.cluster.api import Api, Object


def write_volume(api: Api, pod: Object, volume: Object, folder: Path) -> None:
    """Writing it again keeps an emptyDir's content, and takes the current Secret or ConfigMap."""
    folder.mkdir(parents=True, exist_ok=True)
    if "emptyDir" in volume:
        folder.chmod(0o777)
        return
    for source in volume["projected"]["sources"] if "projected" in volume else [volume]:
        for name, content in files_of(api, pod, source).items():
            (folder / name).write_bytes(content)


def files_of(api: Api, pod: Object, source: Object) -> dict[str, bytes]:
    namespace = f"/api/v1/namespaces/{pod['metadata']['namespace']}"
    if secret := source.get("secret"):
        data = api.get(f"{namespace}/secrets/{secret['secretName']}").get("data", {})
        return chosen(secret, {key: base64.b64decode(value) for key, value in data.items()})
    if config_map := source.get("configMap"):
        data = api.get(f"{namespace}/configmaps/{config_map['name']}")["data"]
        return chosen(config_map, {key: value.encode() for key, value in data.items()})
    if token := source.get("serviceAccountToken"):
        path = f"{namespace}/serviceaccounts/{pod['spec']['serviceAccountName']}/token"
        reply = api.call("POST", path, {"spec": {"expirationSeconds": 86400}})
        return {token["path"]: reply["status"]["token"].encode()}
    if fields := source.get("downwardAPI"):
        return {item["path"]: field_of(pod, item["fieldRef"]).encode() for item in fields["items"]}
    raise NotImplementedError(f"the rig's kubelet has no such volume: {source}")


def chosen(source: Object, files: dict[str, bytes]) -> dict[str, bytes]:
    if "items" not in source:
        return files
    return {item["path"]: files[item["key"]] for item in source["items"]}


def field_of(pod: Object, field_ref: Object) -> str:
    """Reads a path such as spec.serviceAccountName or metadata.labels['app']."""
    path, _, key = field_ref["fieldPath"].partition("['")
    section, name = path.split(".")
    value = pod[section][name]
    return str(value.get(key.removesuffix("']"), "") if key else value)
