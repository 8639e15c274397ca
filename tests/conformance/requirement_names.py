"""Gives a recorded call the requirement names that Bulkhead uses.

The original of environment-configs asks for `environment-config-N`, and that of extra-resources for each
entry's `into`. Bulkhead adds a digest of the selector, so that it never takes an answer to an older selector
for new. Here each name gets the digest of the selector that the original asked for, so a guest that asks for
anything else still fails.
"""

import json
from pathlib import Path
from typing import Any

# The guests that name their selectors, with what each digests before the name or the labels.
DIGESTED_FIELDS = {"environment-configs": [], "extra-resources": ["apiVersion", "kind", "namespace"]}
FNV_OFFSET = 0xCBF29CE484222325
FNV_PRIME = 0x100000001B3


def digest(guest: str, selector: dict[str, Any]) -> str:
    """As `requirement_name` in libs/selectors/src/fetch.rs has it, of the terms that the guest gives."""
    terms = [selector.get(field, "") for field in DIGESTED_FIELDS[guest]]
    if "matchLabels" in selector:
        terms += [term for label in sorted(selector["matchLabels"]["labels"].items()) for term in label]
    else:
        terms.append(selector["matchName"])
    state = FNV_OFFSET
    for byte in b"".join(term.encode() + b"\xff" for term in terms):
        state = (state ^ byte) * FNV_PRIME % 2**64
    return f"{state:016x}"


def renamed(guest: str, call: dict[str, Any]) -> dict[str, Any]:
    """Renames what the call asks for, and the answers to that, in place."""
    if guest in DIGESTED_FIELDS:
        asked = call.get("response", {}).get("requirements", {}).get("resources", {})
        answers = call["request"].get("requiredResources", {})
        for name in list(asked):
            ours = f"{name}-{digest(guest, asked[name])}"
            asked[ours] = asked.pop(name)
            if name in answers:
                answers[ours] = answers.pop(name)
    return call


def renamed_file(guest: str, calls: Path, scratch: Path) -> Path:
    """A file of calls for the guest: the recorded one, or a renamed copy in `scratch`."""
    if guest not in DIGESTED_FIELDS:
        return calls
    copy = scratch / calls.name
    lines = (json.dumps(renamed(guest, json.loads(line))) for line in calls.read_bytes().splitlines())
    copy.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    return copy
