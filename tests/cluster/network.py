"""The rig's own network: a bridge with no route out, and a namespace on it for each pod."""

import contextlib
import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

# On a bridge, since an EndpointSlice refuses loopback.
NODE_ADDRESS = "10.244.0.1"
# The host that deploy/ names, so that it installs unedited.
REGISTRY = "registry.example.org"

HOSTS = f"127.0.0.1 localhost\n{NODE_ADDRESS} {REGISTRY}\n"
RESOLV_CONF = f"nameserver {NODE_ADDRESS}\n"

# Tells the program that `isolate` has started it again.
ISOLATED = "BULKHEAD_CLUSTER_ISOLATED"


def isolate(folder: Path) -> None:
    """Starts this program again in namespaces of its own. When it ends, so does all that it started."""
    if ISOLATED not in os.environ:
        unshare = ["unshare", "--net", "--mount", "--pid", "--mount-proc", "--kill-child"]
        # No proxy and no credentials of the caller's apply in there.
        env = {ISOLATED: "1", "PATH": os.environ["PATH"], "HOME": str(folder)}
        os.execvpe("unshare", [*unshare, sys.executable, *sys.orig_argv[1:]], env)

    # `ip netns` keeps its names in /run.
    subprocess.run(["mount", "--types=tmpfs", "tmpfs", "/run"], check=True)
    for name, text in [("hosts", HOSTS), ("resolv.conf", RESOLV_CONF)]:
        (folder / name).write_text(text)
        # A link into /run now leads nowhere.
        target = Path("/etc", name).resolve()
        if not target.exists():
            target.parent.mkdir(parents=True, exist_ok=True)
            target.touch()
        subprocess.run(["mount", "--bind", folder / name, target], check=True)
    ip("link set lo up")
    ip("link add name pods type bridge")
    ip(f"address add {NODE_ADDRESS}/16 dev pods")
    ip("link set pods up")


@contextlib.contextmanager
def pod_network(number: int) -> Iterator[tuple[str, str]]:
    """Gives the name and the address of a new network namespace on the bridge."""
    name = f"pod{number}"
    address = f"10.244.{1 + number // 250}.{1 + number % 250}"
    ip(f"netns add {name}")
    try:
        ip(f"link add name {name} type veth peer name eth0 netns {name}")
        ip(f"link set {name} master pods up")
        ip(f"-netns {name} address add {address}/16 dev eth0")
        ip(f"-netns {name} link set eth0 up")
        ip(f"-netns {name} link set lo up")
        yield name, address
    finally:
        ip(f"netns delete {name}")


def ip(command: str) -> None:
    subprocess.run(["ip", *command.split()], check=True)
