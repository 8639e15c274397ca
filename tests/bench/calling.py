"""Makes requests for a tenant, and keeps them in flight."""

import os
import threading
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Self

import grpc
from crossplane.function.proto.v1 import run_function_pb2 as fn
from google.protobuf.json_format import ParseDict

from tests.server import Server

METHOD = "/apiextensions.fn.proto.v1.FunctionRunnerService/RunFunction"
HOSTILE = "bulkhead_hostile_guest.wasm"
# Crossplane's deadline for a reconcile.
DEADLINE_SECONDS = 120


def connect(server: Server) -> Any:
    """From request bytes to response bytes, on one connection, as Crossplane has."""
    options = [("grpc.enable_http_proxy", 0), ("grpc.max_receive_message_length", 64 << 20)]
    return grpc.insecure_channel(server.address, options).unary_unary(METHOD)


def encode(request: Mapping[str, Any]) -> bytes:
    return bytes(ParseDict(request, fn.RunFunctionRequest(), max_recursion_depth=400).SerializeToString())


def request_of(tenant: str, step_input: Mapping[str, Any], spec: Mapping[str, Any] | None = None) -> bytes:
    metadata = {"name": "app", "namespace": tenant}
    xr = {"apiVersion": "example.org/v1", "kind": "App", "metadata": metadata, "spec": spec or {}}
    return encode({"observed": {"composite": {"resource": xr}}, "input": step_input})


def hostile(tenant: str, act: object, **limits: str) -> bytes:
    spec = {"source": HOSTILE, "input": {"run": act}, "limits": limits}
    return request_of(tenant, {"kind": "Guest", "spec": spec})


def fatal(response: bytes) -> str | None:
    results = fn.RunFunctionResponse.FromString(response).results
    return next((result.message for result in results if result.severity == fn.SEVERITY_FATAL), None)


def cpu_seconds(server: Server) -> float:
    """The server's, with that of the children that it has waited for."""
    fields = Path(f"/proc/{server.process.pid}/stat").read_text().rpartition(")")[2].split()
    return sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")


def resident_megabytes(server: Server, field: str = "VmRSS") -> float:
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    return int(status.partition(f"{field}:")[2].split()[0]) / 1024


class InFlight:
    """Keeps each of some requests in flight, by sending it again as soon as it ends."""

    def __init__(self, send: Any, requests: list[bytes]) -> None:
        self.answered = 0
        self._send, self._requests = send, requests
        self._calls: dict[int, Any] = {}
        self._lock = threading.RLock()
        self._is_on = True

    def __enter__(self) -> Self:
        for index in range(len(self._requests)):
            self._start(index)
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._is_on = False
        for call in self._calls.values():
            call.cancel()

    def _start(self, index: int) -> None:
        with self._lock:
            if not self._is_on:
                return
            call = self._calls[index] = self._send.future(self._requests[index], timeout=DEADLINE_SECONDS)
        call.add_done_callback(self._restart(index))

    def _restart(self, index: int) -> Callable[[Any], None]:
        def ended(call: Any) -> None:
            self.answered += call.code() == grpc.StatusCode.OK
            self._start(index)

        return ended
