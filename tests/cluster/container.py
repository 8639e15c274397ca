"""Runs one container in a chroot, as its user and with a read-only root. No resource limit is enforced."""

import http.client
import math
import os
import shlex
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from tests.cluster.api import Api, Object
from tests.cluster.images import Image, listens
from tests.cluster.network import HOSTS, NODE_ADDRESS, RESOLV_CONF
from tests.cluster.volumes import field_of, write_volume

DEVICES = ["null", "random", "urandom"]
UNITS = {"m": 0.001, "Ki": 1 << 10, "Mi": 1 << 20, "Gi": 1 << 30}


@dataclass
class Sandbox:
    """What a pod's containers share."""

    pod: Object
    folder: Path
    network: str
    address: str


def start(api: Api, sandbox: Sandbox, container: Object, image: Image) -> subprocess.Popen[bytes]:
    root = sandbox.folder / container["name"]
    shutil.rmtree(root, ignore_errors=True)
    shutil.copytree(image.root, root, symlinks=True, copy_function=os.link)
    for name in ["etc", "dev", "proc"]:
        (root / name).mkdir(exist_ok=True)
    (root / "etc/hosts").write_text(HOSTS)
    (root / "etc/resolv.conf").write_text(RESOLV_CONF)

    steps = [f"mount --bind -o ro {shlex.quote(str(root))} {shlex.quote(str(root))}"]
    steps.append(shlex.join(["mount", "--types=proc", "proc", str(root / "proc")]))
    for device in DEVICES:
        (root / "dev" / device).touch()
        steps.append(shlex.join(["mount", "--bind", f"/dev/{device}", str(root / "dev" / device)]))
    volumes = {volume["name"]: volume for volume in sandbox.pod["spec"].get("volumes", [])}
    for mount in container.get("volumeMounts", []):
        source = sandbox.folder / "volumes" / mount["name"]
        # For each container anew: Crossplane's init container fills the Secrets that its server mounts.
        write_volume(api, sandbox.pod, volumes[mount["name"]], source)
        target = root / mount["mountPath"].lstrip("/")
        target.mkdir(parents=True, exist_ok=True)
        steps.append(shlex.join(["mount", "--bind", str(source), str(target)]))

    security = sandbox.pod["spec"].get("securityContext", {}) | container.get("securityContext", {})
    chroot = ["chroot", f"--userspec={security['runAsUser']}:{security['runAsGroup']}", str(root)]
    program = [*container.get("command", image.entrypoint), *container.get("args", [])]
    steps.append(shlex.join(["exec", *chroot, *program]))
    command = ["nsenter", f"--net=/run/netns/{sandbox.network}", "unshare", "--mount"]
    env = environment(api, sandbox.pod, container)
    with (sandbox.folder / f"{container['name']}.log").open("a") as log:
        return subprocess.Popen([*command, "sh", "-ec", "\n".join(steps)], env=env, stdout=log, stderr=log)


def environment(api: Api, pod: Object, container: Object) -> dict[str, str]:
    env = {
        "PATH": os.environ["PATH"],
        "KUBERNETES_SERVICE_HOST": NODE_ADDRESS,
        "KUBERNETES_SERVICE_PORT": api.server.address.rpartition(":")[2],
    }
    for variable in container.get("env", []):
        source = variable.get("valueFrom")
        if not source:
            value = variable.get("value", "")
        elif "fieldRef" in source:
            value = field_of(pod, source["fieldRef"])
        else:
            section, resource = source["resourceFieldRef"]["resource"].split(".")
            value = str(rounded_up(container["resources"][section][resource]))
        env[variable["name"]] = value
    return env


def rounded_up(quantity: str) -> int:
    for unit, factor in UNITS.items():
        if quantity.endswith(unit):
            return math.ceil(float(quantity.removesuffix(unit)) * factor)
    return math.ceil(float(quantity))


def passes(probe: Object, container: Object, address: str) -> bool:
    action = probe.get("httpGet") or probe["tcpSocket"]
    named_ports = {port["name"]: port["containerPort"] for port in container["ports"]}
    port = named_ports.get(action["port"], action["port"])
    if "tcpSocket" in probe:
        return listens(address, port)
    connection = http.client.HTTPConnection(address, port, timeout=probe["timeoutSeconds"])
    try:
        connection.request("GET", action["path"])
        return connection.getresponse().status == http.HTTPStatus.OK
    except (OSError, http.client.HTTPException):
        return False
    finally:
        connection.close()
