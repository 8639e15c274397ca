"""Failing a step on purpose."""

from bulkhead._checked import optional_text


class StepError(Exception):
    """Fails the step with a Fatal result. Users see the message, so keep secrets out of it.

    `at` is a JSON Pointer to the part of the input that is at fault.
    """

    def __init__(self, message: str, *, at: str | None = None) -> None:
        super().__init__(message)
        self.at = optional_text(at)
