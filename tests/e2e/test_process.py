import json
import os
import shutil
import signal
import tempfile
import time
from pathlib import Path

import grpc
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc

from tests import http2
from tests.built_in import embedded_guests
from tests.e2e.client import MIRROR, channel, connect, copied, copying, fatal, guest, hostile, request
from tests.e2e.waiting import eventually
from tests.server import Server

UNLIMITED = ["--fuel=1000000G", "--timeout=1h"]


def is_busy(server):
    def ticks():
        return Path(f"/proc/{server.process.pid}/stat").read_text().split()[13:15]

    before = ticks()
    time.sleep(0.3)
    return ticks() != before


def test_sigterm_lets_calls_under_way_finish(serve):
    server = serve("--insecure")
    call = connect(server)
    health = health_pb2_grpc.HealthStub(channel(server)).Watch(health_pb2.HealthCheckRequest())
    assert next(health).status == health_pb2.HealthCheckResponse.SERVING
    call(hostile(None))
    slow = call.future(hostile({"sleep": 2000}))
    call(copying("sent after the slow one, which has thus arrived"))

    server.process.send_signal(signal.SIGTERM)
    assert next(health).status == health_pb2.HealthCheckResponse.NOT_SERVING
    assert fatal(slow.result()) is None
    assert server.process.wait() == 0
    assert server.log[-1]["message"] == "draining"


def test_a_cancelled_call_stops_its_guest(serve):
    server = serve("--insecure", *UNLIMITED)
    call = connect(server)
    call(hostile(None))
    endless = call.future(hostile("loop"))
    assert copied(call(copying("a"))) == "a"
    eventually(lambda: is_busy(server))
    endless.cancel()
    eventually(lambda: not is_busy(server))


def test_the_callers_deadline_stops_its_guest(serve):
    server = serve("--insecure", *UNLIMITED)
    call = connect(server)
    call(hostile(None))
    with pytest.raises(grpc.RpcError) as error:
        call(hostile("loop"), timeout=0.5)
    assert error.value.code() == grpc.StatusCode.DEADLINE_EXCEEDED
    eventually(lambda: not is_busy(server))


def test_a_deadline_holds_for_a_client_that_never_cancels(serve):
    server = serve("--insecure", *UNLIMITED)
    connect(server)(hostile(None))
    with http2.Connection(server.address) as connection:
        deadline = http2.field(b"grpc-timeout", b"300m")
        stream = connection.call(hostile("loop").SerializeToString(), fields=deadline)
        assert connection.next_ended() == (stream, b"")
        eventually(lambda: not is_busy(server))


def test_calls_are_answered_beside_more_endless_loops_than_threads(serve):
    server = serve("--insecure", *UNLIMITED, env=os.environ | {"TOKIO_WORKER_THREADS": "2"})
    call = connect(server)
    call(hostile(None))
    loops = [call.future(hostile("loop")) for _ in range(16)]
    assert [copied(call(copying(name))) for name in "abcdef"] == list("abcdef")
    assert not any(loop.done() for loop in loops)


@pytest.mark.parametrize("address_space", ["unlimited", str(3 << 20)])
def test_the_default_limits_hold_with_or_without_room_for_the_pool(serve, address_space):
    limited = ["sh", "-c", f'ulimit -v {address_space} && exec "$@"', "sh"]
    server = serve("--insecure", "--timeout=1h", launcher=limited)
    on_demand = any("on demand" in entry["message"] for entry in server.log)
    assert on_demand == (address_space != "unlimited")

    call = connect(server)
    for act, flag in [
        ("loop", "--fuel"),
        ("allocation-bomb", "--memory-limit"),
        ("recurse", "--stack-limit"),
        ("flood-log", "--log-limit"),
    ]:
        assert flag in fatal(call(hostile(act)))
    pending = [call.future(hostile({"sleep": 100})) for _ in range(300)]
    assert {fatal(answer.result()) for answer in pending} == {None}
    assert copied(call(copying("a"))) == "a"


def test_a_start_maps_the_guests_that_an_earlier_one_compiled(serve, guest_cache):
    """If this fails, every other test compiles its own guests too."""
    compiled = {entry.stat().st_ino for entry in guest_cache.glob("compiled/*.cwasm")}
    server = serve("--insecure")
    maps = [line.split() for line in Path(f"/proc/{server.process.pid}/maps").read_text().splitlines()]
    mapped = {int(fields[4]) for fields in maps if fields[-1].endswith(".cwasm")}
    assert len(mapped) == len(embedded_guests())
    assert mapped <= compiled


def test_it_needs_no_writable_file_no_home_and_no_passwd_entry(binary):
    if os.geteuid() == 0:
        unshare = ["unshare", "--mount"]
        stranger = "setpriv --reuid=54321 --regid=54321 --clear-groups"
    else:
        unshare = ["unshare", "--mount", "--map-root-user"]
        stranger = "unshare --map-user=54321 --map-group=54321"
    script = f'mount -o remount,bind,ro / && exec {stranger} env -i "$@"'
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        copy = shutil.copy(binary, folder)
        launcher = [*unshare, "sh", "-c", script, "sh"]
        # With no cache it compiles at every start, and one guest shows that it can.
        stand_ins = [f"--map-guest={name}=patch-and-transform" for name in embedded_guests()]
        with Server(copy, "--insecure", *stand_ins, launcher=launcher) as server:
            assert copied(connect(server)(copying("a"))) == "a"
            assert {entry["level"] for entry in server.log} == {"INFO"}


def test_logs_are_json_lines_with_no_secrets(serve):
    server = serve("--insecure", "--debug")
    name, secret = 'a\n{"message":"forged"}', "c2VjcmV0"
    xr = {"resource": {"metadata": {"name": name}}, "connectionDetails": {"key": secret}}
    sent = request(
        input=guest(MIRROR, {"finish": secret}),
        observed={"composite": xr},
        credentials={"db": {"credentialData": {"data": {"key": secret}}}},
    )
    assert fatal(connect(server)(sent))
    assert server.wait_for("failed").items() >= {"guest": MIRROR, "xr": name}.items()
    assert server.wait_for("a guest printed")["stdout"] == "preparing\n"
    assert all("level" in entry for entry in server.log)
    assert not any(form in json.dumps(server.log) for form in (secret, "secret"))
