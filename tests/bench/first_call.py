"""Measures the CPU time of a KCL program's first call, which prepares it."""

import argparse
from pathlib import Path

from tests.bench import recorded
from tests.bench.calling import connect, cpu_seconds, encode, fatal
from tests.conformance.recordings import KCL_VERSION
from tests.server import Server

PROGRAMS = 200


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, help="the bulkhead binary")
    parser.add_argument("shared", type=Path, help="the folder that has conformance/")
    args = parser.parse_args()
    with Server(args.binary, "--insecure", KCL_VERSION) as server:
        send = connect(server)
        for name in recorded.CALLS["kcl"]:
            request = recorded.request(args.shared, "kcl", name)
            spec, before = request["input"]["spec"], cpu_seconds(server)
            source = spec["source"]
            for number in range(PROGRAMS):
                spec["source"] = f"{source}\n# {number}"
                if message := fatal(send(encode(request))):
                    raise SystemExit(message)
            print(f"{name}: first call {(cpu_seconds(server) - before) / PROGRAMS * 1e3:.1f} ms")


if __name__ == "__main__":
    main()
