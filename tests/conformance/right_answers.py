"""Runs the cases whose right answers are written down, where the originals' answers are wrong or missing."""

import argparse
import subprocess
import sys
from pathlib import Path

from tests.conformance.parallel import compile_guests, on_every_core

# The cases that need what Bulkhead lacks. Any other must pass, and these must not.
NOT_YET = {
    "kcl-long-string-0.12.3": "there is no --kcl-version",
    "kcl-long-string-0.12.5": "there is no --kcl-version",
    "kcl-long-string-no-version": "long strings that KCL's releases read differently are not refused",
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, help="the bulkhead binary")
    parser.add_argument("shared", type=Path, help="the folder that has cases/ and tools/")
    args = parser.parse_args()
    cases = sorted(args.shared.glob("cases/right/*/"))
    if not cases:
        parser.error("there are no cases")

    def run(case: Path) -> subprocess.CompletedProcess[str]:
        command = [sys.executable, "-B", args.shared / "tools/cases", args.binary.resolve(), case]
        return subprocess.run(command, stdout=subprocess.PIPE, encoding="utf-8", check=False)

    compile_guests(args.binary)
    passed = 0
    is_as_expected = True
    for case, ran in zip(cases, on_every_core(run, cases), strict=True):
        has_passed = ran.returncode == 0
        passed += has_passed
        if case.name in NOT_YET and not has_passed:
            print(f"{case.name} fails: {NOT_YET[case.name]}")
        elif case.name in NOT_YET:
            print(f"{case.name} passes now, so take it out of NOT_YET")
            is_as_expected = False
        elif not has_passed:
            print(ran.stdout, end="")
            is_as_expected = False
    print(f"{passed} of {len(cases)} cases give the right answer")
    return 0 if is_as_expected else 1


if __name__ == "__main__":
    sys.exit(main())
