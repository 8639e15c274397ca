"""Measures small calls beside a bare HTTP/2 server, which reads the request and sends a stored answer."""

import argparse
import subprocess
from pathlib import Path
from typing import Any

from tests.bench import recorded
from tests.bench.measuring import answer, milliseconds, place_of
from tests.conformance.recordings import KCL_VERSION
from tests.server import Server

# Guests that do little, whose typical call should cost at most twice the bare server's.
SMALL_GUESTS = ["extra-resources", "sequencer", "status-transformer", "cidr"]

# What any call costs: an instance starts, finds no rule and no resource, and ends.
IDLE = {
    "observed": {"composite": {"resource": {"apiVersion": "example.org/v1", "kind": "App", "metadata": {}}}},
    "input": {"apiVersion": "sequencer.fn.crossplane.io/v1beta1", "kind": "Input", "rules": []},
}


def compare(label: str, request: dict[str, Any], server: Server, bare_server: Path, shared: Path) -> None:
    with subprocess.Popen([bare_server], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as bare:
        assert bare.stdin and bare.stdout
        try:
            with bare.stdin:
                bare.stdin.write(response := answer(server, request))
            bare_place = f"{bare.stdout.readline().decode().strip()}:{bare.pid}"
            ours, floor = milliseconds(shared, request, response, place_of(server), bare_place)
        finally:
            bare.kill()
    print(f"{label}: {ours:.3f} ms; bare server {floor:.3f} ms; ratio {ours / floor:.2f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, help="the bulkhead binary")
    parser.add_argument("shared", type=Path, help="the folder that has conformance/ and tools/")
    parser.add_argument("guest_dir", type=Path, help="what `make own-guests` builds")
    parser.add_argument("bare_server", type=Path, help="the program in tests/bench/bare-server")
    args = parser.parse_args()

    request = recorded.request(args.shared, "kcl", recorded.CALLS["kcl"][-1])
    request["observed"]["composite"]["resource"]["spec"]["region"] = "eu-west-1"
    # The old input stays inside the new one, so that the request keeps its size.
    spec = {"source": "bulkhead_example_guest.wasm", "input": request["input"]}
    request["input"] = {"kind": "Guest", "spec": spec}
    with Server(args.binary, "--insecure", KCL_VERSION, "--guest-dir", args.guest_dir) as server:
        compare("a guest that reads one field", request, server, args.bare_server, args.shared)
        compare("a guest with nothing to do", IDLE, server, args.bare_server, args.shared)
        for guest in SMALL_GUESTS:
            name, typical = recorded.typical(args.shared, guest)
            compare(f"{guest}, {name}", typical, server, args.bare_server, args.shared)


if __name__ == "__main__":
    main()
