"""Runs `bulkhead serve` for the suites that call it."""

import json
import subprocess
import threading
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self

# Long enough to compile every built-in guest on a busy machine.
PATIENCE_SECONDS = 240


class Server:
    """A server on a free loopback port, which is ready on entry and killed on exit."""

    def __init__(
        self,
        binary: Path,
        *flags: str | Path,
        launcher: Sequence[str] = (),
        env: Mapping[str, str] | None = None,
        metrics_address: str | None = "127.0.0.1:0",
        webhook: bool = False,
    ) -> None:
        self.first_message = "webhook listening" if webhook else "listening"
        metrics = [f"--metrics-address={metrics_address}"] if metrics_address else []
        command = ["webhook"] if webhook else metrics
        self.command = [*launcher, binary, *command, "--address=127.0.0.1:0", *flags]
        self.env = env
        self.log: list[dict[str, Any]] = []
        self._logged = threading.Condition()
        self._log_ended = False

    def __enter__(self) -> Self:
        self.process = subprocess.Popen(self.command, env=self.env, stderr=subprocess.PIPE, encoding="utf-8")
        threading.Thread(target=self._read_log, daemon=True).start()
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

    def wait_for(self, message: str, after: int = 0) -> dict[str, Any]:
        """The first log entry with this message, passing over the first `after` entries."""

        def find() -> dict[str, Any] | None:
            return next((entry for entry in self.log[after:] if entry.get("message") == message), None)

        with self._logged:
            self._logged.wait_for(lambda: find() or self._log_ended, PATIENCE_SECONDS)
            if entry := find():
                return entry
        raise RuntimeError(f"the server never logged {message!r}; it logged {self.log[-10:]}")

    def _read_log(self) -> None:
        for line in self.process.stderr or ():
            with self._logged:
                self.log.append(json.loads(line) if line.startswith("{") else {"text": line})
                self._logged.notify_all()
        with self._logged:
            self._log_ended = True
            self._logged.notify_all()
