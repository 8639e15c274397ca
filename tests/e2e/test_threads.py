"""The thread that serves the network does no work whose length a user decides."""

import contextlib
import os
from pathlib import Path

import pytest

from tests.bench.calling import DEADLINE_SECONDS, HOSTILE, connect, fatal, hostile, request_of
from tests.e2e.client import guest
from tests.e2e.scraping import get, wait_for_total

UNWIND = {"unwind": 100_000}


def ticks(server):
    """The CPU time of the network's thread, which is the first, and of the whole process."""
    pid = server.process.pid
    files = [Path(f"/proc/{pid}/task/{pid}/stat"), Path(f"/proc/{pid}/stat")]
    return [sum(map(int, file.read_text().rpartition(")")[2].split()[11:13])) for file in files]


@pytest.mark.parametrize(
    "step",
    [
        guest(HOSTILE, {"run": UNWIND}),
        guest(HOSTILE, {"prepare": UNWIND}),
        {"kind": "Chain", "spec": {"steps": [guest(HOSTILE, {}), guest(HOSTILE, {"run": UNWIND})]}},
    ],
    ids=["run", "prepare", "chain"],
)
def test_probes_and_a_quiet_tenant_are_served_beside_a_guest_that_unwinds(serve, step):
    server = serve("--insecure", "--timeout=1h", "--fuel=1000000G", f"--preload={HOSTILE}")
    send = connect(server)
    assert "out of fuel" in fatal(send(hostile("noisy", UNWIND, fuel="10M")))

    noisy = send.future(request_of("noisy", step))
    wait_for_total(server, 1, "bulkhead_instances")
    for _ in range(5):
        assert get(server, "/livez")[0] == 200
        assert fatal(send(hostile("quiet", None), timeout=DEADLINE_SECONDS)) is None
    assert noisy.cancel()


def test_a_users_guest_takes_no_time_of_the_networks_thread(serve):
    server = serve("--insecure", "--timeout=1h", f"--preload={HOSTILE}")
    send = connect(server)
    assert fatal(send(hostile("noisy", None))) is None
    network_before, all_before = ticks(server)
    assert "out of fuel" in fatal(send(hostile("noisy", UNWIND, fuel="2G")))
    network_after, all_after = ticks(server)
    assert 5 * (network_after - network_before) < all_after - all_before


def test_no_thread_has_a_lower_priority_than_the_workers(serve):
    """A compiler has the priority of the thread that starts it, so busy workers would starve it."""
    server = serve("--insecure")
    assert fatal(connect(server)(hostile("quiet", None))) is None
    niceness = set()
    for thread in Path(f"/proc/{server.process.pid}/task").iterdir():
        with contextlib.suppress(ProcessLookupError):
            niceness.add(os.getpriority(os.PRIO_PROCESS, int(thread.name)))
    own = os.getpriority(os.PRIO_PROCESS, server.process.pid)
    assert niceness == {own, min(own + 10, 19)}
