"""Sends a long mix of good and hostile calls, checks every answer, and follows resident memory."""

import argparse
import random
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from crossplane.function.proto.v1 import run_function_pb2 as fn

from tests.bench.calling import cpu_seconds, fatal, hostile, request_of, resident_megabytes
from tests.http2 import Connection
from tests.server import Server

PROGRAMS = 10_000
TENANTS = 50
HOSTILE_SHARE = 0.05
IN_FLIGHT = 16
REPORTS = 10
BUDGET_MEGABYTES = 1024
# A connection's age would end the one that all calls use.
FLAGS = ["--insecure", "--log-limit=64Ki", "--max-connection-age=0s", f"--memory-budget={BUDGET_MEGABYTES}Mi"]
# Stands for the XR's value in an encoded request, so that each call has one of its own.
MARK = b"##########"

# What the hostile guest does, and what its Fatal result must say. Narrow limits keep the run short.
ACTS: list[tuple[object, str]] = [
    ("loop", "ran out of fuel"),
    ("allocation-bomb", "memory limit"),
    ("recurse-with-buffers", "recursion"),
    ("flood-log", "log limit"),
    ("panic", "on purpose"),
    ({"hand-back": "{"}, "not valid JSON"),
]

Check = Callable[[bytes], bool]


def program(number: int) -> dict[str, Any]:
    """An input that composes the ConfigMap `out`, with the XR's value behind the program's number."""
    head = {"apiVersion": "v1", "kind": "ConfigMap"}
    if number % 3 == 0:
        prefix = {"type": "string", "string": {"type": "Format", "fmt": f"{number}-%s"}}
        patch = {"fromFieldPath": "spec.value", "toFieldPath": "data.value", "transforms": [prefix]}
        return {"kind": "Resources", "resources": [{"name": "out", "base": head, "patches": [patch]}]}
    if number % 3 == 1:
        source = (
            'items = [{apiVersion = "v1", kind = "ConfigMap", metadata.name = "out",'
            f' data.value = "{number}-" + option("params").oxr.spec.value}}]'
        )
        return {"kind": "KCLInput", "spec": {"source": source}}
    template = (
        "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  annotations:\n"
        '    {{ setResourceNameAnnotation "out" }}\n'
        f"data:\n  value: {number}-x{{{{ trimPrefix `x` .observed.composite.resource.spec.value }}}}\n"
    )
    return {"kind": "GoTemplate", "source": "Inline", "inline": {"template": template}}


def composes(value: str) -> Check:
    def check(response: bytes) -> bool:
        resources = fn.RunFunctionResponse.FromString(response).desired.resources
        return list(resources) == ["out"] and resources["out"].resource["data"]["value"] == value

    return check


def fails_with(words: str) -> Check:
    return lambda response: words in (fatal(response) or "")


def soak(server: Server, calls: int) -> None:
    """The server must have been started with FLAGS."""
    choose = random.Random(6)
    spec = {"value": "x" + MARK.decode()}
    good = [request_of(f"team-{number % TENANTS}", program(number), spec) for number in range(PROGRAMS)]
    bad = [(hostile("team-0", act, fuel="20M", memory="12Mi"), fails_with(words)) for act, words in ACTS]
    pending: dict[int, Check] = {}
    started = time.monotonic()
    with Connection(server.address) as connection:
        for sent in range(1, calls + 1):
            if choose.random() < HOSTILE_SHARE:
                request, check = choose.choice(bad)
            else:
                number = choose.randrange(PROGRAMS)
                own = f"{sent:0{len(MARK)}}"
                request = good[number].replace(MARK, own.encode())
                check = composes(f"{number}-x{own}")
            pending[connection.call(request)] = check
            while len(pending) >= (IN_FLIGHT if sent < calls else 1):
                stream, response = connection.next_ended()
                if not pending.pop(stream)(response):
                    answer = fn.RunFunctionResponse.FromString(response) if response else "an error"
                    raise SystemExit(f"a wrong answer: {answer}")
            if sent % max(calls // REPORTS, 1) == 0:
                print(f"{sent} calls: {resident_megabytes(server):.0f} MB resident", flush=True)
    peak = resident_megabytes(server, "VmHWM")
    if peak > BUDGET_MEGABYTES:
        raise SystemExit(f"{peak:.0f} MB were resident, with a budget of {BUDGET_MEGABYTES}")
    print(f"every answer was right, in {time.monotonic() - started:.0f} s, with a peak of {peak:.0f} MB")
    print(f"CPU time: {cpu_seconds(server):.1f} s in the server, {time.process_time():.1f} s in the client")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, help="the bulkhead binary")
    parser.add_argument("guest_dir", type=Path, help="what `make own-guests` builds")
    parser.add_argument("--calls", type=int, default=1_000_000)
    args = parser.parse_args()
    with Server(args.binary, "--guest-dir", args.guest_dir, *FLAGS) as server:
        soak(server, args.calls)


if __name__ == "__main__":
    main()
