import json
import subprocess

import pytest
import yaml

from tests.e2e.client import connect, fatal, request

ANNOTATION = "bulkhead.fn.crossplane.io/kcl-version"
XR = {"apiVersion": "example.org/v1", "kind": "App", "metadata": {"name": "shop"}}
COMMAND = '"copy" + """ --force"""'
SOURCE = f'items = [{{apiVersion = "v1", kind = "Job", metadata.name = "out", command = {COMMAND}}}]'


def kcl_input(version=None):
    metadata = {"annotations": {ANNOTATION: version}} if version else {}
    spec = {"source": SOURCE}
    return {"apiVersion": "krm.kcl.dev/v1alpha1", "kind": "KCLInput", "metadata": metadata, "spec": spec}


def write_project(folder, tag, version=None):
    step = {"step": "one", "functionRef": {"name": "function-kcl"}, "input": kcl_input(version)}
    composition = {
        "apiVersion": "apiextensions.crossplane.io/v1",
        "kind": "Composition",
        "metadata": {"name": "apps"},
        "spec": {
            "compositeTypeRef": {"apiVersion": "example.org/v1", "kind": "App"},
            "mode": "Pipeline",
            "pipeline": [step],
        },
    }
    function = {
        "apiVersion": "pkg.crossplane.io/v1",
        "kind": "Function",
        "metadata": {"name": "function-kcl"},
        "spec": {"package": f"xpkg.crossplane.io/crossplane-contrib/function-kcl:{tag}"},
    }
    folder.mkdir(exist_ok=True)
    files = {"xr.yaml": XR, "composition.yaml": composition, "functions.yaml": function}
    for name, content in files.items():
        (folder / name).write_text(json.dumps(content))
    return [folder / name for name in files]


def run(*command):
    return subprocess.run(command, capture_output=True, text=True, check=False)


def test_the_annotation_wins_over_the_server_s_flag(serve):
    call = connect(serve("--insecure", "--kcl-version=0.12.3"))
    for version, command in [(None, "copy --force"), ("0.13", "copy--force")]:
        response = call(request(observed={"composite": {"resource": XR}}, input=kcl_input(version)))
        assert response.desired.resources["out"].resource["command"] == command


def test_a_server_with_no_version_refuses_the_string(serve):
    call = connect(serve("--insecure"))
    message = fatal(call(request(observed={"composite": {"resource": XR}}, input=kcl_input())))
    assert all(word in message for word in ["prog.k:1:", ANNOTATION, "--kcl-version"])


@pytest.mark.parametrize(
    ("tag", "flags", "annotation", "command"),
    [
        ("v0.12.1", [], None, "copy --force"),
        ("v0.12.3", [], None, "copy--force"),
        ("v0.12.1", ["--kcl-version=0.13"], None, "copy--force"),
        ("v0.12.3", [], "0.12.3", "copy --force"),
    ],
)
def test_render_falls_back_on_the_function_s_tag(binary, tmp_path, tag, flags, annotation, command):
    ran = run(binary, "render", *write_project(tmp_path, tag, annotation), *flags)
    assert ran.returncode == 0, ran.stderr
    assert list(yaml.safe_load_all(ran.stdout))[1]["command"] == command


def test_validate_takes_the_tag_of_the_nearest_function(binary, tmp_path):
    write_project(tmp_path / "pinned", "v0.12.1")
    write_project(tmp_path / "floating", "latest")
    ran = run(binary, "validate", tmp_path)
    assert ran.returncode == 1
    assert "floating/composition.yaml" in ran.stdout
    assert "pinned/composition.yaml" not in ran.stdout


@pytest.mark.parametrize(
    ("flags", "command"), [([], "copy--force"), (["--kcl-version=0.12.3"], "copy --force")]
)
def test_the_command_follows_0_13_by_default(binary, tmp_path, flags, command):
    (tmp_path / "main.k").write_text(f"command = {COMMAND}")
    assert run(binary, "kcl", "run", tmp_path / "main.k", *flags).stdout == f"command: {command}\n"
