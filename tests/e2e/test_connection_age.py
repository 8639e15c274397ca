import contextlib
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

from tests.e2e.certificates import Identity
from tests.e2e.client import connect, copied, copying, fatal, hostile

DATA, HEADERS, SETTINGS, PING, GOAWAY, WINDOW_UPDATE = 0, 1, 4, 6, 7, 8
ACK, END_STREAM, END_HEADERS = 1, 1, 4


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


def frame(kind, flags, stream, payload=b""):
    return len(payload).to_bytes(3) + bytes([kind, flags]) + stream.to_bytes(4) + payload


def frames(reader):
    while header := reader.read(9):
        yield header[3], reader.read(int.from_bytes(header[:3]))


def opening(stream):
    """How gRPC's C library begins a call."""
    path = b"/apiextensions.fn.proto.v1.FunctionRunnerService/RunFunction"
    # In HPACK: POST, http, and the path.
    fields = b"\x83\x86\x04" + bytes([len(path)]) + path
    return frame(HEADERS, END_HEADERS, stream, fields) + frame(WINDOW_UPDATE, 0, stream, (5).to_bytes(4))


def test_a_call_that_comes_too_late_does_not_cut_off_those_under_way(serve):
    host, port = serve("--insecure", "--max-connection-age=1s").address.split(":")
    body = copying("in time").SerializeToString()
    with socket.create_connection((host, int(port))) as peer, peer.makefile("rb") as reader:
        peer.sendall(b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n" + frame(SETTINGS, 0, 0) + opening(1))
        received = frames(reader)
        ping = next(payload for kind, payload in received if kind == PING)
        request = frame(DATA, END_STREAM, 1, len(body).to_bytes(5) + body)
        peer.sendall(frame(PING, ACK, 0, ping) + opening(3) + request)
        rest = list(received)
    # The last stream is 1, and there is no error.
    assert {payload for kind, payload in rest if kind == GOAWAY} == {(1).to_bytes(4) + bytes(4)}
    assert b"in time" in b"".join(payload for kind, payload in rest if kind == DATA)
