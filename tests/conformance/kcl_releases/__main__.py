"""Compares Bulkhead with three releases of official KCL, on generated programs that are dense in mutation.

Each program runs as a step under each release, and through `bulkhead kcl run` under one, in turn.
"""

import argparse
import sys
from collections import Counter
from pathlib import Path

import grpc

from tests.conformance.kcl_releases import ours
from tests.conformance.kcl_releases.generator import generate
from tests.conformance.kcl_releases.official import Official
from tests.conformance.kcl_releases.verdict import Verdict, judge
from tests.conformance.parallel import on_every_core
from tests.server import Server

# The releases of kcl-lib, and the --kcl-version that follows each.
RELEASES = {"0.12.3": "0.12.3", "0.12.5": "0.12.5", "0.13.2": "0.13"}

# The verdict on each seed, by the way in which Bulkhead ran it.
Verdicts = dict[str, dict[int, Verdict]]


def compare(binary: Path, address: str, environment: Path, seeds: range) -> Verdicts:
    version = RELEASES[environment.name]
    turn = list(RELEASES).index(environment.name)
    steps = {}
    commands = {}
    channel = grpc.insecure_channel(address, [("grpc.enable_http_proxy", 0)])
    with channel, Official(environment) as official:
        for seed in seeds:
            program = generate(seed)
            steps[seed] = judge(program, official.ask, ours.as_step(channel, version, program.source))
            if seed % len(RELEASES) == turn:
                is_ours = ours.through_command(binary, version, program.source)
                commands[seed] = judge(program, official.ask, is_ours)
    return {f"{environment.name}, as steps": steps, f"{environment.name}, through kcl run": commands}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, help="the bulkhead binary")
    parser.add_argument("kcl_lib", type=Path, help="a folder with a virtual environment for each release")
    parser.add_argument("--programs", type=int, default=300, help="how many (default: 300)")
    parser.add_argument("--first-seed", type=int, default=0)
    args = parser.parse_args()
    binary = args.binary.resolve()
    seeds = range(args.first_seed, args.first_seed + args.programs)

    with Server(binary, "--insecure") as server:
        outcomes = on_every_core(
            lambda release: compare(binary, server.address, args.kcl_lib / release, seeds), RELEASES
        )

    different: dict[int, list[str]] = {}
    for way, verdicts in (entry for outcome in outcomes for entry in outcome.items()):
        counts = Counter(verdicts.values())
        print(f"{way}: {len(verdicts)} programs")
        print(*(f"{counts[verdict]:7} {verdict.value}" for verdict in Verdict), sep="\n")
        for seed, verdict in verdicts.items():
            if verdict == Verdict.DIFFERENT:
                different.setdefault(seed, []).append(way)
    for seed, ways in sorted(different.items()):
        print(f"\nSeed {seed} differs from {'; '.join(ways)}:\n{generate(seed).source}")
    return 1 if different else 0


if __name__ == "__main__":
    sys.exit(main())
