"""Measures what guests from `bulkhead guest new` cost a server: BINARY GUEST.wasm [GUEST.wasm ...]."""

import sys
import tempfile
from pathlib import Path

from crossplane.function.proto.v1 import run_function_pb2 as fn

from tests.bench.calling import connect, cpu_seconds
from tests.server import Server

CALLS = 2000


def measure(binary: Path, guest: Path, cache: str) -> str:
    request = fn.RunFunctionRequest()
    request.input.update({"kind": "Guest", "spec": {"source": guest.name, "input": {"tags": {"a": "b"}}}})
    request.observed.composite.resource.update({"spec": {"region": "eu-west-1"}})
    with Server(binary, "--insecure", "--guest-dir", guest.parent, "--cache-dir", cache) as server:
        run = connect(server)
        marks = [cpu_seconds(server)]
        for calls in [1, CALLS]:
            for _ in range(calls):
                response = fn.RunFunctionResponse.FromString(run(request.SerializeToString()))
                if "bucket" not in response.desired.resources:
                    raise SystemExit(f"{guest} composed no bucket: {response.results}")
            marks.append(cpu_seconds(server))
    first, each = marks[1] - marks[0], (marks[2] - marks[1]) / CALLS
    return f"{guest}: {guest.stat().st_size / 1e6:.1f} MB, first call {first:.1f} s, then {each * 1e3:.2f} ms"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        for path in sys.argv[2:]:
            print(measure(Path(sys.argv[1]), Path(path), folder), flush=True)
