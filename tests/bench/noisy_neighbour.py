"""Measures what one tenant's load does to another's latency, and how weights divide the fuel."""

import argparse
import statistics
import tempfile
import time
from pathlib import Path
from typing import Any

from tests.bench import recorded
from tests.bench.calling import (
    DEADLINE_SECONDS,
    InFlight,
    connect,
    encode,
    fatal,
    hostile,
    resident_megabytes,
)
from tests.server import Server

POLICY = """
rules:
  - {name: heavy, tenants: [heavy], weight: 3}
  - {name: others, tenants: ["*"]}
"""
NOISY_CALLS = 64
QUIET_CALLS = 2000
PAUSE_SECONDS = 0.005
WEIGHING_SECONDS = 15


def latencies(send: Any, request: bytes) -> tuple[float, float]:
    """The median and the 99th percentile, in milliseconds. Any error ends the run."""
    times = []
    for _ in range(QUIET_CALLS):
        time.sleep(PAUSE_SECONDS)
        started = time.perf_counter()
        response = send(request, timeout=DEADLINE_SECONDS)
        times.append((time.perf_counter() - started) * 1e3)
        if message := fatal(response):
            raise SystemExit(f"the quiet tenant's call failed: {message}")
    percentiles = statistics.quantiles(times, n=100)
    return percentiles[49], percentiles[98]


def disturb(server: Server, shared: Path) -> None:
    send = connect(server)
    noise = [hostile("noisy", act) for act in ["loop", "allocation-bomb"] * (NOISY_CALLS // 2)]
    send(noise[1])
    for function in ["patch-and-transform", "kcl"]:
        name = recorded.CALLS[function][1]
        request = recorded.request(shared, function, name)
        request["observed"]["composite"]["resource"]["metadata"]["namespace"] = "quiet"
        alone = latencies(send, encode(request))
        with InFlight(send, noise):
            beside = latencies(send, encode(request))
        print(
            f"{name}: p50 and p99 alone {alone[0]:.2f}, {alone[1]:.2f} ms; beside {NOISY_CALLS} loops and"
            f" memory bombs {beside[0]:.2f}, {beside[1]:.2f} ms; no errors",
            flush=True,
        )
    print(f"most resident: {resident_megabytes(server, 'VmHWM'):.0f} MB")


def weigh(server: Server) -> None:
    """Every call burns the same fuel, so the answers count it."""
    send = connect(server)
    light = InFlight(send, [hostile("light", "loop", fuel="20M")] * 16)
    heavy = InFlight(send, [hostile("heavy", "loop", fuel="20M")] * 16)
    with light, heavy:
        time.sleep(WEIGHING_SECONDS)
        print(f"weights 3 and 1: fuel in the ratio {heavy.answered / light.answered:.2f} to 1")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, help="the bulkhead binary")
    parser.add_argument("shared", type=Path, help="the folder that has conformance/")
    parser.add_argument("guest_dir", type=Path, help="what `make own-guests` builds")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        policy = Path(folder, "policy.yaml")
        policy.write_text(POLICY, encoding="utf-8")
        flags = ["--insecure", "--guest-dir", args.guest_dir, "--policy", policy, "--memory-budget=2Gi"]
        with Server(args.binary, *flags) as server:
            disturb(server, args.shared)
            weigh(server)


if __name__ == "__main__":
    main()
