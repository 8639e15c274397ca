"""Calls a server as Crossplane does, with the messages of Crossplane's own SDK."""

import grpc
from crossplane.function.proto.v1 import run_function_pb2 as fn
from crossplane.function.proto.v1.run_function_pb2_grpc import FunctionRunnerServiceStub
from google.protobuf.json_format import ParseDict

HOSTILE = "bulkhead_hostile_guest.wasm"
MIRROR = "bulkhead_mirror_guest.wasm"

# Each channel has one connection of its own, straight to the server.
OPTIONS = [("grpc.enable_http_proxy", 0), ("grpc.use_local_subchannel_pool", 1)]


def channel(server, credentials=None):
    if credentials:
        return grpc.secure_channel(server.address, credentials, OPTIONS)
    return grpc.insecure_channel(server.address, OPTIONS)


def connect(server, credentials=None):
    return FunctionRunnerServiceStub(channel(server, credentials)).RunFunction


def request(**fields):
    return ParseDict(fields, fn.RunFunctionRequest())


def guest(source, given):
    return {"kind": "Guest", "spec": {"source": source, "input": given}}


def hostile(act):
    return request(input=guest(HOSTILE, {"run": act}))


def copying(name):
    """Has patch-and-transform copy the XR's name into a ConfigMap."""
    template = {
        "name": "map",
        "base": {"apiVersion": "v1", "kind": "ConfigMap"},
        "patches": [{"fromFieldPath": "metadata.name", "toFieldPath": "data.name"}],
    }
    xr = {"apiVersion": "example.org/v1", "kind": "App", "metadata": {"name": name}}
    return request(
        meta={"tag": "tag"},
        observed={"composite": {"resource": xr}},
        input={"kind": "Resources", "resources": [template]},
    )


def copied(response):
    assert not response.results
    return response.desired.resources["map"].resource["data"]["name"]


def fatal(response):
    return next((r.message for r in response.results if r.severity == fn.SEVERITY_FATAL), None)
