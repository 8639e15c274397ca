"""Runs `bulkhead serve` for the suites that call it."""

import json
import os
import select
import subprocess
import threading
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self

# Long enough to compile every built-in guest on a busy machine.
PATIENCE_SECONDS = 600

Entry = dict[str, Any]


class Log:
    """What a process writes to `write_end`, as one entry a line."""

    def __init__(self) -> None:
        self._read_end, self.write_end = os.pipe()
        os.set_blocking(self._read_end, False)
        self._entries: list[Entry] = []
        self._unfinished_line = b""
        self._has_ended = False
        self._changed = threading.Condition()
        threading.Thread(target=self._follow, daemon=True).start()

    def entries(self) -> list[Entry]:
        """All that has been written so far, however far behind the thread that follows the pipe is."""
        with self._changed:
            self._read_available()
            return self._entries

    def wait_for(self, message: str, after: int) -> Entry:
        def find() -> Entry | None:
            return next((entry for entry in self._entries[after:] if entry.get("message") == message), None)

        with self._changed:
            self._changed.wait_for(lambda: find() or self._has_ended, PATIENCE_SECONDS)
            if entry := find():
                return entry
        raise RuntimeError(f"the server never logged {message!r}; it logged {self._entries[-10:]}")

    def _follow(self) -> None:
        """Keeps the pipe empty, since a full one would stop the process."""
        readable = select.poll()
        readable.register(self._read_end, select.POLLIN)
        while not self._has_ended:
            readable.poll()
            self.entries()
        os.close(self._read_end)

    def _read_available(self) -> None:
        while not self._has_ended:
            try:
                chunk = os.read(self._read_end, 1 << 16)
            except BlockingIOError:
                return
            self._has_ended = not chunk
            *lines, self._unfinished_line = (self._unfinished_line + chunk).split(b"\n")
            for line in map(bytes.decode, lines):
                self._entries.append(json.loads(line) if line.startswith("{") else {"text": line})
            self._changed.notify_all()


class Server:
    """A server on a free loopback port, which is ready on entry and killed on exit."""

    def __init__(
        self,
        binary: Path,
        *flags: str | Path,
        launcher: Sequence[str] = (),
        env: Mapping[str, str] | None = None,
        host: str = "127.0.0.1",
        metrics_address: str | None = "127.0.0.1:0",
        webhook: bool = False,
    ) -> None:
        self.first_message = "webhook listening" if webhook else "listening"
        metrics = [f"--metrics-address={metrics_address}"] if metrics_address else []
        command = ["webhook"] if webhook else metrics
        self.command = [*launcher, binary, *command, f"--address={host}:0", *flags]
        self.env = env
        self._log = Log()

    def __enter__(self) -> Self:
        try:
            self.process = subprocess.Popen(self.command, env=self.env, stderr=self._log.write_end)
        finally:
            os.close(self._log.write_end)
        try:
            listening = self.wait_for(self.first_message)
            self.address: str = listening["address"]
            self.metrics_address: str | None = listening.get("metrics_address")
            self.wait_for("ready")
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.wait()

    @property
    def log(self) -> list[Entry]:
        """Every entry that the server has written by now."""
        return self._log.entries()

    def wait_for(self, message: str, after: int = 0) -> Entry:
        """The first log entry with this message, passing over the first `after` entries."""
        return self._log.wait_for(message, after)
