"""Waits for what happens in the background."""

import time

# Only a failing test waits this long, so it can be far above what a busy machine needs.
PATIENCE_SECONDS = 120


def eventually(holds):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not holds():
        assert time.monotonic() < deadline, f"it did not happen within {PATIENCE_SECONDS} seconds"
        time.sleep(0.05)
