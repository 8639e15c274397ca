import contextlib
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

from tests.e2e.certificates import Identity
from tests.e2e.client import connect, copied, copying, fatal, hostile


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
