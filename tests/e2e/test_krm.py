"""`bulkhead fn` on the example package, and as an exec function."""

import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
import yaml

from tests.e2e.waiting import eventually

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
def run(binary, monkeypatch):
    monkeypatch.setenv("PATH", f"{binary.parent}:{os.environ['PATH']}")

    def run(*command, status=0, stdin=""):
        ran = subprocess.run(command, input=stdin, capture_output=True, text=True, check=False)
        assert ran.returncode == status, ran.stderr
        return ran

    return run


@pytest.fixture
def package(tmp_path):
    return shutil.copytree(EXAMPLES / "krm-package", tmp_path / "shop")


@pytest.fixture
def kustomization(tmp_path):
    return shutil.copytree(EXAMPLES / "krm-kustomize", tmp_path / "shop")


def edit(file, old, new):
    file.write_text(file.read_text().replace(old, new))


def test_a_render_changes_only_what_its_functions_do(run, package):
    before, untouched = (package / "shop.yaml").read_text(), (package / "no-latest.yaml").stat()
    assert "[SKIPPED]" in run("bulkhead", "fn", "render", package).stderr
    expected = before.replace("replicas: 1", "replicas: 3")
    expected = expected.replace("\n  name: shop\n", "\n  name: shop\n  namespace: staging\n")
    assert (package / "shop.yaml").read_text() == expected
    assert (package / "no-latest.yaml").stat().st_mtime_ns == untouched.st_mtime_ns


def test_a_condition_that_is_met_lets_its_function_run(run, package):
    edit(package / "shop.yaml", "ClusterIP", "LoadBalancer")
    printed = run("bulkhead", "fn", "render", package, "-o", "unwrap", "--exclude-meta-resources").stdout
    labels = {it["kind"]: it["metadata"].get("labels") for it in yaml.safe_load_all(printed)}
    assert labels == {"Deployment": None, "Service": {"exposed": "true"}}


def test_a_validator_that_fails_leaves_the_resources_alone(run, package):
    edit(package / "shop.yaml", "shop:1.4", "shop:latest")
    before = (package / "shop.yaml").read_text()
    assert "pin every image" in run("bulkhead", "fn", "render", package, status=1).stderr
    assert (package / "shop.yaml").read_text() == before


def test_a_command_that_is_killed_while_it_writes_changes_every_file(binary, tmp_path):
    files = [tmp_path / f"{number}.yaml" for number in range(1000)]
    for file in files:
        file.write_text(f"apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: map-{file.stem}\n")
    command = [binary, "fn", "eval", tmp_path, "-i", "set-labels", "--", "changed=yes"]
    first = files[0].stat().st_ino
    with subprocess.Popen(command, stderr=subprocess.DEVNULL, process_group=0) as writer:
        while writer.poll() is None and files[0].stat().st_ino == first:
            pass
        if writer.poll() is None:
            os.killpg(writer.pid, signal.SIGKILL)
    eventually(lambda: not (tmp_path / ".bulkhead-write").exists())
    assert all("changed:" in file.read_text() for file in files)


def test_kustomize_runs_a_guest(run, kustomization):
    command = ["kustomize", "build", "--enable-alpha-plugins", "--enable-exec", kustomization]
    expected = yaml.safe_load((kustomization / "shop.yaml").read_text()) | {"spec": {"replicas": 3}}
    assert yaml.safe_load(run(*command).stdout) == expected

    edit(kustomization / "replicas.yaml", "    items =", '    assert False, "not today"\n    items =')
    assert "not today" in run(*command, status=1).stderr


def test_an_exec_function_is_named_by_an_argument_and_configured_by_the_list(run, package):
    """This is how `kpt fn eval --exec "bulkhead fn run apply-setters" -- replicas=5` calls it."""
    listed = run("bulkhead", "fn", "source", package).stdout
    listed += 'functionConfig: {apiVersion: v1, kind: ConfigMap, data: {replicas: "5"}}\n'
    printed = run("bulkhead", "fn", "run", "apply-setters", stdin=listed).stdout
    assert "replicas: 5 # kpt-set: ${replicas}" in printed
