"""The rig's registry, and the images that pods run."""

import contextlib
import json
import os
import socket
import subprocess
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from tests.cluster.api import wait_until
from tests.cluster.network import NODE_ADDRESS


@dataclass
class Image:
    root: Path
    entrypoint: list[str]


class Images:
    """The node's unpacked images, by reference."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._images: dict[str, Image] = {}
        self._lock = threading.Lock()

    def add(self, reference: str, image: Image) -> None:
        self._images[reference] = image

    def pull(self, reference: str) -> Image:
        with self._lock:
            if reference not in self._images:
                root = self._folder / str(len(self._images))
                root.mkdir(parents=True)
                files = crane("export", reference, "-")
                subprocess.run(["tar", "--extract", f"--directory={root}"], input=files, check=True)
                config = json.loads(crane("config", reference))["config"]
                self._images[reference] = Image(root, config["Entrypoint"])
            return self._images[reference]


def crane(*arguments: str | Path) -> bytes:
    result = subprocess.run(["crane", *arguments], capture_output=True, check=False)
    if result.returncode != 0:
        raise RuntimeError(f"crane {arguments[0]}: {result.stderr.decode()}")
    return result.stdout


@contextlib.contextmanager
def registry(folder: Path) -> Iterator[None]:
    """Serves on HTTPS's own port, where pods reach it. `folder` has the certificate's files."""
    os.environ["SSL_CERT_FILE"] = str(folder / "ca.crt")
    tls = {"certificate": str(folder / "tls.crt"), "key": str(folder / "tls.key")}
    config = {
        "version": "0.1",
        "http": {"addr": f"{NODE_ADDRESS}:443", "secret": "none", "tls": tls},
        "storage": {"filesystem": {"rootdirectory": str(folder / "registry")}},
    }
    (folder / "registry.yml").write_text(json.dumps(config))
    command = ["docker-registry", "serve", str(folder / "registry.yml")]
    with (
        (folder / "registry.log").open("w") as log,
        subprocess.Popen(command, stdout=log, stderr=log) as server,
    ):
        try:
            wait_until("the registry listens", lambda: listens(NODE_ADDRESS, 443))
            yield
        finally:
            server.kill()


def listens(address: str, port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((address, port)) == 0
