"""Measures the time from a server's start to its first answer to a patch-and-transform call."""

import argparse
import socket
import statistics
import subprocess
import time
from pathlib import Path

import grpc

from tests.bench import recorded
from tests.bench.calling import METHOD, encode, fatal
from tests.server import Server

STARTS = 21
POLL_SECONDS = 0.001


def first_answer(program: Path, flags: list[str], request: bytes) -> float:
    """In milliseconds."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        host, port = free.getsockname()
    started = time.perf_counter()
    command = [str(program), "--insecure", f"--address={host}:{port}", *flags]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as server:
        try:
            # gRPC's own retries are a second apart.
            while server.poll() is None and not is_listening(host, port):
                time.sleep(POLL_SECONDS)
            with grpc.insecure_channel(f"{host}:{port}", [("grpc.enable_http_proxy", 0)]) as channel:
                if message := fatal(channel.unary_unary(METHOD)(request)):
                    raise SystemExit(f"{program} failed: {message}")
                return (time.perf_counter() - started) * 1e3
        finally:
            server.kill()


def is_listening(host: str, port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((host, port)) == 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, help="the bulkhead binary")
    parser.add_argument("shared", type=Path, help="the folder that has conformance/")
    parser.add_argument("original", type=Path, nargs="?", help="function-patch-and-transform's binary")
    args = parser.parse_args()
    function = "patch-and-transform"
    request = encode(recorded.request(args.shared, function, recorded.CALLS[function][0]))
    # Leaves the built-in guests' native code on disk, as the package has it.
    with Server(args.binary, "--insecure"):
        pass
    servers = {"bulkhead": (args.binary, ["--metrics-address=127.0.0.1:0"])}
    if args.original:
        servers["original"] = (args.original, [])
    starts = [[first_answer(*server, request) for server in servers.values()] for _ in range(STARTS)]
    for name, times in zip(servers, zip(*starts, strict=True), strict=True):
        print(f"from start to the first answer: {name} {statistics.median(times):.0f} ms")


if __name__ == "__main__":
    main()
