"""Asks a release of kcl-lib, the official implementation, and keeps its answers on disk."""

import hashlib
import json
import subprocess
import tempfile
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import Self

WORKER = Path(__file__).with_name("worker.py").absolute()


@dataclass(frozen=True)
class Answer:
    # The output as JSON, or None for an error.
    output: str | None
    printed: list[str]
    # The process died, or gave Rust's own message for a panic.
    has_crashed: bool = False


class Official:
    """The release that is installed in a virtual environment. One process answers until it crashes."""

    def __init__(self, environment: Path) -> None:
        self._python = environment.absolute() / "bin/python"
        self._cache = environment / "answers.jsonl"
        self._worker: subprocess.Popen[str] | None = None
        self._answers: dict[str, Answer] = {}

    def __enter__(self) -> Self:
        # Without this, a release that cannot start would seem to fail on every program.
        subprocess.run([self._python, "-c", "import kcl_lib.api"], check=True)
        if self._cache.exists():
            for key, *answer in map(json.loads, self._cache.read_text().splitlines()):
                self._answers[key] = Answer(*answer)
        self._folder = tempfile.TemporaryDirectory()
        return self

    def __exit__(self, *_: object) -> None:
        self._stop()
        self._folder.cleanup()

    def ask(self, source: str) -> Answer:
        key = hashlib.sha256(source.encode()).hexdigest()
        if key not in self._answers:
            answer = self._answers[key] = self._run(source)
            with self._cache.open("a") as cache:
                cache.write(json.dumps([key, *astuple(answer)]) + "\n")
        return self._answers[key]

    def _run(self, source: str) -> Answer:
        self._worker = self._worker or subprocess.Popen(
            [self._python, "-I", WORKER],
            cwd=self._folder.name,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
        )
        assert self._worker.stdin and self._worker.stdout
        print(json.dumps(source), file=self._worker.stdin, flush=True)
        line = self._worker.stdout.readline()
        if not line:
            self._stop()
            return Answer(None, [], has_crashed=True)
        answer = json.loads(line)
        output = None if answer["error"] else answer["json"]
        return Answer(output, answer["printed"].splitlines(), "RefCell already" in answer["error"])

    def _stop(self) -> None:
        if self._worker:
            self._worker.communicate()
            self._worker = None
