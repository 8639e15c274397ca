"""What the tests of pulled guests share."""

import base64
import uuid

from google.protobuf.json_format import MessageToDict

from tests.e2e.client import fatal, request
from tests.registry import PASSWORD, USERNAME

LOGIN = {"username": USERNAME, "password": PASSWORD}


def step(source, **spec):
    return {"kind": "Guest", "spec": {"source": source, "input": {}, **spec}}


def secret(data):
    return {"credentialData": {"data": {k: base64.b64encode(v.encode()).decode() for k, v in data.items()}}}


def pulling(source, login=None):
    """A request for a guest, with the keys of a Secret to pull it."""
    if login is None:
        return request(input=step(source))
    return request(input=step(source, pullCredentials="pull"), credentials={"pull": secret(login)})


def seen(response):
    """What the mirror guest saw."""
    assert fatal(response) is None
    return MessageToDict(response.output)


def is_mirror(response):
    return fatal(response) is None and "credentials" in response.output


def fresh_copy(guest, folder, padding=0):
    """A copy of a guest that no cache has seen, by a custom section at its end."""
    section = b"\x01x" + uuid.uuid4().bytes + bytes(padding)
    size = bytes(len(section) >> shift & 0x7F | (0x80 if shift < 28 else 0) for shift in range(0, 35, 7))
    file = folder / f"{uuid.uuid4()}.wasm"
    file.write_bytes(guest.read_bytes() + b"\0" + size + section)
    return file


def downloads(registry):
    return sum(line.startswith("GET") and "/blobs/" in line for line in registry.requests())


def logged(server, message):
    return sum(entry.get("message", "").startswith(message) for entry in server.log)
