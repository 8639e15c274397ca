"""Runs the recorded cases of kpt, its catalog and krm-kcl through `bulkhead fn`."""

import argparse
import difflib
import json
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import yaml

from tests.conformance.parallel import on_every_core

Case = dict[str, Any]
Ran = subprocess.CompletedProcess[str]

# Each names the one expectation that cannot hold. The rest of the case must, and that one must not.
CANNOT_HOLD = {
    "catalog/tests/set-labels/configmap-config": (
        "fn-config.yaml",
        "kpt adds a last line end to a file that no function changed, and Bulkhead does not touch it",
    ),
    "catalog/tests/set-labels/empty-list/simple": (
        "Kptfile",
        "it has no last line end, and gets one with the status that kpt has since come to write",
    ),
}


def run(binary: Path, arguments: list[str], folder: Path, stdin: str = "") -> Ran:
    command = [str(binary), "fn", *arguments]
    ran = subprocess.run(command, cwd=folder, input=stdin.encode(), capture_output=True, check=False)
    # Decoded here, since text mode would change the line ends.
    return Ran(command, ran.returncode, ran.stdout.decode(), ran.stderr.decode())


def write_files(folder: Path, files: dict[str, str]) -> None:
    folder.mkdir(exist_ok=True)
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())


def diff(want: str | None, got: str | None) -> str:
    old, new = ((text if text is not None else "(no file)").splitlines(keepends=True) for text in (want, got))
    return "".join(list(difflib.unified_diff(old, new, "want", "got", n=1))[:30])


def package_faults(binary: Path, case: Case) -> Iterator[tuple[str, str]]:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, case["name"].rpartition("/")[2])
        write_files(folder, case["files"])
        runs = [run(binary, case["args"], folder)]
        for arguments in case.get("pipe", []):
            runs.append(run(binary, arguments, folder, runs[-1].stdout))
        found = (path for path in folder.rglob("*") if path.is_file())
        files = {str(path.relative_to(folder)): path.read_bytes().decode() for path in found}
        results_file = Path(scratch, "results/results.yaml")
        results = results_file.read_text() if results_file.exists() else ""

    # Upstream's runner does the same to durations and to its own folder, which holds the results.
    stderr = re.sub(r" in [0-9.]+m?s", " in 0s", "".join(ran.stderr for ran in runs))
    stderr = stderr.replace("../results/", "results/")
    stdout = runs[-1].stdout
    if case["name"].startswith("catalog/") and "Kptfile" in files:
        files["Kptfile"] = re.sub(r"^status:\n(?: .*\n|\n)*", "", files["Kptfile"], flags=re.MULTILINE)

    if runs[-1].returncode != case["exit"]:
        yield "exit", f"{runs[-1].returncode}, after:\n{stderr}"
    for name in sorted(files.keys() | case["files_after"].keys()):
        if files.get(name) != case["files_after"].get(name):
            yield name, diff(case["files_after"].get(name), files.get(name))
    if "results" in case and results.strip() != case["results"].strip():
        yield "results", diff(case["results"], results)
    if case.get("stdout", stdout) != stdout:
        yield "stdout", diff(case["stdout"], stdout)
    if case.get("stdout_contains", "") not in stdout:
        yield "stdout", diff(case["stdout_contains"], stdout)
    if not has_lines(stderr, case.get("stderr_contains", "")):
        yield "stderr", diff(case["stderr_contains"], stderr)


def has_lines(text: str, wanted: str) -> bool:
    """Whether each line is there, in order. Upstream dropped lines about its container runtime."""
    pattern = r"(?s:.*?)".join(map(re.escape, wanted.splitlines()))
    return re.search(pattern, text) is not None


def kcl_faults(binary: Path, case: Case) -> Iterator[tuple[str, str]]:
    given = {"kind": "ResourceList", "items": case["items"], "functionConfig": case["function_config"]}
    with tempfile.TemporaryDirectory() as folder:
        write_files(Path(folder), case.get("files", {}))
        ran = run(
            binary, ["run"], Path(folder), json.dumps({"apiVersion": "config.kubernetes.io/v1", **given})
        )
    if ran.returncode != int(case["fails"]):
        yield "exit", f"{ran.returncode}, after:\n{ran.stderr}"
    elif case.get("error_contains", "") not in ran.stderr:
        yield "stderr", diff(case["error_contains"], ran.stderr)
    elif not case["fails"] and (items := yaml.safe_load(ran.stdout)["items"]) != case["items_after"]:
        yield "items", diff(yaml.dump(case["items_after"]), yaml.dump(items))


def check(binary: Path, cases: list[Case], faults: Callable[[Path, Case], Iterator[tuple[str, str]]]) -> int:
    """Prints what went wrong, and gives the number of cases that it went wrong in."""

    def faults_of(case: Case) -> dict[str, str]:
        return dict(faults(binary, case))

    # One runs alone, so that the others find the guest compiled.
    outcomes = [*map(faults_of, cases[:1]), *on_every_core(faults_of, cases[1:])]
    failed = excused = 0
    for case, found in zip(cases, outcomes, strict=True):
        if case["name"] in CANNOT_HOLD:
            part, reason = CANNOT_HOLD[case["name"]]
            if found.pop(part, None) is None:
                found[part] = "it holds now, so take it off the list"
            elif not found:
                print(f"{case['name']}: {part} cannot hold: {reason}")
                excused += 1
        for part, fault in found.items():
            print(f"{case['name']}: {part}: {fault}")
        failed += bool(found)
    print(f"{len(cases) - failed - excused} of {len(cases)} cases pass, and {excused} cannot")
    return failed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, help="the bulkhead binary")
    parser.add_argument("cases", type=Path, help="the folder conformance/krm")
    parser.add_argument("--only", default="", metavar="TEXT", help="cases with this in their name")
    args = parser.parse_args()
    failed = 0
    for file, faults in [("packages.jsonl", package_faults), ("kcl-run.jsonl", kcl_faults)]:
        cases = map(json.loads, (args.cases / file).read_bytes().splitlines())
        print(f"{file}:")
        failed += check(args.binary.resolve(), [case for case in cases if args.only in case["name"]], faults)
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
