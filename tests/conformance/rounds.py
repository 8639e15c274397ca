"""Compares `bulkhead render` with what Crossplane's reconciler made of real Compositions.

Each round of each Composition gives the same composed resources and XR status, or fails in the step
that Crossplane failed in.
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import yaml

from tests.conformance.corrections import corrected
from tests.conformance.parallel import compile_guests, on_every_core
from tests.conformance.recordings import KCL_VERSION

# The Compositions that cannot be compared, with the reason. Any other must match, and these must not.
LEFT_OUT = {
    "dip-postgres-cnpg": "it makes a random password, so no rounds are recorded",
}

# How Crossplane and `render` both name the step that failed, and say whether its function did.
FAILED_STEP = re.compile(r'pipeline step "(?P<step>[^"]*)"(?P<fatal> returned a fatal result)?')
# The Fatal results that the host gives for a guest that crashed, or that hit a limit.
SANDBOX_FAILURE = re.compile(r'guest "[^"]*" crashed|raise the limit with --')
RESOURCE_NAME = "crossplane.io/composition-resource-name"
DIFFERENCES_SHOWN = 5
MISSING = object()


def load_all(text: str) -> list[Any]:
    loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
    return [document for document in yaml.load_all(text, loader) if document]


def render(binary: Path, folder: Path, round_: dict[str, Any]) -> subprocess.CompletedProcess[str]:
    with tempfile.TemporaryDirectory() as scratch:
        xr, observed = Path(scratch, "xr.json"), Path(scratch, "observed.yaml")
        xr.write_text(json.dumps(round_["xr"]))
        observed.write_text("".join(f"---\n{json.dumps(item)}\n" for item in round_["observed"]))
        command: list[str | Path] = [binary, "render", xr, folder / "composition.yaml", KCL_VERSION]
        command += ["--observed-resources", observed, "--timeout", "10m"]
        for flag, name in [("--xrd", "xrd.yaml"), ("--required-resources", "required.yaml")]:
            if (folder / name).exists():
                command += [flag, folder / name]
        return subprocess.run(command, capture_output=True, encoding="utf-8", check=False)


def differences(path: str, got: object, want: object) -> Iterator[str]:
    if isinstance(got, dict) and isinstance(want, dict):
        for key in sorted(got.keys() | want.keys()):
            yield from differences(f"{path}.{key}", got.get(key, MISSING), want.get(key, MISSING))
    elif isinstance(got, list) and isinstance(want, list) and len(got) == len(want):
        for index, (got_item, want_item) in enumerate(zip(got, want, strict=True)):
            yield from differences(f"{path}[{index}]", got_item, want_item)
    # Python takes True for 1.
    elif got != want or isinstance(got, bool) != isinstance(want, bool):
        yield f"{path}: got {show(got)}, want {show(want)}"


def show(value: object) -> str:
    return "nothing" if value is MISSING else f"{value!r:.200}"


def by_name(resources: list[Any]) -> dict[str, Any]:
    return {item["metadata"]["annotations"][RESOURCE_NAME]: item for item in resources}


def failure(message: str) -> str | None:
    """Which step failed, and how. The rest of a message is each program's own wording."""
    found = FAILED_STEP.search(message)
    if found is None:
        return None
    return f"{'a Fatal result' if found['fatal'] else 'an error'} in step {found['step']!r}"


def check(ran: subprocess.CompletedProcess[str], want: dict[str, Any]) -> Iterator[str]:
    if "error" in want:
        # Warnings come first, and may name other steps.
        error = ("\n" + ran.stderr).rpartition("\nbulkhead: ")[2]
        wanted = failure(want["error"])
        if wanted is None:
            yield f"the recorded error names no step to compare: {show(want['error'])}"
        elif ran.returncode != 1 or failure(error) != wanted:
            yield f"got status {ran.returncode} and {show(error)}, want {wanted}"
        elif SANDBOX_FAILURE.search(error):
            yield f"the guest did not get to say what is wrong: {show(error)}"
    elif ran.returncode != 0:
        yield f"failed with status {ran.returncode}: {ran.stderr.strip()}"
    else:
        xr, *composed = load_all(ran.stdout)
        yield from differences("status", xr.get("status"), want["xr"].get("status"))
        yield from differences("composed", by_name(composed), by_name(want.get("composed") or []))


def compare(binary: Path, folder: Path) -> list[list[str]]:
    """For each recorded round of a Composition, its first differences."""
    recorded = folder / "rounds.json"
    rounds = json.loads(recorded.read_bytes()) if recorded.exists() else []
    found = (check(render(binary, folder, round_), round_["result"]) for round_ in rounds)
    return [list(islice(of_round, DIFFERENCES_SHOWN)) for of_round in found]


def faults(name: str, rounds: list[list[str]], listed: set[str]) -> Iterator[str]:
    if name in LEFT_OUT:
        if rounds and not any(rounds):
            yield f"{name}: it matches now, so take it out of LEFT_OUT"
        return
    if not rounds:
        yield f"{name}: it has no recorded rounds, and is not in LEFT_OUT"
    for number, found in enumerate(rounds, start=1):
        label = f"{name}/round-{number}"
        if label not in listed and found:
            yield "\n  ".join([label, *found])
        elif label in listed and not found:
            yield f"{label}: it matches, so take it out of corrected/"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, help="the bulkhead binary")
    parser.add_argument("conformance", type=Path, help="the folder that has compositions/")
    parser.add_argument("--only", default="", metavar="TEXT", help="folders with this in their name")
    args = parser.parse_args()
    binary = args.binary.resolve()
    folders = {folder.name: folder for folder in sorted(args.conformance.glob("compositions/*/"))}
    names = [name for name in folders if args.only in name]
    if not names:
        parser.error("there is no such Composition")

    compile_guests(binary)
    outcomes = dict(
        zip(names, on_every_core(lambda name: compare(binary, folders[name]), names), strict=True)
    )
    listed = corrected()
    found = [fault for name, rounds in outcomes.items() for fault in faults(name, rounds, listed)]
    for fault in found:
        print(fault)

    compared = [name for name in names if name not in LEFT_OUT]
    rounds = [round_ for name in compared for round_ in outcomes[name]]
    print(f"{rounds.count([])} of {len(rounds)} rounds match, in {len(compared)} Compositions")
    for name in compared:
        labels = [f"{name}/round-{number}" for number in range(1, len(outcomes[name]) + 1)]
        if count := len(listed.intersection(labels)):
            print(f"{name} differs in {count} rounds, where the original is wrong")
    for name in sorted(LEFT_OUT.keys() & names):
        print(f"{name} is left out: {LEFT_OUT[name]}")
    return 1 if found or not rounds else 0


if __name__ == "__main__":
    sys.exit(main())
