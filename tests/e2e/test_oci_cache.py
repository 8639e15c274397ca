"""One pull for many callers, tags that move, outages and damaged files."""

import contextlib
import socket
import subprocess
import threading

import pytest

from tests.e2e.client import HOSTILE, MIRROR, connect, fatal
from tests.e2e.pulling import downloads, fresh_copy, is_mirror, logged, pulling, seen
from tests.e2e.waiting import eventually
from tests.server import Server


class Relay:
    """Stands before a registry, and holds its answers up once, after a megabyte."""

    def __init__(self, registry):
        self.registry, self.sent, self.cut = registry, 0, False
        self.midway, self.resume = threading.Event(), threading.Event()
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.host = f"127.0.0.1:{self.listener.getsockname()[1]}"
        threading.Thread(target=self.accept, daemon=True).start()

    def accept(self):
        while True:
            near, far = self.listener.accept()[0], socket.socket()
            far.connect_ex(("127.0.0.1", self.registry.port))
            for ends in [(near, far), (far, near)]:
                threading.Thread(target=self.copy, args=ends, daemon=True).start()

    def kill_registry(self):
        """What the registry had sent ahead is lost with it."""
        self.registry.kill()
        self.cut = True

    def copy(self, source, sink):
        with contextlib.suppress(OSError):
            while chunk := source.recv(1 << 16):
                sink.sendall(chunk)
                self.sent += len(chunk)
                if self.sent > 1 << 20 and not self.midway.is_set():
                    self.midway.set()
                    self.resume.wait()
                    if self.cut:
                        break
        with contextlib.suppress(OSError):
            sink.shutdown(socket.SHUT_RDWR)


@pytest.fixture
def slow(serve, registry, guest_dir, tmp_path):
    """A server, a relay, and a request for a guest whose download stops midway in that relay."""
    registry.push("g:1", fresh_copy(guest_dir / MIRROR, tmp_path, padding=4 << 20))
    relay = Relay(registry)
    return (
        serve("--insecure", f"--plain-http-registry={relay.host}"),
        relay,
        pulling(f"oci://{relay.host}/g:1"),
    )


def test_200_cold_calls_cause_one_pull_and_one_compile(serve, registry, guest_dir, tmp_path):
    registry.push("g:1", fresh_copy(guest_dir / MIRROR, tmp_path))
    server = serve("--insecure", *registry.flags)
    call = connect(server)
    pending = [call.future(pulling(f"oci://{registry.host}/g:1")) for _ in range(200)]
    assert all(is_mirror(one.result()) for one in pending)
    assert sum("/manifests/" in line for line in registry.requests()) == 1
    assert (downloads(registry), logged(server, "compiled")) == (1, 1)


def test_the_pull_and_the_compile_outlive_the_only_caller(slow, registry):
    server, relay, sent = slow
    pending = connect(server).future(sent)
    relay.midway.wait()
    assert pending.cancel()
    relay.resume.set()
    server.wait_for("fetched")
    assert logged(server, "compiled") == 1
    assert is_mirror(connect(server)(sent))
    assert (downloads(registry), logged(server, "compiled")) == (1, 1)


def test_a_registry_killed_mid_pull_ends_in_recovery(slow, registry):
    server, relay, sent = slow
    call = connect(server)
    pending = call.future(sent)
    relay.midway.wait()
    relay.kill_registry()
    relay.resume.set()
    assert "cannot load guest" in fatal(pending.result())
    registry.start()
    assert is_mirror(call(sent))


def test_a_download_that_breaks_off_is_retried_within_the_call(slow, registry):
    server, relay, sent = slow
    pending = connect(server).future(sent)
    relay.midway.wait()
    relay.kill_registry()
    registry.start()
    relay.resume.set()
    assert is_mirror(pending.result())


def test_a_moved_tag_is_followed_and_an_outage_is_ridden_out(serve, registry, guest_dir):
    registry.push("g:1", guest_dir / HOSTILE)
    server = serve("--insecure", "--refresh-interval=50ms", *registry.flags)
    call, sent = connect(server), pulling(f"oci://{registry.host}/g:1")
    assert not is_mirror(call(sent))
    registry.push("g:1", guest_dir / MIRROR)
    eventually(lambda: is_mirror(call(sent)))
    registry.kill()
    eventually(lambda: seen(call(sent)) and logged(server, "cannot check"))
    assert is_mirror(call(sent))
    assert downloads(registry) == 2


@pytest.mark.parametrize("kind", ["content", "entry"])
def test_a_corrupted_download_is_replaced(serve, registry, guest_dir, cache_dir, kind):
    registry.push("g:1", guest_dir / MIRROR)

    def restart():
        server = serve("--insecure", *registry.flags)
        assert is_mirror(connect(server)(pulling(f"oci://{registry.host}/g:1")))

    restart()
    (file,) = cache_dir.glob(f"fetched/*.{kind}")
    whole = file.read_bytes()
    file.write_bytes(whole[:-1] + b"?")
    restart()
    assert file.read_bytes() == whole
    restart()
    assert downloads(registry) == 2


def test_preload_pulls_before_ready_and_waits_for_the_registry(binary, registry, guest_dir):
    registry.push("g:1", guest_dir / MIRROR)
    registry.kill()
    server = Server(binary, "--insecure", f"--preload=oci://{registry.host}/g:1", *registry.flags)

    def come_back():
        server.wait_for("cannot preload yet")
        registry.start()

    threading.Thread(target=come_back, daemon=True).start()
    with server:
        assert logged(server, "fetched") == 1
        registry.kill()
        assert is_mirror(connect(server)(pulling(f"oci://{registry.host}/g:1")))


def test_a_preload_that_the_registry_lacks_stops_the_server(binary, registry):
    flags = ["--insecure", "--address=127.0.0.1:0", f"--preload=oci://{registry.host}/g:1", *registry.flags]
    ran = subprocess.run([binary, *flags], capture_output=True, text=True, check=False)
    assert ran.returncode == 1
    assert "HTTP 404" in ran.stderr
