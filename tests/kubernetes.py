"""Runs a real kube-apiserver and its etcd on loopback, with no nodes and no controllers."""

import contextlib
import http.client
import json
import ssl
import subprocess
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tests.ports import reserve_port
from tests.server import PATIENCE_SECONDS

TOKEN = "admin-of-this-test"


@dataclass
class Reply:
    status: int
    text: str
    warnings: list[str]


def call(
    address: str, context: ssl.SSLContext, method: str, path: str, body: Any = None, **headers: str
) -> Reply:
    """Sends JSON over HTTPS."""
    kind = "application/merge-patch+json" if method == "PATCH" else "application/json"
    connection = http.client.HTTPSConnection(address, context=context, timeout=PATIENCE_SECONDS)
    with contextlib.closing(connection):
        connection.request(method, path, body and json.dumps(body), {"Content-Type": kind, **headers})
        response = connection.getresponse()
        return Reply(response.status, response.read().decode(), response.headers.get_all("Warning", []))


@dataclass
class ApiServer:
    address: str
    context: ssl.SSLContext
    log: Path

    def call(self, method: str, path: str, body: Any = None) -> Reply:
        return call(self.address, self.context, method, path, body, Authorization=f"Bearer {TOKEN}")

    def wait_until(self, holds: Callable[[], bool]) -> None:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while time.monotonic() < deadline:
            with contextlib.suppress(OSError):
                if holds():
                    return
            time.sleep(0.2)
        raise RuntimeError(f"the API server never got there: {self.log.read_text()[-2000:]}")


@contextlib.contextmanager
def api_server(folder: Path, *more_flags: str) -> Iterator[ApiServer]:
    """`folder` has ca.crt, tls.crt and tls.key for 127.0.0.1, and takes the data and the log."""
    stack = contextlib.ExitStack()
    clients, peers, secure = (stack.enter_context(reserve_port()).getsockname()[1] for _ in range(3))
    (folder / "tokens.csv").write_text(f"{TOKEN},admin,admin,system:masters\n")
    etcd = {
        "data-dir": "etcd",
        "listen-client-urls": f"http://127.0.0.1:{clients}",
        "advertise-client-urls": f"http://127.0.0.1:{clients}",
        "listen-peer-urls": f"http://127.0.0.1:{peers}",
        "initial-advertise-peer-urls": f"http://127.0.0.1:{peers}",
        "initial-cluster": f"default=http://127.0.0.1:{peers}",
    }
    apiserver = {
        "etcd-servers": f"http://127.0.0.1:{clients}",
        "bind-address": "127.0.0.1",
        "advertise-address": "127.0.0.1",
        # Endpoints may not be on loopback.
        "endpoint-reconciler-type": "none",
        "secure-port": str(secure),
        "tls-cert-file": "tls.crt",
        "tls-private-key-file": "tls.key",
        "token-auth-file": "tokens.csv",
        "service-account-issuer": "https://127.0.0.1",
        "service-account-key-file": "tls.key",
        "service-account-signing-key-file": "tls.key",
    }
    with stack, (folder / "log").open("w") as log:
        for program, flags in [("etcd", etcd), ("kube-apiserver", apiserver)]:
            command = [program, *(f"--{flag}={value}" for flag, value in flags.items())]
            command += more_flags if flags is apiserver else []
            process = stack.enter_context(subprocess.Popen(command, cwd=folder, stdout=log, stderr=log))
            stack.callback(process.kill)
        server = ApiServer(f"127.0.0.1:{secure}", trusting(folder), folder / "log")
        server.wait_until(lambda: server.call("GET", "/readyz").status == http.HTTPStatus.OK)
        yield server


def trusting(folder: Path) -> ssl.SSLContext:
    """A client's settings that trust the folder's ca.crt."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.load_verify_locations(folder / "ca.crt")
    return context
