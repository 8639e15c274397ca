"""Replays the calls that the replaced functions answered, and compares Bulkhead's answers."""

import argparse
import subprocess
import sys
import tempfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from tests.built_in import composition_guests
from tests.conformance.corrections import list_of
from tests.conformance.parallel import compile_guests, on_every_core
from tests.conformance.recordings import KCL_VERSION, recordings
from tests.conformance.requirement_names import renamed_file
from tests.server import Server


@dataclass
class Replayed:
    passed: bool
    report: str


def replay(binary: Path, shared: Path, guest: str, *flags: str) -> Replayed:
    recorded = recordings(shared / "conformance")[guest]
    # A recorded call with no input was meant for this function too.
    with (
        tempfile.TemporaryDirectory() as scratch,
        Server(binary, "--insecure", KCL_VERSION, "--default-guest", guest, *flags) as server,
    ):
        files = [renamed_file(guest, file, Path(scratch)) for file in recorded]
        command: list[str | Path] = [sys.executable, "-B", shared / "tools/replay", server.address, *files]
        if corrected := list_of(guest):
            command += ["--except", corrected]
        ran = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)
        causes = Counter(entry["cause"] for entry in server.log if entry.get("message") == "failed")

    # The tool takes any Fatal result for a recorded one. The log tells a guest's own refusal, `error`,
    # from a crash or a limit, which is not the failure that the original had.
    del causes["error"]
    report = f"{guest}: {ran.stdout}"
    report += "".join(f"{guest}: {count} runs ended in `{cause}`\n" for cause, count in causes.items())
    return Replayed(ran.returncode == 0 and not causes, report)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, help="the bulkhead binary")
    parser.add_argument("shared", type=Path, help="the folder that has conformance/ and tools/")
    parser.add_argument("--only", choices=composition_guests(), help="one guest's calls")
    args = parser.parse_args()

    recorded = recordings(args.shared / "conformance")
    guests = [args.only] if args.only else composition_guests()
    for guest in guests:
        if guest not in recorded:
            print(f"{guest}: there are no recorded calls")
    compile_guests(args.binary)
    outcomes = on_every_core(
        lambda guest: replay(args.binary, args.shared, guest),
        [guest for guest in guests if guest in recorded],
    )
    print(*(outcome.report for outcome in outcomes), sep="", end="")
    return 0 if outcomes and all(outcome.passed for outcome in outcomes) else 1


if __name__ == "__main__":
    sys.exit(main())
