"""Under each load, the server stays within its memory budget and goes on serving a quiet tenant."""

import contextlib
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import grpc
import pytest

from tests.bench.calling import DEADLINE_SECONDS, connect, fatal, hostile, request_of, resident_megabytes
from tests.bench.soak import composes, program
from tests.e2e.client import fn
from tests.e2e.scraping import total, wait_for_total
from tests.e2e.waiting import PATIENCE_SECONDS, eventually
from tests.http2 import Connection

MIB = 1 << 20
# The memory limit that deploy/ sets.
SHIPPED = 3072


@pytest.fixture
def loaded(serve):
    """A server with a budget in MiB, which a quiet tenant calls for as long as the block lasts."""

    @contextlib.contextmanager
    def loaded(budget, *flags):
        server = serve("--insecure", "--timeout=1h", f"--memory-budget={budget}Mi", *flags)
        send = connect(server)
        is_over = threading.Event()

        def call_quietly():
            for number in range(3):
                request = request_of("quiet", program(number), {"value": "x"})
                assert composes(f"{number}-x")(send(request, timeout=DEADLINE_SECONDS))

        def keep_calling():
            while not is_over.wait(0.1):
                call_quietly()

        # Compiles happen before the load.
        assert fatal(send(hostile("quiet", {"sleep": 0}))) is None
        with ThreadPoolExecutor(1) as pool:
            quiet = pool.submit(keep_calling)
            try:
                yield server, call_quietly
            finally:
                is_over.set()
            quiet.result()
        peak = resident_megabytes(server, "VmHWM")
        print(f"peak: {peak:.0f} of {budget} MiB")
        assert peak < budget

    return loaded


def kcl(tenant, source):
    return request_of(tenant, {"kind": "KCLInput", "spec": {"source": source}})


def answers(server, requests):
    """Sends all at once, on one connection. A refusal raises."""
    send = connect(server)
    calls = [send.future(request, timeout=5 * DEADLINE_SECONDS) for request in requests]
    return [fn.RunFunctionResponse.FromString(call.result()) for call in calls]


def test_fifty_tenants_that_share_a_large_program_are_all_answered(loaded):
    fields = "".join(f'    field{index}?: str = "value {index}"\n' for index in range(10))
    schemas = "".join(f"schema Kind{index}:\n{fields}    check:\n        field0\n" for index in range(1500))
    source = f'{schemas}items = [{{metadata.name = "out", spec = Kind1499 {{}}}}]'
    with loaded(SHIPPED) as (server, _):
        for response in answers(server, [kcl(f"team-{index % 50}", source) for index in range(100)]):
            assert response.desired.resources["out"].resource["spec"]["field9"] == "value 9"


def test_forty_tenants_that_compose_much_are_all_answered(loaded):
    source = """items = [{
        apiVersion = "v1", kind = "ConfigMap", metadata.name = "map-${n}"
        data = {"key-${k}" = "${n}-${k}" * 20 for k in range(10)}
    } for n in range(700)]"""
    with loaded(SHIPPED) as (server, _):
        responses = answers(server, [kcl(f"team-{index % 40}", source) for index in range(120)])
        assert {len(response.desired.resources) for response in responses} == {700}


def test_small_calls_pass_a_queue_that_does_not_move(loaded):
    act = {"each": [{"hold": 60}, {"sleep": 3_600_000}]}
    with loaded(1024) as (server, call_quietly):
        send = connect(server)
        stuck = [send.future(hostile(f"team-{index}", act)) for index in range(20)]
        eventually(lambda: total(server, "bulkhead_restarts_total") > 0)
        call_quietly()
        assert all(call.cancel() for call in stuck)


def test_calls_that_fit_only_one_after_another_are_all_answered(loaded):
    act = {"each": [{"sleep": 50}, {"hold": 120}]}
    with loaded(512) as (server, _):
        for response in answers(server, [hostile(f"team-{index % 10}", act) for index in range(20)]):
            assert [result.reason for result in response.results] == ["Early"]


def large_request(tenant):
    return request_of(tenant, program(0), {"value": "x", "padding": "x" * 3_900_000})


def test_a_flood_of_large_requests_is_answered_or_refused(loaded):
    with loaded(256) as (server, _):
        send = connect(server)
        requests = [large_request(f"team-{index}") for index in range(10)] * 10
        calls = [send.future(request, timeout=DEADLINE_SECONDS) for request in requests]
        codes = {call.code() for call in calls}
        assert codes - {grpc.StatusCode.RESOURCE_EXHAUSTED} == {grpc.StatusCode.OK}


def test_requests_that_never_finish_arriving_keep_nobody_out(loaded):
    request = large_request("noisy")
    with loaded(256) as (server, call_quietly), Connection(server.address) as slow:
        for _ in range(100):
            slow.call(request, withheld=1)
        # These take whatever room the large ones have left.
        for _ in range(500):
            slow.call(b"small", withheld=1)
        call_quietly()


@pytest.mark.parametrize("tenants", [1, 40])
def test_responses_that_are_never_read_keep_nobody_out(loaded, tenants):
    with loaded(256) as (server, call_quietly), Connection(server.address, reads=False) as slow:
        with pytest.raises(ConnectionError):
            for index in range(120):
                slow.call(hostile(f"team-{index % tenants}", {"compose": 3}))
            while len(slow.answered) < 120:
                slow.read_frame()
        server.wait_for("closing a connection whose unread responses keep calls waiting")
        call_quietly()
        wait_for_total(server, 0, "bulkhead_memory_pool_used_bytes", pool="instances")


class Source(BaseHTTPRequestHandler):
    """/healthy/N/*.k is a program of N MiB. /trickling/N/*.k sends as much of one, and then no more."""

    def do_GET(self):
        _, kind, mebibytes, _ = self.path.split("/")
        body = b'items = [{metadata.name = "out"}]\n#' + b"x" * (int(mebibytes) * MIB)
        self.send_response(200)
        self.send_header("Content-Length", str(len(body) + (1000 if kind == "trickling" else 0)))
        self.end_headers()
        with contextlib.suppress(ConnectionError):
            self.wfile.write(body)
            if kind == "trickling":
                self.server.trickling.add(self.path)
                while not self.server.is_over.wait(1):
                    self.wfile.write(b"x")

    def log_message(self, *_):
        pass


@pytest.fixture
def web():
    class Web(ThreadingHTTPServer):
        request_queue_size = 128

    with Web(("127.0.0.1", 0), Source) as server:
        server.trickling = set()
        server.is_over = threading.Event()
        server.url = f"http://127.0.0.1:{server.server_port}"
        server.flag = f"--plain-http-registry=127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.is_over.set()
        server.shutdown()


def test_downloads_that_outlast_their_calls_give_their_memory_to_others(loaded, web):
    with loaded(832, web.flag) as (server, _):
        send = connect(server)
        for index in range(2):
            call = send.future(kcl(f"noisy-{index}", f"{web.url}/trickling/100/{index}.k"))
            eventually(lambda index=index: len(web.trickling) > index)
            call.cancel()
        eventually(lambda: total(server, "bulkhead_memory_pool_used_bytes", pool="instances") >= 200 * MIB)
        for request in [kcl("other", f"{web.url}/healthy/2/a.k"), hostile("other", {"hold": 150})]:
            assert fatal(send(request, timeout=PATIENCE_SECONDS)) is None


def test_tenants_that_take_every_download_place_leave_another_its_own(loaded, web):
    with loaded(SHIPPED, web.flag) as (server, _):
        send = connect(server)
        # The 32 places that all share, and each of the twelve tenants' own.
        for index in range(32 + 12):
            call = send.future(kcl(f"noisy-{index % 12}", f"{web.url}/trickling/0/{index}.k"))
            eventually(lambda index=index: len(web.trickling) > index)
            call.cancel()
        assert fatal(send(kcl("other", f"{web.url}/healthy/0/a.k"), timeout=PATIENCE_SECONDS)) is None
