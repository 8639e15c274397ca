"""Measures Bulkhead's CPU time and memory on real calls, beside the originals if they are given."""

import argparse
import subprocess
import sys
from pathlib import Path

from tests.bench.recorded import CALLS, file_of
from tests.server import Server


def original(text: str) -> tuple[str, str]:
    function, _, where = text.partition("=")
    if function not in CALLS:
        raise argparse.ArgumentTypeError(f"begin with one of {', '.join(CALLS)}")
    return function, where


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, help="the bulkhead binary")
    parser.add_argument("shared", type=Path, help="the folder that has conformance/ and tools/")
    parser.add_argument(
        "originals",
        nargs="*",
        type=original,
        metavar="FUNCTION=HOST:PORT:PID",
        help="an original that runs on this machine with --insecure",
    )
    args = parser.parse_args()
    originals = dict(args.originals)

    with Server(args.binary, "--insecure") as server:
        for function, names in CALLS.items():
            print(function, flush=True)
            servers = [f"bulkhead={server.address}:{server.process.pid}"]
            if function in originals:
                servers.append(f"original={originals[function]}")
            tool = [sys.executable, "-B", args.shared / "tools/cpu-per-call"]
            calls = file_of(args.shared, function)
            for name in names:
                subprocess.run([*tool, calls, name, *servers], check=True)


if __name__ == "__main__":
    main()
