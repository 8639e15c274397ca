"""Write a Bulkhead guest in Python.

A guest is a module `guest` with a function `compose(step: Step) -> None`, and optionally
`prepare(input: Any) -> bytes`. `print` goes to the host's debug log.

Import everything at the top of a module: the build takes a snapshot of the interpreter, and a
running guest has no files to import from.
"""

from bulkhead.document import Document
from bulkhead.error import StepError
from bulkhead.resources import COMPOSITE, Desired, Observed
from bulkhead.sources import Source
from bulkhead.step import Step

__all__ = ["COMPOSITE", "Desired", "Document", "Observed", "Source", "Step", "StepError"]
