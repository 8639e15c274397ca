"""`--max-connection-age` moves clients to new replicas, and no call is lost on the way."""

import contextlib
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import takewhile
from types import SimpleNamespace

import pytest

from tests.e2e.certificates import Identity
from tests.e2e.client import connect, copied, copying, fatal, hostile
from tests.e2e.waiting import PATIENCE_SECONDS
from tests.http2 import (
    ACK,
    CALL_FIELDS,
    DATA,
    END_HEADERS,
    END_STREAM,
    GOAWAY,
    HEADERS,
    PING,
    PREFACE,
    RST_STREAM,
    SETTINGS,
    WINDOW_UPDATE,
    frame,
)

# Error codes of RFC 9113.
NO_ERROR, REFUSED_STREAM = 0, 7


@contextlib.contextmanager
def balancer(servers):
    """Hands each new connection to the last of `servers`, and notes that in `accepted`."""

    def pump(source, sink):
        with contextlib.suppress(OSError):
            while data := source.recv(1 << 16):
                sink.sendall(data)
        with contextlib.suppress(OSError):
            sink.shutdown(socket.SHUT_WR)

    def accept():
        with contextlib.suppress(OSError):
            while True:
                near, (host, port) = listener.accept()[0], servers[-1].address.split(":")
                accepted.append(servers[-1])
                far = socket.create_connection((host, int(port)))
                for ends in [(near, far), (far, near)]:
                    ends[0].setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    threading.Thread(target=pump, args=ends, daemon=True).start()

    accepted = []
    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=accept, daemon=True).start()
        yield SimpleNamespace(address=f"127.0.0.1:{listener.getsockname()[1]}", accepted=accepted)
        listener.shutdown(socket.SHUT_RDWR)


def test_a_client_reaches_a_new_replica_and_loses_no_call(serve, tmp_path):
    authority = Identity()
    authority.write_server_files(tmp_path)
    old, new = (serve("--tls-certs-dir", tmp_path, "--max-connection-age=200ms") for _ in range(2))
    replicas = [old]
    with balancer(replicas) as service:
        call = connect(service, authority.client_credentials())
        call(hostile(None))
        outlasting = call.future(hostile({"sleep": 1500}))
        call(copying("sent after the slow one, which has thus arrived"))
        replicas.append(new)

        def keep_calling(name):
            while service.accepted.count(new) < 8:
                assert copied(call(copying(name))) == name

        with ThreadPoolExecutor(8) as callers:
            list(callers.map(keep_calling, "abcdefgh"))
        assert fatal(outlasting.result()) is None


def frames(reader):
    while header := reader.read(9):
        payload = reader.read(int.from_bytes(header[:3]))
        yield SimpleNamespace(
            kind=header[3], flags=header[4], stream=int.from_bytes(header[5:]), payload=payload
        )


def opening(stream):
    """How gRPC's C library begins a call."""
    return frame(HEADERS, END_HEADERS, stream, CALL_FIELDS) + frame(WINDOW_UPDATE, 0, stream, (5).to_bytes(4))


def request_of(stream, name):
    body = copying(name).SerializeToString()
    return frame(DATA, END_STREAM, stream, len(body).to_bytes(5) + body)


def last_stream(goaway):
    return int.from_bytes(goaway.payload[:4])


def is_refused(stream, received):
    """Whether the client has been told that the call never ran, so that it may send it again."""
    return any(
        (found.kind == GOAWAY and last_stream(found) < stream)
        or (found.kind, found.stream, found.payload) == (RST_STREAM, stream, REFUSED_STREAM.to_bytes(4))
        for found in received
    )


def has_ended(stream, received):
    own = [found for found in received if found.stream == stream]
    return any(found.kind == RST_STREAM or found.flags & END_STREAM for found in own)


def answer_to(stream, received):
    return b"".join(found.payload for found in received if (found.kind, found.stream) == (DATA, stream))


@pytest.mark.parametrize("ending", ["age", "stop"])
def test_a_call_that_comes_too_late_does_not_cut_off_those_under_way(serve, ending):
    server = serve("--insecure", "--max-connection-age=1s" if ending == "age" else "--max-connection-age=0s")
    host, port = server.address.split(":")
    with socket.create_connection((host, int(port)), PATIENCE_SECONDS) as peer, peer.makefile("rb") as reader:
        peer.sendall(PREFACE + frame(SETTINGS, 0, 0) + opening(1))
        incoming = frames(reader)
        if ending == "stop":
            # Once this is answered, the server has seen the first call.
            peer.sendall(frame(PING, 0, 0, bytes(8)))
            next(found for found in incoming if (found.kind, found.flags) == (PING, ACK))
            server.process.terminate()
        received = [next(found for found in incoming if found.kind == GOAWAY)]
        if ending == "stop":
            # As a client that is busy for longer than the server waits for an idle one.
            time.sleep(1.5)
        # A server may send a ping with that, and name its last stream once the ping is answered. Such
        # a ping arrives before the answer to one of ours.
        peer.sendall(frame(PING, 0, 0, bytes(8)))
        received += takewhile(lambda found: (found.kind, found.flags) != (PING, ACK), incoming)
        pongs = b"".join(frame(PING, ACK, 0, found.payload) for found in received if found.kind == PING)
        # The late call follows at once, as one does that the client had already queued.
        peer.sendall(pongs + opening(3) + request_of(3, "too late") + request_of(1, "in time"))
        for found in incoming:
            received.append(found)
            if has_ended(1, received) and (has_ended(3, received) or is_refused(3, received)):
                break

    assert {int.from_bytes(found.payload[4:8]) for found in received if found.kind == GOAWAY} == {NO_ERROR}
    assert b"in time" in answer_to(1, received)
    assert has_ended(1, received)
    # The late call runs once: here, or else wherever the client sends it again.
    assert (b"too late" in answer_to(3, received)) != is_refused(3, received)
