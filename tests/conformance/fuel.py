"""Fails when a benchmark call takes more fuel than fuel.json records for it.

Fuel is the same on every machine, however busy, so this can guard speed where a clock cannot.
"""

import argparse
import json
import sys
from pathlib import Path
from typing import Any

from crossplane.function.proto.v1 import run_function_pb2 as fn
from google.protobuf.json_format import ParseDict

from tests.bench import recorded
from tests.bench.calling import connect, fatal
from tests.conformance.recordings import KCL_VERSION
from tests.server import Server

# By function, then by the name of a benchmark call.
RECORD = Path(__file__).with_suffix(".json")
ALLOWED_GROWTH = 0.05


def measure(server: Server, request: dict[str, Any]) -> int:
    """The fuel of a call whose input is already prepared."""
    # The host's search for a key costs by where the key stands.
    body = ParseDict(request, fn.RunFunctionRequest()).SerializeToString(deterministic=True)
    send = connect(server)
    for _ in range(2):
        logged = len(server.log)
        if message := fatal(send(body)):
            raise SystemExit(message)
        fuel: int = server.wait_for("ran", after=logged)["fuel"]
    return fuel


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, help="the bulkhead binary")
    parser.add_argument("shared", type=Path, help="the folder that has conformance/")
    parser.add_argument("--record", action="store_true", help="write what is measured to fuel.json")
    args = parser.parse_args()

    record: dict[str, dict[str, int]] = json.loads(RECORD.read_bytes())
    grown = 0
    with Server(args.binary, "--insecure", KCL_VERSION, "--debug") as server:
        for function, names in recorded.CALLS.items():
            for name in names:
                before = record[function][name]
                record[function][name] = fuel = measure(server, recorded.request(args.shared, function, name))
                has_grown = fuel > before * (1 + ALLOWED_GROWTH)
                grown += has_grown
                print(f"{function} {name}: {fuel:,}, recorded {before:,}{' GROWN' if has_grown else ''}")

    if args.record:
        RECORD.write_text(json.dumps(record, indent=2) + "\n", encoding="utf-8")
    elif grown:
        print(f"{grown} grew by over {ALLOWED_GROWTH:.0%}; if that is meant, run `make record-fuel`")
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
