"""Runs a real OCI registry, Debian's `docker-registry`, on loopback."""

import base64
import json
import re
import socket
import subprocess
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

from tests.ports import reserve_port

USERNAME = "team"
PASSWORD = "correct horse"
PASSWORD_BCRYPT = "$2a$04$abcdefghijklmnopqrstuujydOTSfIH/d5oUHpsygqV5X9xJLQc6e"

WASM_CONFIG = "application/vnd.wasm.config.v0+json"


class Registry:
    """A registry that keeps its files in `folder`. It listens on entry and is killed on exit.

    With `tls`, a folder of ca.crt, tls.crt and tls.key, it speaks TLS. With `auth`, that section of
    its configuration, it asks for credentials, which are USERNAME and PASSWORD.
    """

    def __init__(self, folder: Path, tls: Path | None = None, auth: Mapping[str, Any] | None = None) -> None:
        self._reservation = reserve_port()
        self.port: int = self._reservation.getsockname()[1]
        self.host = f"127.0.0.1:{self.port}"
        self.folder = folder
        self.ca = tls / "ca.crt" if tls else None
        self.docker_config = folder / "docker/config.json"
        self.docker_config.parent.mkdir(parents=True)
        login = base64.b64encode(f"{USERNAME}:{PASSWORD}".encode()).decode()
        self.docker_config.write_text(json.dumps({"auths": {self.host: {"auth": login}} if auth else {}}))

        http: dict[str, Any] = {"addr": self.host, "secret": "none"}
        if tls:
            http["tls"] = {"certificate": str(tls / "tls.crt"), "key": str(tls / "tls.key")}
        storage = {"filesystem": {"rootdirectory": str(folder / "data")}}
        config = {"version": "0.1", "log": {"level": "error"}, "http": http, "storage": storage}
        (folder / "config.yml").write_text(json.dumps(config | ({"auth": auth} if auth else {})))

    @classmethod
    def with_password(cls, folder: Path, tls: Path) -> Self:
        (folder / "htpasswd").write_text(f"{USERNAME}:{PASSWORD_BCRYPT}\n")
        return cls(folder, tls, {"htpasswd": {"realm": "tests", "path": str(folder / "htpasswd")}})

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()
        self._reservation.close()

    def start(self) -> None:
        """Also starts it again after `kill`, on the same port and with the same content."""
        with (self.folder / "log").open("a") as log:
            command = ["docker-registry", "serve", str(self.folder / "config.yml")]
            self.process = subprocess.Popen(command, stdout=log, stderr=log)
        while self.process.poll() is None:
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", self.port)) == 0:
                    return
            time.sleep(0.02)
        raise RuntimeError(f"the registry did not start: {(self.folder / 'log').read_text()}")

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    @property
    def flags(self) -> list[str]:
        """What lets Bulkhead reach it. They hold no credentials: `docker_config` does."""
        return [f"--registry-ca={self.ca}" if self.ca else f"--plain-http-registry={self.host}"]

    def requests(self) -> list[str]:
        """What Bulkhead has asked for, each as `METHOD PATH`."""
        return re.findall(r'"(\w+ \S+) HTTP/.*"bulkhead/', (self.folder / "log").read_text())

    def oras(self, *arguments: str, cwd: Path | None = None) -> str:
        """Runs `oras` with the flags and credentials for this registry, and gives what it prints."""
        transport = f"--ca-file={self.ca}" if self.ca else "--plain-http"
        command = ["oras", *arguments, transport, f"--registry-config={self.docker_config}"]
        return subprocess.run(command, cwd=cwd, stdout=subprocess.PIPE, text=True, check=True).stdout

    def push(
        self, name: str, file: Path, layer_type: str = "application/wasm", config_type: str = WASM_CONFIG
    ) -> str:
        """Pushes a file as the one layer of `REPOSITORY:TAG`, and gives the manifest's digest."""
        config = self.folder / "artifact-config.json"
        config.write_text(json.dumps({"architecture": "wasm", "os": "wasip2"}))
        arguments = [f"{self.host}/{name}", f"{file.name}:{layer_type}", f"--config={config}:{config_type}"]
        return str(json.loads(self.oras("push", *arguments, "--format=json", cwd=file.parent))["digest"])
