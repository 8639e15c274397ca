"""A client of the cluster's API server."""

import contextlib
import http.client
import json
import socket
import subprocess
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tests.kubernetes import TOKEN, ApiServer

Object = dict[str, Any]

SYSTEM = "crossplane-system"
PODS = f"/api/v1/namespaces/{SYSTEM}/pods"

# Only a failing check waits this long.
PATIENCE_SECONDS = 240


class ApiError(Exception):
    pass


class NotFoundError(ApiError):
    pass


@dataclass
class Api:
    server: ApiServer
    kubeconfig: Path

    def call(self, method: str, path: str, body: Object | None = None) -> Object:
        reply = self.server.call(method, path, body)
        if reply.status == http.HTTPStatus.NOT_FOUND:
            raise NotFoundError(path)
        if reply.status >= http.HTTPStatus.BAD_REQUEST:
            raise ApiError(f"{method} {path}: {reply.text}")
        answer: Object = json.loads(reply.text)
        return answer

    def get(self, path: str) -> Object:
        return self.call("GET", path)

    def items(self, path: str) -> list[Object]:
        return list(self.get(path)["items"])

    def patch(self, path: str, body: Object) -> Object:
        return self.call("PATCH", path, body)

    def kubectl(self, *arguments: str | Path, stdin: str | None = None) -> None:
        command = ["kubectl", f"--kubeconfig={self.kubeconfig}", *arguments]
        result = subprocess.run(command, input=stdin, capture_output=True, text=True, check=False)
        if result.returncode != 0:
            raise ApiError(result.stderr)

    def apply(self, *objects: Object) -> None:
        listed = {"apiVersion": "v1", "kind": "List", "items": objects}
        self.kubectl("apply", "--server-side", "--force-conflicts", "--filename=-", stdin=json.dumps(listed))

    @contextlib.contextmanager
    def watch(self, path: str, on_change: Callable[[Object], None]) -> Iterator[None]:
        """Calls `on_change`, on another thread, with each object that is there, and then with each change."""
        connection = http.client.HTTPSConnection(self.server.address, context=self.server.context)
        separator = "&" if "?" in path else "?"
        # From the cache as it is. Waiting for a fresh one times out with an older etcd.
        query = "watch=true&resourceVersion=0&timeoutSeconds=86400"
        connection.request("GET", path + separator + query, headers={"Authorization": f"Bearer {TOKEN}"})
        response = connection.getresponse()
        if response.status != http.HTTPStatus.OK:
            raise ApiError(f"watch {path}: {response.read().decode()}")

        def follow() -> None:
            with contextlib.suppress(OSError, http.client.IncompleteRead):
                for line in response:
                    event = json.loads(line)
                    if event["type"] == "ERROR":
                        raise ApiError(f"watch {path}: {event['object']['message']}")
                    on_change(event["object"])

        thread = threading.Thread(target=follow, daemon=True)
        thread.start()
        try:
            yield
        finally:
            # The plain socket's method, which wakes the thread and leaves TLS in place under it.
            socket.socket.shutdown(connection.sock, socket.SHUT_RDWR)
            thread.join()
            connection.close()


def condition(resource: Object, kind: str) -> Object:
    """The resource's condition of this type, or an empty one."""
    conditions = resource.get("status", {}).get("conditions", [])
    return next((found for found in conditions if found["type"] == kind), {})


def has(resource: Object, kind: str) -> bool:
    return condition(resource, kind).get("status") == "True"


def wait_until(what: str, holds: Callable[[], object]) -> None:
    """An object that is not there yet counts as a no."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while time.monotonic() < deadline:
        with contextlib.suppress(NotFoundError):
            if holds():
                return
        time.sleep(1)
    raise TimeoutError(f"waited {PATIENCE_SECONDS} s until {what}")
