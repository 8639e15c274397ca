"""Runs a program in Bulkhead, and gives a test of whether a release's output is the same."""

import json
import re
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import grpc
from crossplane.function.proto.v1 import run_function_pb2 as fn
from google.protobuf import json_format

METHOD = "/apiextensions.fn.proto.v1.FunctionRunnerService/RunFunction"
ANNOTATION = "bulkhead.fn.crossplane.io/kcl-version"
# How the language reports an error of the program. A crash or a limit of the sandbox is never an answer.
PROGRAM_ERROR = re.compile(r"\b(syntax|compile|type|evaluation) error: ")
COMPOSITE = {"apiVersion": "example.org/v1", "kind": "App", "metadata": {"name": "app"}}

# Takes a release's output as JSON, or None for its error.
IsOurs = Callable[[str | None], bool]


def failed(message: str) -> IsOurs:
    if not PROGRAM_ERROR.search(message):
        raise RuntimeError(f"Bulkhead failed, and not on an error of the program: {message}")
    return lambda output: output is None


def as_step(channel: grpc.Channel, version: str, source: str) -> IsOurs:
    """Compares the composed resource. Crossplane's protocol keeps no order of keys."""
    step = {
        "apiVersion": "krm.kcl.dev/v1alpha1",
        "kind": "KCLInput",
        "metadata": {"annotations": {ANNOTATION: version}},
        "spec": {"source": source},
    }
    request = {"observed": {"composite": {"resource": COMPOSITE}}, "input": step}
    encoded = json_format.ParseDict(request, fn.RunFunctionRequest()).SerializeToString()
    response = fn.RunFunctionResponse.FromString(channel.unary_unary(METHOD)(encoded))
    for result in response.results:
        if result.severity == fn.SEVERITY_FATAL:
            return failed(result.message)
    composed = [json_format.MessageToDict(each.resource) for each in response.desired.resources.values()]
    return lambda output: output is not None and json.loads(output, object_hook=merged)["items"] == composed


def merged(mapping: dict[str, Any]) -> dict[str, Any]:
    """function-kcl reads KCL's output as YAML, and so merges in what is under the key `<<`."""
    sources = mapping.pop("<<", [])
    for source in sources if isinstance(sources, list) else [sources]:
        mapping = source | mapping
    return mapping


def through_command(binary: Path, version: str, source: str) -> IsOurs:
    """Compares the whole output, with the order of its keys."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "main.k").write_text(source)
        command: list[str | Path] = [binary, "kcl", "run", "--format=json", f"--kcl-version={version}"]
        ran = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if ran.returncode != 0:
        return failed(ran.stderr)
    return lambda output: output is not None and in_order(output) == in_order(ran.stdout)


def in_order(text: str) -> Any:
    return json.loads(text, object_pairs_hook=tuple)
