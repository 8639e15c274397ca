"""Lowers each Deployment's replicas to a limit."""

from bulkhead.krm import ResourceList


def transform(resources: ResourceList) -> None:
    # Bulkhead checks the config against input.schema.json first.
    most = int(resources.config()["data"]["max"])
    for item in resources.items():
        if item.kind != "Deployment":
            continue
        body = item.body()
        if body.get("spec", {}).get("replicas", 0) > most:
            body["spec"]["replicas"] = most
            item.set_body(body)
            resources.report("info", f"lowered to {most}", about=item, field="spec.replicas")
