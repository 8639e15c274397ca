"""The checks' namespaced XR, App, and the ConfigMap that it composes."""

from tests.cluster.api import Api, Object, has, wait_until

GROUP = "/apis/rig.example.org/v1"


def app(namespace: str, name: str, composition: str) -> Object:
    return {
        "apiVersion": "rig.example.org/v1",
        "kind": "App",
        "metadata": {"namespace": namespace, "name": name, "labels": {"composition": composition}},
        "spec": {"crossplane": {"compositionRef": {"name": composition}}, "p": {"word": name}},
    }


def namespace(name: str) -> Object:
    return {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}}


def app_path(namespace: str, name: str) -> str:
    return f"{GROUP}/namespaces/{namespace}/apps/{name}"


def config_maps_path(namespace: str, app_name: str) -> str:
    return f"/api/v1/namespaces/{namespace}/configmaps?labelSelector=crossplane.io/composite={app_name}"


def wait_until_composed(api: Api, namespace: str, name: str, data: Object) -> None:
    def is_composed() -> bool:
        composed = [config_map.get("data") for config_map in api.items(config_maps_path(namespace, name))]
        resource = api.get(app_path(namespace, name))
        return composed == [data] and has(resource, "Synced") and has(resource, "Ready")

    wait_until(f"the App {namespace}/{name} is Ready, and its ConfigMap has {data}", is_composed)
