"""Uses every part of the Python SDK, as tour.js does for JavaScript. The input's `do` names a mishap."""

import random
from typing import Any

from bulkhead import COMPOSITE, Source, Step, StepError


def prepare(settings: Any) -> bytes:
    return f"prepared {settings.get('word')}".encode()


def innermost(values: dict[str, dict[str, int]]) -> int:
    return values["absent"]["field"]


def compose(step: Step) -> None:
    match step.input().get("do"):
        case "throw":
            innermost({})
        case "refuse":
            raise StepError("refused", at="/do")
        case "mistype":
            step.composite().require("/spec/region", int)
        case "misread":
            Source(step.input()["source"]).read("absent.txt")
        case "misname":
            step.desired(step.input().get("absent"))
        case "loop":
            while True:
                pass
        case "gamble":
            print(random.random())
            return

    found = step.require("maps", api_version="v1", kind="ConfigMap", labels={"team": "a"})
    if found is None:
        return
    source = Source(step.input()["source"])
    spec = step.composite().part("/spec")
    secret = step.credential("login") or {}
    bucket = step.desired("bucket")
    bucket.set_body({"apiVersion": "v1", "kind": "Bucket"})
    bucket.set_ready(True)
    step.desired("dropped").set_body({})
    step.desired("dropped").remove()
    step.desired(COMPOSITE).set_connection_details({"text": "é", "bytes": b"b"})
    step.set_context("dropped", 1)
    step.remove_context("dropped")
    seen = {
        "prepared": step.prepared().decode(),
        "maps": [item.require("/metadata/name", str) for item in found],
        "specKeys": spec and spec.keys(),
        "absent": [step.composite().get("/absent"), step.context("absent"), step.credential("absent")],
        "observed": [step.observed_names(), step.observed("bucket").connection_details()],
        "desired": [step.desired_names(), bucket.ready(), (body := bucket.body()) and body.value()],
        "details": step.desired(COMPOSITE).connection_details()["text"].decode(),
        "password": secret["password"].decode(),
        "request": [step.tag(), step.carries("observed"), step.carries("desired")],
        "requiredDetails": step.required_details("maps"),
        "contextKeys": step.context_keys(),
        "files": [source.is_folder("."), source.names("."), source.read("note.txt").decode()],
        "schema": step.require_schema("schema", api_version="v1", kind="Absent"),
    }
    step.set_context("seen", seen)
    step.report("Fine", "all is well")
    step.warn("Careful", "mind the gap")
    step.add_condition("Toured", True, reason="Done", claim=True)
    step.set_output({"done": True})
    step.set_ttl(seconds=1.5)
