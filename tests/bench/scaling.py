"""Measures how CPU time per call grows with the job, and with the number of cores."""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import Any

from tests.bench import recorded
from tests.bench.calling import encode
from tests.bench.measuring import answer, milliseconds, place_of
from tests.conformance.recordings import KCL_VERSION
from tests.server import Server

Request = dict[str, Any]
HEAD = {"apiVersion": "v1", "kind": "ConfigMap"}
KCL = """
ocds = option("params").ocds
items = [{apiVersion = "v1", kind = "ConfigMap", metadata.name = key, data = found.Resource.data}
    for key, found in ocds]
"""
TEMPLATE = """{{ range $name, $it := .observed.resources }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  annotations:
    {{ setResourceNameAnnotation $name }}
data: {{ toJson $it.resource.data }}
{{ end }}
"""


def request_with(step_input: Request, resources: int, fields: int) -> Request:
    """Each observed resource has this many fields of about 100 bytes."""
    data = {f"key-{index}": "v" * 80 for index in range(fields)}
    observed = {f"r-{index}": {"resource": {**HEAD, "data": data}} for index in range(resources)}
    xr = {"apiVersion": "example.org/v1", "kind": "App", "metadata": {"name": "app"}, "spec": {"a": "b"}}
    return {"observed": {"composite": {"resource": xr}, "resources": observed}, "input": step_input}


def patching(resources: int, patches: int) -> Request:
    each = [{"fromFieldPath": "spec.a", "toFieldPath": f"data.key-{index}"} for index in range(patches)]
    listed = [{"name": f"r-{index}", "base": HEAD, "patches": each} for index in range(resources)]
    return request_with({"kind": "Resources", "resources": listed}, resources, 10)


def copying(step_input: Request) -> Callable[[int], Request]:
    return lambda times: request_with(step_input, 40 * times, 100)


JOBS: dict[str, Callable[[int], Request]] = {
    "patch-and-transform, resources": lambda times: patching(30 * times, 10),
    "patch-and-transform, patches": lambda times: patching(10, 30 * times),
    "kcl, request size": copying({"kind": "KCLInput", "spec": {"source": KCL}}),
    "go-templating, request size": copying(
        {"kind": "GoTemplate", "source": "Inline", "inline": {"template": TEMPLATE}}
    ),
}


def grow(server: Server, shared: Path) -> None:
    for name, job in JOBS.items():
        usual, large = (
            milliseconds(shared, request, answer(server, request), place_of(server))[0]
            for request in map(job, [1, 10])
        )
        kilobytes = len(encode(job(10))) // 1000
        print(f"{name}: {usual:.2f} ms; ten times ({kilobytes} kB) {large:.2f} ms; ratio {large / usual:.1f}")


def spread(binary: Path, shared: Path) -> None:
    """The call is one that takes the server longer than the client, so that every core has work."""
    request = recorded.request(shared, "kcl", recorded.CALLS["kcl"][-1])
    with (
        Server(binary, "--insecure", KCL_VERSION, launcher=["taskset", "--cpu-list", "0"]) as one,
        Server(binary, "--insecure", KCL_VERSION, launcher=["taskset", "--cpu-list", "0,1"]) as two,
    ):
        alone, paired = milliseconds(shared, request, answer(one, request), place_of(one), place_of(two))
    print(f"one core {alone:.3f} ms; two cores {paired:.3f} ms; ratio {paired / alone:.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, help="the bulkhead binary")
    parser.add_argument("shared", type=Path, help="the folder that has conformance/ and tools/")
    args = parser.parse_args()
    with Server(args.binary, "--insecure", KCL_VERSION, "--max-recv-message-size=8") as server:
        grow(server, args.shared)
    spread(args.binary, args.shared)


if __name__ == "__main__":
    main()
