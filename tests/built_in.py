"""Reads host/guests.toml, the table of built-in guests, so that no test keeps a list of its own."""

import tomllib
from pathlib import Path

TABLE = Path(__file__).parents[1] / "host/guests.toml"


def composition_guests() -> list[str]:
    """The names of the guests that run Composition steps.

    A server loads these before it is ready, and the package holds their native code. The other rows are
    KRM functions, which have no input kinds.
    """
    rows = tomllib.loads(TABLE.read_text(encoding="utf-8"))["guest"]
    return [row["name"] for row in rows if "kinds" in row]
