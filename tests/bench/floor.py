"""Measures a user's guest that reads one field of the largest call, beside a bare HTTP/2 server."""

import argparse
import subprocess
from pathlib import Path

from tests.bench import recorded
from tests.bench.measuring import answer, milliseconds, place_of
from tests.conformance.recordings import KCL_VERSION
from tests.server import Server


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, help="the bulkhead binary")
    parser.add_argument("shared", type=Path, help="the folder that has conformance/ and tools/")
    parser.add_argument("guest_dir", type=Path, help="what `make own-guests` builds")
    parser.add_argument("bare_server", type=Path, help="the example of that name")
    args = parser.parse_args()

    request = recorded.request(args.shared, "kcl", recorded.CALLS["kcl"][-1])
    request["observed"]["composite"]["resource"]["spec"]["region"] = "eu-west-1"
    # The old input stays inside the new one, so that the request keeps its size.
    spec = {"source": "bulkhead_example_guest.wasm", "input": request["input"]}
    request["input"] = {"kind": "Guest", "spec": spec}
    with (
        Server(args.binary, "--insecure", KCL_VERSION, "--guest-dir", args.guest_dir) as server,
        subprocess.Popen([args.bare_server], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as bare,
    ):
        assert bare.stdin and bare.stdout
        try:
            with bare.stdin:
                bare.stdin.write(response := answer(server, request))
            bare_place = f"{bare.stdout.readline().decode().strip()}:{bare.pid}"
            ours, floor = milliseconds(args.shared, request, response, place_of(server), bare_place)
        finally:
            bare.kill()
    print(
        f"a guest that reads one field: {ours:.3f} ms; bare server {floor:.3f} ms; ratio {ours / floor:.2f}"
    )


if __name__ == "__main__":
    main()
