"""Traces, as a collector on loopback receives them."""

import os
import signal
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import grpc
import pytest
from opentelemetry.proto.collector.trace.v1 import trace_service_pb2 as otlp
from opentelemetry.proto.collector.trace.v1 import trace_service_pb2_grpc as otlp_grpc

from tests.e2e.client import HOSTILE, MIRROR, connect, copied, copying, fatal, guest, request
from tests.e2e.scraping import of_tenant

TRACE, CALLER = "0af7651916cd43dd8448eb211c80319c", "b7ad6b7169203331"


def collect_over_grpc(received):
    def export(message, context):
        received.append((message, dict(context.invocation_metadata())))
        return otlp.ExportTraceServiceResponse()

    server = grpc.server(ThreadPoolExecutor(1))
    otlp_grpc.add_TraceServiceServicer_to_server(SimpleNamespace(Export=export), server)
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    return port, lambda: server.stop(None)


def collect_over_http(received):
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            assert self.path == "/v1/traces"
            body = self.rfile.read(int(self.headers["content-length"]))
            received.append((otlp.ExportTraceServiceRequest.FromString(body), self.headers))
            self.send_response(200)
            self.end_headers()

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return server.server_port, server.shutdown


@pytest.fixture(params=["grpc", "http/protobuf"])
def collector(request):
    received = []
    port, stop = (collect_over_grpc if request.param == "grpc" else collect_over_http)(received)
    yield SimpleNamespace(
        received=received, env=exporting_to(port, OTEL_EXPORTER_OTLP_PROTOCOL=request.param)
    )
    stop()


def exporting_to(port, **variables):
    endpoint = {"OTEL_EXPORTER_OTLP_ENDPOINT": f"http://127.0.0.1:{port}", "NO_PROXY": "127.0.0.1"}
    return os.environ | endpoint | variables


def stop(server):
    server.process.send_signal(signal.SIGTERM)
    assert server.process.wait() == 0


def attributes(of):
    return {it.key: getattr(it.value, it.value.WhichOneof("value")) for it in of.attributes}


def spans(collector):
    batches = [batch for message, _ in collector.received for batch in message.resource_spans]
    return [span for batch in batches for scope in batch.scope_spans for span in scope.spans]


def test_a_call_continues_the_callers_trace_with_a_span_for_each_run(serve, collector):
    server = serve("--insecure", env=collector.env | {"OTEL_EXPORTER_OTLP_HEADERS": "x-key=let-me-in"})
    # The sleep moves the call to another thread.
    steps = [{}, guest(HOSTILE, {"run": {"sleep": 20}}), guest(MIRROR, {"hunter2": True})]
    sent = of_tenant("a", request(input={"kind": "Chain", "spec": {"steps": steps}}))
    sent.observed.composite.resource["metadata"]["name"] = "app"
    call = connect(server)
    assert "hunter2" in fatal(call(sent, metadata=[("traceparent", f"00-{TRACE}-{CALLER}-01")]))
    call(copying("not sampled"), metadata=[("traceparent", f"00-{TRACE}-{CALLER}-00")])
    stop(server)

    *runs, whole = spans(collector)
    assert {span.trace_id.hex() for span in [*runs, whole]} == {TRACE}
    assert (whole.parent_span_id.hex(), whole.kind) == (CALLER, whole.SPAN_KIND_SERVER)
    assert attributes(whole).items() >= {"bulkhead.tenant": "a", "bulkhead.outcome": "fatal"}.items()
    assert [attributes(run)["bulkhead.guest"] for run in runs] == ["auto-ready", HOSTILE, MIRROR]
    assert [run.status.message for run in runs] == ["", "", "error"]
    assert runs[1].end_time_unix_nano - runs[1].start_time_unix_nano >= 20e6
    for run in runs:
        assert run.parent_span_id == whole.span_id
        assert attributes(run)["bulkhead.fuel"] > 0
        assert attributes(run)["bulkhead.xr"] == "a/app"
    for message, headers in collector.received:
        assert headers["x-key"] == "let-me-in"
        assert attributes(message.resource_spans[0].resource)["service.name"] == "function-bulkhead"
        assert b"hunter2" not in message.SerializeToString()


def test_a_call_with_no_usable_parent_starts_a_trace(serve, collector):
    server = serve("--insecure", env=collector.env | {"OTEL_SERVICE_NAME": "mine"})
    for metadata in [[], [("traceparent", "00-nonsense")]]:
        connect(server)(copying("a"), metadata=metadata)
    stop(server)
    assert len({span.trace_id for span in spans(collector) if not span.parent_span_id}) == 2
    assert attributes(collector.received[0][0].resource_spans[0].resource)["service.name"] == "mine"


def test_a_collector_that_never_answers_holds_up_neither_calls_nor_the_exit(serve):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        patient = {"OTEL_BSP_SCHEDULE_DELAY": "1", "OTEL_EXPORTER_OTLP_TIMEOUT": "3600000"}
        server = serve("--insecure", env=exporting_to(silent.getsockname()[1], **patient))
        call = connect(server)
        call(copying("a"))
        with silent.accept()[0]:
            assert [copied(call(copying(name))) for name in "bcd"] == list("bcd")
            stop(server)
    server.wait_for("cannot send the last spans")
