"""Measures any request with `tools/cpu-per-call`, which takes only recorded calls."""

import json
import re
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from crossplane.function.proto.v1 import run_function_pb2 as fn
from google.protobuf.json_format import MessageToDict

from tests.bench.calling import connect, encode, fatal
from tests.server import Server


def place_of(server: Server) -> str:
    return f"{server.address}:{server.process.pid}"


def answer(server: Server, request: Mapping[str, Any]) -> bytes:
    response: bytes = connect(server)(encode(request))
    if message := fatal(response):
        raise SystemExit(f"the call to measure failed: {message}")
    return response


def milliseconds(shared: Path, request: Mapping[str, Any], response: bytes, *places: str) -> list[float]:
    """The CPU time for one call of the server at each HOST:PORT:PID, taking turns in one run."""
    decoded = MessageToDict(fn.RunFunctionResponse.FromString(response))
    with tempfile.NamedTemporaryFile("w", encoding="utf-8") as file:
        print(json.dumps({"name": "call", "request": request, "response": decoded}), file=file, flush=True)
        servers = [f"server-{index}={place}" for index, place in enumerate(places)]
        command = [sys.executable, "-B", str(shared / "tools/cpu-per-call"), file.name, "call", *servers]
        printed = subprocess.run(command, check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout
    return [float(figure) for figure in re.findall(r"([\d.]+) ms", printed)]
