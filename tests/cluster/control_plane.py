"""Runs etcd, kube-apiserver and kube-controller-manager."""

import contextlib
import json
import os
import subprocess
from collections.abc import Iterator
from pathlib import Path

from tests.cluster.api import Api
from tests.cluster.network import NODE_ADDRESS
from tests.kubernetes import TOKEN, api_server

API_SERVER_FLAGS = [
    "--bind-address=0.0.0.0",
    f"--advertise-address={NODE_ADDRESS}",
    "--authorization-mode=RBAC",
    "--service-cluster-ip-range=10.96.0.0/24",
    # There is no kube-proxy, so webhooks are called at their pods' addresses.
    "--enable-aggregator-routing",
    # For deploy/autoscaling.
    "--feature-gates=MutatingAdmissionPolicy=true",
    "--runtime-config=admissionregistration.k8s.io/v1beta1=true",
]

# None that would miss the node's heartbeat.
CONTROLLERS = [
    "clusterrole-aggregation",
    "deployment",
    "endpointslice",
    "garbagecollector",
    "replicaset",
    "root-ca-cert-publisher",
    "serviceaccount",
]


@contextlib.contextmanager
def control_plane(folder: Path) -> Iterator[Api]:
    """`folder` has the certificate's files, and takes the data, the logs and a kubeconfig."""
    # A busy disk would show as a gap in the calls.
    os.environ["ETCD_UNSAFE_NO_FSYNC"] = "true"
    with api_server(folder, *API_SERVER_FLAGS) as server:
        cluster = {"server": f"https://{server.address}", "certificate-authority": str(folder / "ca.crt")}
        config = {
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [{"name": "rig", "cluster": cluster}],
            "users": [{"name": "admin", "user": {"token": TOKEN}}],
            "contexts": [{"name": "rig", "context": {"cluster": "rig", "user": "admin"}}],
            "current-context": "rig",
        }
        kubeconfig = folder / "kubeconfig"
        kubeconfig.write_text(json.dumps(config))
        command = [
            "kube-controller-manager",
            f"--kubeconfig={kubeconfig}",
            f"--controllers={','.join(CONTROLLERS)}",
            f"--root-ca-file={folder / 'ca.crt'}",
            "--leader-elect=false",
            "--secure-port=0",
        ]
        with (folder / "controllers.log").open("w") as log, subprocess.Popen(command, stderr=log) as manager:
            try:
                yield Api(server, kubeconfig)
            finally:
                manager.kill()
