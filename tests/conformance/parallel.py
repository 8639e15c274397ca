"""Runs cases on every core, with the guests compiled once."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

from tests.server import Server

Case = TypeVar("Case")
Outcome = TypeVar("Outcome")


def compile_guests(binary: Path) -> None:
    """Fills the cache of compiled guests, or each of the first cases would compile its own copy."""
    with Server(binary, "--insecure"):
        pass


def on_every_core(run: Callable[[Case], Outcome], cases: Iterable[Case]) -> list[Outcome]:
    """The outcomes, in the order of the cases. Threads suffice, since `run` waits for a process."""
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return list(pool.map(run, cases))
