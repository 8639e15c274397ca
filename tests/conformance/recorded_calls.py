"""Replays the calls that the replaced functions answered, and compares Bulkhead's answers."""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.server import Server

# Each function under conformance/calls, with the fields of its input that Bulkhead lacks.
FUNCTIONS: dict[str, set[str]] = {
    "patch-and-transform": set(),
    "environment-configs": set(),
    "kcl": set(),
    "auto-ready": set(),
    "cel-filter": set(),
    "go-templating": set(),
}


def replay(binary: Path, shared: Path, function: str, *flags: str) -> bool:
    files = sorted((shared / "conformance/calls" / function).glob("*.jsonl"))
    calls = [line for file in files for line in file.read_bytes().splitlines() if line]
    lacking = FUNCTIONS[function]
    kept = [call for call in calls if lacking.isdisjoint(json.loads(call)["request"].get("input", {}))]
    print(f"{function}: {len(kept)} of {len(calls)} calls", flush=True)

    # A recorded call with no input was meant for this function too.
    with (
        Server(binary, "--insecure", "--default-guest", function, *flags) as server,
        tempfile.TemporaryDirectory() as scratch,
    ):
        file = Path(scratch, function)
        file.write_bytes(b"\n".join(kept))
        command = [sys.executable, "-B", str(shared / "tools/replay"), server.address, str(file)]
        return subprocess.run(command, check=False).returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, help="the bulkhead binary")
    parser.add_argument("shared", type=Path, help="the folder that has conformance/ and tools/")
    parser.add_argument("--only", choices=FUNCTIONS, help="one function's calls")
    args = parser.parse_args()
    functions = [args.only] if args.only else FUNCTIONS
    passed = [replay(args.binary, args.shared, function) for function in functions]
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
