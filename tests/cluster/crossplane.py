"""Installs the caller's Crossplane with its own Helm chart, and reads its count of function calls."""

import json
import re
import shutil
import subprocess
import urllib.request
from collections import Counter
from pathlib import Path

from tests.cluster.api import PODS, SYSTEM, Api, has, wait_until
from tests.cluster.images import Image, Images
from tests.cluster.network import REGISTRY


def install(api: Api, images: Images, binary: Path, chart: Path, folder: Path) -> None:
    """`chart` is cluster/charts/crossplane in Crossplane's source, which has the image's other files too."""
    root = folder / "crossplane-image"
    for name in ["crds", "webhookconfigurations"]:
        shutil.copytree(chart.parent.parent / name, root / name)
    shutil.copy(binary, root / "crossplane")
    images.add(f"{REGISTRY}/crossplane:supplied", Image(root, ["/crossplane"]))

    api.kubectl("create", "namespace", SYSTEM)
    api.kubectl(
        "create", "configmap", "registry", f"--namespace={SYSTEM}", f"--from-file={folder / 'ca.crt'}"
    )
    values = {
        "image": {"repository": f"{REGISTRY}/crossplane", "tag": "supplied"},
        "args": ["--enable-operations"],
        "metrics": {"enabled": True},
        "registryCaBundleConfig": {"name": "registry", "key": "ca.crt"},
    }
    helm = ["helm", f"--kubeconfig={api.kubeconfig}", f"--namespace={SYSTEM}", "install", "crossplane"]
    command = [*helm, str(chart), "--values=-"]
    subprocess.run(command, input=json.dumps(values), text=True, stdout=subprocess.DEVNULL, check=True)
    wait_until("Crossplane is ready", lambda: [has(pod, "Ready") for pod in api.items(PODS)] == [True, True])


def responses(api: Api) -> Counter[str]:
    """How many calls Crossplane has seen end as `ok`, as `Fatal`, and with each gRPC error."""
    [pod] = api.items(f"{PODS}?labelSelector=app=crossplane")
    with urllib.request.urlopen(f"http://{pod['status']['podIP']}:8080/metrics") as page:
        text = page.read().decode()
    counts: Counter[str] = Counter()
    for label_text, value in re.findall(r"run_function_response_total\{(.*)\} (\S+)", text):
        labels = dict(re.findall(r'(\w+)="([^"]*)"', label_text))
        if labels["grpc_code"] != "OK":
            outcome = labels["grpc_code"]
        elif labels["result_severity"] == "Fatal":
            outcome = "Fatal"
        else:
            outcome = "ok"
        counts[outcome] += int(float(value))
    return counts
