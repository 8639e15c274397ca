"""Finds the recorded calls of the function that each built-in guest replaces."""

from pathlib import Path

from tests.built_in import composition_guests

# The release of KCL that function-kcl has which is nearest to the recordings' own, 0.12.4.
KCL_VERSION = "--kcl-version=0.12.5"


def recordings(conformance: Path) -> dict[str, list[Path]]:
    """The files of calls, by guest.

    Every function under calls/ must have a guest. One under more-calls/ counts once it has a guest.
    """
    guests = composition_guests()
    required = {folder.name for folder in conformance.glob("calls/*/")}
    if not required:
        raise SystemExit(f"there are no recorded calls in {conformance}")
    if orphans := required.difference(guests):
        raise SystemExit(f"no built-in guest answers the recorded calls of {', '.join(sorted(orphans))}")

    def files_of(guest: str) -> list[Path]:
        folders = [conformance / "calls" / guest, conformance / "more-calls" / guest]
        return sorted(file for folder in folders for file in folder.glob("*.jsonl"))

    return {guest: files for guest in guests if (files := files_of(guest))}
