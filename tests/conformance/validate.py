"""Holds `bulkhead validate` to the originals: no error in an input that one of them ran well.

It checks the real Compositions, and the input of each recorded call. It also counts how many of the
inputs that an original always refused get an error with no XR.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from tests.conformance.corrections import corrected
from tests.conformance.recordings import KCL_VERSION

# Steps need a name that says whose they are, since some recorded inputs have a wrong apiVersion.
OURS = {"name": "function-bulkhead"}
# Stands for whatever made the desired resources of a recorded call.
EARLIER = {"step": "earlier", "functionRef": {"name": "function-other"}}
XR_TYPE = {"apiVersion": "example.org/v1", "kind": "App"}


def validate(binary: Path, paths: list[Path]) -> Any:
    command: list[str | Path] = [binary, "validate", "--output=json", KCL_VERSION, *paths]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=False).stdout)


def failures(result: Any) -> list[Any]:
    return [finding for finding in result["findings"] if finding["severity"] != "warning"]


def check_compositions(binary: Path, conformance: Path) -> int:
    ran_well = [
        rounds.parent / "composition.yaml"
        for rounds in sorted(conformance.glob("compositions/*/rounds.json"))
        if any("error" not in round_["result"] for round_ in json.loads(rounds.read_bytes()))
    ]
    result = validate(binary, ran_well)
    for finding in failures(result):
        print("{file}:{line}:{column}: {message}".format_map(finding))
    print(f"{len(failures(result))} false errors in {len(ran_well)} Compositions: {result['summary']}")
    return len(failures(result))


def check_calls(binary: Path, folder: Path) -> int:
    names: dict[str, str] = {}
    ran_well = set()
    left_out = corrected(folder.name)
    for file in sorted(folder.glob("*.jsonl")):
        for call in map(json.loads, file.read_bytes().splitlines()):
            if "wrong" in call or call["name"] in left_out:
                continue
            given, response = json.dumps(call["request"].get("input"), sort_keys=True), call.get("response")
            names.setdefault(given, f"{file.stem}: {call['name']}")
            if not response or any(
                it.get("severity") == "SEVERITY_FATAL" for it in response.get("results", [])
            ):
                continue
            # A step that asks for something may still fail once it has the answer.
            if not response.get("requirements") or call["request"].get("requiredResources"):
                ran_well.add(given)

    with tempfile.TemporaryDirectory() as scratch:
        for index, given in enumerate(names):
            steps = [EARLIER, {"step": "recorded", "functionRef": OURS, "input": json.loads(given)}]
            composition = {"kind": "Composition", "spec": {"compositeTypeRef": XR_TYPE, "pipeline": steps}}
            Path(scratch, f"{index}.json").write_text(json.dumps(composition))
        found = failures(validate(binary, [Path(scratch)]))
    inputs = list(names)
    refused = {inputs[int(Path(finding["file"]).stem)]: finding for finding in found}
    false = sorted(refused.keys() & ran_well)
    for given in false:
        print(f"{folder.name}/{names[given]}: {refused[given]['field']}: {refused[given]['message']}")
    print(
        f"{folder.name}: {len(false)} false errors in {len(ran_well)} inputs that ran well; "
        f"{len(refused) - len(false)} of the other {len(names) - len(ran_well)} get an error"
    )
    return len(false)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, help="the bulkhead binary")
    parser.add_argument("conformance", type=Path, help="the folder that has compositions/ and calls/")
    args = parser.parse_args()
    false = check_compositions(args.binary, args.conformance)
    false += sum(check_calls(args.binary, folder) for folder in sorted(args.conformance.glob("calls/*/")))
    return 1 if false else 0


if __name__ == "__main__":
    sys.exit(main())
