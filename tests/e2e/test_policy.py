"""`--policy`, in a server whose file changes and in `bulkhead render`."""

import json
import subprocess
from pathlib import Path

import pytest

from tests.e2e.certificates import Identity
from tests.e2e.client import MIRROR, connect, fatal, request
from tests.e2e.pulling import is_mirror, logged
from tests.e2e.pulling import step as guest_step
from tests.e2e.test_kcl import shown
from tests.e2e.test_kcl_sources import importing, push, saying
from tests.e2e.waiting import eventually
from tests.git_server import GitServer

EXAMPLE = Path(__file__).parents[2] / "examples/policy"
REFUSED = 'policy rule "teams" does not allow'


def of(tenant, given):
    xr = {"apiVersion": "example.org/v1", "kind": "App", "metadata": {"name": "shop", "namespace": tenant}}
    return request(observed={"composite": {"resource": xr}}, input=given)


def kcl(source, **spec):
    return {"kind": "KCLInput", "spec": {"source": source, **spec}}


def write(file, keys=None, **fields):
    """A policy whose rule for team-* has these fields, and whose rule for ops has none."""
    rules = [{"name": "teams", "tenants": ["team-*"], **fields}, {"name": "ops", "tenants": ["ops"]}]
    file.with_suffix(".new").write_text(json.dumps({"keys": keys or {}, "rules": rules}))
    file.with_suffix(".new").replace(file)
    return f"--policy={file}"


@pytest.fixture
def policy(tmp_path):
    return tmp_path / "policy.yaml"


def test_a_reload_takes_away_what_is_cached_and_a_bad_edit_changes_nothing(serve, registry, policy):
    push(registry, "lib:1", {"main.k": "found = 'it'"})
    module = f"oci://{registry.host}/lib"
    given = kcl(importing("lib"), dependencies=f'lib = {{ oci = "{module}", tag = "1" }}')
    server = serve("--insecure", write(policy, sources=[module]), *registry.flags)
    call = connect(server)
    assert [shown(call(of(tenant, given))) for tenant in ["ops", "team-a"]] == ["it", "it"]

    write(policy, sources=[])
    server.wait_for("reloaded the policy")
    assert REFUSED in fatal(call(of("team-a", given)))
    assert shown(call(of("ops", given))) == "it"

    policy.write_text("rules:\n- name: teams\n  tenants: [team-*]\n  source: []\n")
    error = server.wait_for("cannot reload the policy; the last good one stays")["error"]
    assert error == f'{policy}:4:3: rules[0].source: unknown field "source"; did you mean "sources"?'
    assert REFUSED in fatal(call(of("team-a", given)))

    write(policy)
    eventually(lambda: logged(server, "reloaded the policy") == 2)
    assert shown(call(of("team-a", given))) == "it"


def test_a_rule_needs_signatures_on_guests_and_modules_that_others_have_cached(
    serve, registry, guest_dir, policy, tmp_path, monkeypatch
):
    monkeypatch.setenv("COSIGN_PASSWORD", "")
    monkeypatch.setenv("HOME", str(tmp_path))
    subprocess.run(["cosign", "generate-key-pair"], cwd=tmp_path, check=True)
    digests = {
        "guest": registry.push("guest:1", guest_dir / MIRROR),
        "module": push(registry, "module:1", saying("signed")),
    }
    signed = {"from": f"oci://{registry.host}", "signedBy": ["platform"]}
    keys = {"platform": (tmp_path / "cosign.pub").read_text()}
    flag = write(policy, keys, guests=["kcl", signed], sources=[signed])
    call = connect(serve("--insecure", flag, *registry.flags))
    guest, module = guest_step(f"oci://{registry.host}/guest:1"), kcl(f"oci://{registry.host}/module:1")

    for given in [guest, module]:
        assert fatal(call(of("ops", given))) is None
        refusal = fatal(call(of("team-a", given)))
        assert "has no signature" in refusal
        assert 'the key platform, as policy rule "teams" asks' in refusal

    # With these, cosign talks to the registry alone, and to no Sigstore service.
    offline = ["--tlog-upload=false", "--use-signing-config=false", "--allow-http-registry"]
    for name, digest in digests.items():
        command = [
            "cosign",
            "sign",
            "--yes",
            "--key=cosign.key",
            *offline,
            f"{registry.host}/{name}@{digest}",
        ]
        subprocess.run(command, cwd=tmp_path, check=True)
    assert is_mirror(call(of("team-a", guest)))
    assert shown(call(of("team-a", module))) == "signed"


def test_no_redirect_steps_down_to_plain_http(serve, tmp_path):
    Identity().write_server_files(tmp_path)
    with GitServer(tmp_path, tls=tmp_path) as secure, GitServer(tmp_path) as plain:
        secure.password, secure.moved = None, {"/": f"{plain.url}/"}
        plain.commit("app", saying("plain"))
        call = connect(serve("--insecure", *secure.flags))
        for source in [f"git::{secure.url}/app", f"{secure.url}/files/a.k", f"oci://{secure.host}/app:1"]:
            assert "leads from HTTPS to plain HTTP" in fatal(call(of("ops", kcl(source))))


def test_a_bad_policy_stops_the_server_from_starting(binary, policy):
    command = [binary, "--insecure", "--address=127.0.0.1:0", write(policy, guests=["kcll"])]
    ended = subprocess.run(command, capture_output=True, text=True, check=False)
    assert ended.returncode == 1
    assert f"--policy: {policy}:1:" in ended.stderr
    assert 'did you mean "kcl"?' in ended.stderr


def test_the_example_composes_a_config_map_and_no_role(binary, tmp_path):
    def render(xr):
        command = [binary, "render", xr, EXAMPLE / "composition.yaml", f"--policy={EXAMPLE}/policy.yaml"]
        return subprocess.run(command, capture_output=True, text=True, check=False)

    assert "kind: ConfigMap" in render(EXAMPLE / "xr.yaml").stdout
    (tmp_path / "xr.yaml").write_text((EXAMPLE / "xr.yaml").read_text().replace("false", "true"))
    refused = render(tmp_path / "xr.yaml")
    assert refused.returncode == 1
    assert f'{REFUSED} the composed resource "admin", kind "Role"' in refused.stderr
