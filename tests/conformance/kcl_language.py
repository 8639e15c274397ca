"""Runs KCL's recorded language cases through `bulkhead kcl run`, and so in the sandbox."""

import argparse
import json
import re
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

from tests.conformance.parallel import on_every_core

Case = dict[str, Any]
Ran = subprocess.CompletedProcess[str]

# The share of errors that must be at the recorded file and line.
WELL_PLACED = 0.95


def run(binary: Path, case: Case) -> Ran:
    command: list[str | Path] = [binary, "kcl", "run", *case["entries"]]
    command += [f"--argument={name}={value}" for name, value in case["options"].items()]
    for flag, value in case["flags"].items():
        command += [f"--{flag}"] if value is True else [f"--{flag}={item}" for item in value]
    with tempfile.TemporaryDirectory() as folder:
        for name, text in case["files"].items():
            Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, name).write_bytes(text.encode())
        ran = subprocess.run(command, cwd=folder, capture_output=True, check=False)
    # Decoded here, since text mode would change the line ends.
    return Ran(command, ran.returncode, ran.stdout.decode(), ran.stderr.decode())


def difference(case: Case, ran: Ran) -> str | None:
    expected = case["expect"]
    if "error" in expected:
        is_reported = ran.returncode == 1 and re.match(r"bulkhead: \w+ error: ", ran.stderr)
        return None if is_reported else f"status {ran.returncode} and {ran.stderr!r:.200}, want an error"
    if ran.returncode != 0:
        return ran.stderr.strip()
    want = expected.get("stdout", "") + expected["yaml"] + "\n"
    return None if ran.stdout == want else f"got {ran.stdout!r:.200}, want {want!r:.200}"


def is_well_placed(case: Case, ran: Ran) -> bool:
    error = case["expect"]["error"]
    return error["file"] is None or f"--> {error['file']}:{error['line']}:" in ran.stderr


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, help="the bulkhead binary")
    parser.add_argument("cases", type=Path, help="the folder conformance/kcl-language")
    parser.add_argument("--only", default="", metavar="TEXT", help="cases with this in their name")
    args = parser.parse_args()
    lines = (line for file in sorted(args.cases.glob("*.jsonl")) for line in file.read_bytes().splitlines())
    cases = [case for case in map(json.loads, lines) if args.only in case["name"]]
    if not cases:
        parser.error("there is no such case")

    # One runs alone, so that the others find the guest compiled.
    run_case = partial(run, args.binary.resolve())
    runs = list(zip(cases, [run_case(cases[0]), *on_every_core(run_case, cases[1:])], strict=True))

    failed = [f"{case['name']}: {found}" for case, ran in runs if (found := difference(case, ran))]
    placed = [is_well_placed(case, ran) for case, ran in runs if "error" in case["expect"]]
    print(*failed, f"{len(cases) - len(failed)} of {len(cases)} cases pass", sep="\n")
    print(f"{sum(placed)} of {len(placed)} errors are at the recorded file and line")
    return 0 if not failed and sum(placed) >= WELL_PLACED * len(placed) else 1


if __name__ == "__main__":
    sys.exit(main())
