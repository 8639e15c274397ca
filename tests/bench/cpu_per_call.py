"""Measures Bulkhead's CPU time and memory on real calls, beside the originals if they are given."""

import argparse
import subprocess
import sys
from pathlib import Path

from tests.server import Server

# By function, the names of calls in conformance/calls/FUNCTION/compositions.jsonl.
CALLS = {
    "patch-and-transform": [
        "upbound-rds-pt/round-3/call-1",
        "upbound-eks-pt/round-3/call-1",
        "upbound-karpenter-pt/round-3/call-1",
    ],
    "kcl": [
        "mojaloop-route53-record/round-3/call-1",
        "upbound-eks-kcl/round-3/call-1",
        "mojaloop-env-oidc/round-3/call-1",
    ],
    "go-templating": ["upbound-network-gotpl/round-3/call-1"],
    "environment-configs": ["sthings-argo-init/round-3/call-2"],
    "auto-ready": ["upbound-eks-kcl/round-3/call-2"],
    "cel-filter": ["upbound-eks-pt-cel/round-3/call-2"],
}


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
            calls = args.shared / "conformance/calls" / function / "compositions.jsonl"
            for name in names:
                subprocess.run([*tool, calls, name, *servers], check=True)


if __name__ == "__main__":
    main()
