"""Ties the module `guest` to the exports of a pipeline's step."""

import json
from collections.abc import Callable
from typing import Any

import guest
from wit_world import exports

from bulkhead._running import attempt
from bulkhead.step import Step

_compose: Callable[[Step], None] = guest.compose
_prepare: Callable[[Any], bytes] = getattr(guest, "prepare", lambda _: b"")


class Runner(exports.Runner):
    def run(self) -> None:
        attempt(lambda: _compose(Step()))


class Preparer(exports.Preparer):
    def prepare(self, input: str | None) -> bytes:
        return attempt(lambda: bytes(_prepare(json.loads(input or "{}"))))
