import contextlib
import os
import signal
import socket

import grpc
import pytest

from tests.e2e.client import HOSTILE, MIRROR, connect, copied, copying, fatal, guest, hostile, request
from tests.e2e.scraping import get, of_tenant, scrape, total, wait_for_total

POLICY = "rules: [{name: one-at-a-time, tenants: ['*'], concurrency: 1, queue: 0}]\n"


def test_calls_and_runs_are_counted_by_tenant_guest_and_outcome(serve):
    server = serve("--insecure", "--fuel=50M")
    call = connect(server)
    for _ in range(3):
        call(of_tenant("a", copying("x")))
    call(of_tenant("a", request(input={"kind": "Chain", "spec": {"steps": [{}, {}]}})))
    call(of_tenant("b", hostile("loop")))
    call(of_tenant("b", hostile({"hold": 20})))
    call(request(input={"kind": "Unheard"}))

    wait_for_total(server, 1, "bulkhead_calls_total", tenant="_cluster", outcome="fatal")
    assert total(server, "bulkhead_calls_total", tenant="a", outcome="ok") == 4
    assert total(server, "bulkhead_queue_wait_seconds_count") == 7
    runs = {tuple(labels.values()): n for name, labels, n in scrape(server) if name == "bulkhead_runs_total"}
    assert runs == {
        ("a", "patch-and-transform", "ok"): 3,
        ("a", "auto-ready", "ok"): 2,
        ("b", HOSTILE, "fuel"): 1,
        ("b", HOSTILE, "ok"): 1,
    }
    assert total(server, "bulkhead_run_fuel_sum", tenant="b") > 50e6
    assert total(server, "bulkhead_run_peak_memory_bytes_sum", tenant="b") > 20 << 20
    assert total(server, "bulkhead_cache_lookups_total", cache="prepared", result="hit") >= 2


def test_calls_that_get_no_response_are_counted(serve, tmp_path):
    policy = tmp_path / "policy.yaml"
    policy.write_text(POLICY)
    server = serve("--insecure", "--timeout=1h", "--policy", policy)
    call = connect(server)
    asleep = call.future(of_tenant("a", hostile({"sleep": 3_600_000})))
    wait_for_total(server, 1, "bulkhead_instances")
    assert total(server, "bulkhead_memory_pool_used_bytes", pool="instances") > 0
    with pytest.raises(grpc.RpcError):
        call(of_tenant("a", copying("x")))
    with pytest.raises(grpc.RpcError):
        call(copying("x" * (5 << 20)))
    asleep.cancel()

    wait_for_total(server, 1, "bulkhead_calls_total", tenant="a", outcome="cancelled")
    wait_for_total(server, 0, "bulkhead_calls_in_flight")
    assert total(server, "bulkhead_calls_total", tenant="a", outcome="refused") == 1
    assert total(server, "bulkhead_refusals_total", reason="queue-full") == 1
    assert total(server, "bulkhead_grpc_errors_total", code="OutOfRange") == 1


def test_a_policy_that_cannot_be_used_shows_until_it_is_mended(serve, tmp_path):
    policy = tmp_path / "policy.yaml"
    policy.write_text(POLICY)
    server = serve("--insecure", "--policy", policy)
    for text, stale, outcome in [("{", 1, "failed"), (POLICY + "# mended\n", 0, "ok")]:
        (tmp_path / "next").write_text(text)
        (tmp_path / "next").replace(policy)
        wait_for_total(server, 1, "bulkhead_policy_reloads_total", outcome=outcome)
        wait_for_total(server, stale, "bulkhead_policy_stale")


def test_labels_are_bounded_and_hold_no_secret(serve, registry, guest_dir):
    server = serve("--insecure", "--metrics-tenants=2", *registry.flags)
    call, repository = connect(server), f"oci://{registry.host}/mirror"
    for tag in ["1", "2"]:
        registry.push(f"mirror:{tag}", guest_dir / MIRROR)
        assert fatal(call(of_tenant("a", request(input=guest(f"{repository}:{tag}", {"finish": "hunter2"})))))
    for number in range(20):
        assert fatal(call(of_tenant(f"team-{number}", request(input=guest(f"hunter2-{number}", None)))))

    wait_for_total(server, 22, "bulkhead_calls_total")
    runs = {(it["tenant"], it["guest"]) for name, it, _ in scrape(server) if name == "bulkhead_runs_total"}
    assert runs == {("a", repository), ("team-0", "_unloaded"), ("_other", "_unloaded")}
    assert total(server, "bulkhead_cache_lookups_total", cache="guests", result="hit") > 0
    # Both tags share one download.
    size = (guest_dir / MIRROR).stat().st_size
    assert size <= total(server, "bulkhead_cache_size_bytes", cache="downloads") < 2 * size
    assert "hunter2" not in get(server, "/metrics")[1]


def test_it_stays_live_and_stops_being_ready_while_it_drains(serve):
    server = serve("--insecure", "--timeout=1h")
    assert [get(server, path)[0] for path in ["/livez", "/readyz"]] == [200, 200]
    asleep = connect(server).future(hostile({"sleep": 3_600_000}))
    wait_for_total(server, 1, "bulkhead_instances")
    server.process.send_signal(signal.SIGTERM)
    server.wait_for("draining")
    assert [get(server, path)[0] for path in ["/livez", "/readyz"]] == [200, 503]
    wait_for_total(server, 0, "bulkhead_ready")
    asleep.cancel()
    assert server.process.wait() == 0


def test_a_busy_port_stops_the_server_only_if_it_was_asked_for(serve):
    # An address of this process's own, since other tests' servers take and free that port on 127.0.0.1.
    host = socket.inet_ntoa((0x7F80_0000 | os.getpid()).to_bytes(4))
    with socket.socket() as holder:
        with contextlib.suppress(OSError):  # Then it is busy already.
            holder.bind((host, 8080))
            holder.listen()
        server = serve("--insecure", host=host, metrics_address=None)
        assert server.wait_for("serving no metrics or probes")["address"] == f"{host}:8080"
        assert copied(connect(server)(copying("a"))) == "a"
    with pytest.raises(RuntimeError, match="--metrics-address"):
        serve("--insecure", metrics_address=server.address)
    assert serve("--insecure", metrics_address="off").metrics_address is None
