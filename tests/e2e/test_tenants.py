"""One tenant's load is its own affair."""

import re
import subprocess

import grpc
import pytest

from tests.bench import soak
from tests.bench.calling import (
    DEADLINE_SECONDS,
    InFlight,
    connect,
    fatal,
    hostile,
    request_of,
    resident_megabytes,
)
from tests.e2e.client import HOSTILE, guest
from tests.e2e.scraping import wait_for_total

FOREVER = {"sleep": 3_600_000}
NOTHING = {"sleep": 0}


def with_rule(serve, tmp_path, rule):
    policy = tmp_path / "policy.yaml"
    policy.write_text(f'rules: [{{name: noisy, tenants: [noisy], {rule}}}, {{name: rest, tenants: ["*"]}}]')
    server = serve("--insecure", "--timeout=1h", "--policy", policy)
    send = connect(server)
    assert fatal(send(hostile("quiet", NOTHING))) is None
    return server, send


def test_a_full_queue_refuses_its_own_tenant_only(serve, tmp_path):
    server, send = with_rule(serve, tmp_path, "concurrency: 2, queue: 3")
    held = [send.future(hostile("noisy", FOREVER)) for _ in range(5)]
    wait_for_total(server, 5, "bulkhead_calls_in_flight")
    assert fatal(send(hostile("quiet", NOTHING))) is None
    with pytest.raises(grpc.RpcError) as refused:
        send(hostile("noisy", NOTHING), timeout=DEADLINE_SECONDS)
    assert refused.value.code() == grpc.StatusCode.RESOURCE_EXHAUSTED
    assert 'tenant "noisy" has 2 calls under way and 3 waiting' in refused.value.details()
    assert fatal(send(hostile("quiet", NOTHING))) is None
    assert all(call.cancel() for call in held)


def test_a_call_whose_deadline_passes_in_the_queue_gives_up_its_place(serve, tmp_path):
    server, send = with_rule(serve, tmp_path, "concurrency: 1")
    first = send.future(hostile("noisy", FOREVER))
    wait_for_total(server, 1, "bulkhead_instances")
    late = send.future(hostile("noisy", FOREVER), timeout=0.5)
    last = send.future(hostile("noisy", NOTHING), timeout=DEADLINE_SECONDS)
    assert late.code() == grpc.StatusCode.DEADLINE_EXCEEDED
    first.cancel()
    assert fatal(last.result()) is None


def test_sleeping_guests_leave_instances_for_other_tenants(serve):
    send = connect(serve("--insecure", "--timeout=1h"))
    send(hostile("quiet", NOTHING))
    with InFlight(send, [hostile(f"noisy-{index % 3}", FOREVER) for index in range(390)]):
        for _ in range(20):
            assert fatal(send(hostile("quiet", NOTHING), timeout=DEADLINE_SECONDS)) is None


def test_memory_bombs_stay_within_the_budget(serve):
    server = serve("--insecure", "--timeout=1h", "--memory-budget=512Mi")
    send = connect(server)
    with InFlight(send, [hostile("noisy", act) for act in ["allocation-bomb", "recurse"] * 32]) as noise:
        while noise.answered < 40:
            assert fatal(send(hostile("quiet", {"hold": 40}), timeout=DEADLINE_SECONDS)) is None
    assert resident_megabytes(server, "VmHWM") < 512


def test_chains_that_pile_up_results_stay_within_the_budget(serve):
    server = serve("--insecure", "--timeout=1h", "--memory-budget=512Mi")
    send = connect(server)
    steps = [guest(HOSTILE, {"run": act}) for act in [{"warn": 3_000_000}] * 31 + [FOREVER]]
    chain = request_of("noisy", {"kind": "Chain", "spec": {"steps": steps}})
    for call in [send.future(chain, timeout=DEADLINE_SECONDS) for _ in range(12)]:
        assert "the Chain hit its output limit" in fatal(call.result())
    assert resident_megabytes(server, "VmHWM") < 512


def test_a_guest_that_the_budget_cannot_hold_is_told_so(serve):
    message = fatal(connect(serve("--insecure", "--memory-budget=256Mi"))(hostile("a", {"hold": 100})))
    assert "raise the pod's memory limit or --memory-budget" in message


def test_a_budget_too_small_for_a_built_in_guest_is_said_at_start(serve):
    def warnings(server):
        return {entry["guest"]: entry["message"] for entry in server.log if "too small" in entry["message"]}

    said = warnings(serve("--insecure", "--memory-budget=128Mi"))
    assert "auto-ready" not in said
    least = re.search(r"--memory-budget to at least (\d+Mi)", said["kcl"])
    server = serve("--insecure", f"--memory-budget={least[1]}")
    assert "kcl" not in warnings(server)
    assert soak.composes("1-x")(connect(server)(request_of("a", soak.program(1), {"value": "x"})))


@pytest.mark.parametrize(
    ("flag", "advice"),
    [
        ("--memory-budget=64Mi", "use at least 128Mi"),
        ("--memory-limit=256", "did you mean 256Mi?"),
        ("--timeout=0", "use a time above zero"),
        ("--max-recv-message-size=4Mi", "with no unit"),
        (f"--dependencies={__file__}", "write each as in kcl.mod"),
    ],
)
def test_a_setting_under_which_no_call_could_succeed_is_refused(binary, flag, advice):
    command = [binary, "--insecure", "--address=127.0.0.1:0", flag]
    ran = subprocess.run(command, check=False, capture_output=True, text=True)
    assert (ran.returncode, advice in ran.stderr) == (2, True)


def test_a_short_soak_gets_no_wrong_answer(serve, capsys):
    soak.soak(serve(*soak.FLAGS), calls=3000)
    assert "every answer was right" in capsys.readouterr().out
