#!/usr/bin/env python3
"""Compares `bulkhead render` with what Crossplane's reconciler made of real Compositions.

Each round of each Composition gives the same composed resources and XR status, or fails where
Crossplane failed. Compositions with a step that the binary has no guest for are left out.
Needs PyYAML.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any

import yaml  # type: ignore[import-untyped, unused-ignore]

# What `render` says of a step that no guest takes.
NO_GUEST = "which Bulkhead does not replace"
RESOURCE_NAME = "crossplane.io/composition-resource-name"
DIFFERENCES_SHOWN = 5
MISSING = object()


def load_all(text: str) -> list[Any]:
    loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
    return [document for document in yaml.load_all(text, loader) if document]


@cache
def has_guest(binary: Path, api_version: str, kind: str) -> bool:
    """Asks the binary, so that a new guest's Compositions are checked with no change here."""
    xr_type = {"apiVersion": "example.org/v1", "kind": "Probe"}
    given = {"apiVersion": api_version, "kind": kind}
    step = {"step": "probe", "functionRef": {"name": "other"}, "input": given}
    spec = {"compositeTypeRef": xr_type, "pipeline": [step]}
    with tempfile.TemporaryDirectory() as scratch:
        xr, composition = Path(scratch, "xr.json"), Path(scratch, "composition.json")
        xr.write_text(json.dumps({**xr_type, "metadata": {"name": "probe"}}))
        composition.write_text(json.dumps({"kind": "Composition", "spec": spec}))
        return NO_GUEST not in run([binary, "render", xr, composition]).stderr


def is_supported(binary: Path, step: dict[str, Any]) -> bool:
    given = step.get("input")
    if given is None:
        return "auto-ready" in step["functionRef"]["name"]
    uses_cel = any(field.startswith("celHealthCheck") for field in given)
    return not uses_cel and has_guest(binary, given.get("apiVersion", ""), given.get("kind", ""))


def run(command: list[str | Path]) -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, capture_output=True, encoding="utf-8", check=False)


def render(binary: Path, folder: Path, round_: dict[str, Any]) -> subprocess.CompletedProcess[str]:
    with tempfile.TemporaryDirectory() as scratch:
        xr, observed = Path(scratch, "xr.json"), Path(scratch, "observed.yaml")
        xr.write_text(json.dumps(round_["xr"]))
        observed.write_text("".join(f"---\n{json.dumps(item)}\n" for item in round_["observed"]))
        command: list[str | Path] = [binary, "render", xr, folder / "composition.yaml"]
        command += ["--observed-resources", observed, "--timeout", "10m"]
        for flag, name in [("--xrd", "xrd.yaml"), ("--required-resources", "required.yaml")]:
            if (folder / name).exists():
                command += [flag, folder / name]
        return run(command)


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


def check(ran: subprocess.CompletedProcess[str], want: dict[str, Any]) -> Iterator[str]:
    if "error" in want:
        # Any other failure, such as a crash, is not the one that Crossplane had.
        if ran.returncode != 1 or ("fatal result" in want["error"]) != ("fatal result" in ran.stderr):
            yield f"got status {ran.returncode} and {show(ran.stderr)}, want {show(want['error'])}"
    elif ran.returncode != 0:
        yield f"failed with status {ran.returncode}: {ran.stderr.strip()}"
    else:
        xr, *composed = load_all(ran.stdout)
        yield from differences("status", xr.get("status"), want["xr"].get("status"))
        yield from differences("composed", by_name(composed), by_name(want.get("composed") or []))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, help="the bulkhead binary")
    parser.add_argument("conformance", type=Path, help="the folder that has compositions/")
    parser.add_argument("--all", action="store_true", help="whatever functions the steps use")
    parser.add_argument("--only", default="", metavar="TEXT", help="folders with this in their name")
    args = parser.parse_args()
    binary = args.binary.resolve()

    passed = failed = compositions = skipped = 0
    for recorded in sorted(args.conformance.glob(f"compositions/*{args.only}*/rounds.json")):
        folder = recorded.parent
        composition = load_all((folder / "composition.yaml").read_text(encoding="utf-8"))[0]
        steps = composition["spec"]["pipeline"]
        if not args.all and not all(is_supported(binary, step) for step in steps):
            skipped += 1
            continue
        compositions += 1
        for number, round_ in enumerate(json.loads(recorded.read_bytes()), start=1):
            ran = render(binary, folder, round_)
            found = list(islice(check(ran, round_["result"]), DIFFERENCES_SHOWN))
            if found:
                failed += 1
                print(f"{folder.name}/round-{number}", *found, sep="\n  ")
            else:
                passed += 1

    print(f"{passed} of {passed + failed} rounds match, in {compositions} Compositions")
    print(f"{skipped} Compositions have a step with no guest and are left out")
    return 0 if passed and not failed else 1


if __name__ == "__main__":
    sys.exit(main())
