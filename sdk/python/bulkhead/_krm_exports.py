"""Ties the module `guest` to the export of a KRM function."""

from collections.abc import Callable

import guest
from wit_world import exports

from bulkhead._running import attempt
from bulkhead.krm import ResourceList

_transform: Callable[[ResourceList], None] = guest.transform


class KrmRunner(exports.KrmRunner):
    def run(self) -> None:
        attempt(lambda: _transform(ResourceList()))
