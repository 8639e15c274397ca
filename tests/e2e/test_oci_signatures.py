"""`--cosign-key`, against what cosign itself signs."""

import os
import subprocess

import pytest

from tests.e2e.client import HOSTILE, MIRROR, connect, fatal
from tests.e2e.pulling import LOGIN, fresh_copy, is_mirror, logged, pulling
from tests.e2e.waiting import eventually

FORMS = {
    "bundle": ["--new-bundle-format=true"],
    "tag": ["--new-bundle-format=false"],
    "oci-1-1": ["--new-bundle-format=false", "--registry-referrers-mode=oci-1-1"],
}


@pytest.fixture
def cosign(tmp_path, private_registry):
    """Runs cosign in `tmp_path`, which has the key pairs `ours` and `theirs`."""
    config = private_registry.docker_config.parent
    env = os.environ | {"COSIGN_PASSWORD": "", "DOCKER_CONFIG": str(config), "HOME": str(tmp_path)}
    env["COSIGN_EXPERIMENTAL"] = "1"  # For `oci-1-1`.

    def cosign(*arguments):
        subprocess.run(["cosign", *arguments], cwd=tmp_path, env=env, check=True)

    for name in ["ours", "theirs"]:
        cosign("generate-key-pair", f"--output-key-prefix={name}")
    return cosign


@pytest.fixture
def sign(cosign, private_registry):
    def sign(key, name, *flags, command="sign"):
        # With these, cosign talks to the registry alone, and to no Sigstore service.
        offline = ["--tlog-upload=false", "--use-signing-config=false"]
        target = [f"--registry-cacert={private_registry.ca}", f"{private_registry.host}/{name}"]
        cosign(command, "--yes", f"--key={key}.key", *offline, *flags, *target)

    return sign


@pytest.mark.parametrize("form", FORMS)
def test_only_a_trusted_signature_lets_a_guest_be_compiled(
    serve, private_registry, guest_dir, tmp_path, sign, form
):
    name = "guest@" + private_registry.push("guest:1", fresh_copy(guest_dir / MIRROR, tmp_path))
    server = serve("--insecure", f"--cosign-key={tmp_path}/ours.pub", *private_registry.flags)
    call, sent = connect(server), pulling(f"oci://{private_registry.host}/guest:1", LOGIN)
    assert "has no signature" in fatal(call(sent))
    sign("theirs", name, *FORMS[form])
    # The server remembers each failure for a few seconds.
    eventually(lambda: "is by a trusted key" in fatal(call(sent)))
    assert logged(server, "compiled") == 0
    sign("ours", name, *FORMS[form])
    eventually(lambda: is_mirror(call(sent)))
    assert logged(server, "compiled") == 1


def test_an_attestation_is_no_signature_and_hides_none(serve, private_registry, guest_dir, tmp_path, sign):
    name = "guest@" + private_registry.push("guest:1", guest_dir / MIRROR)
    (tmp_path / "predicate.json").write_text("{}")
    sign("ours", name, "--predicate=predicate.json", "--type=https://example.org/scan", command="attest")
    flags = ["--insecure", f"--cosign-key={tmp_path}/ours.pub", *private_registry.flags]
    sent = pulling(f"oci://{private_registry.host}/guest:1", LOGIN)
    assert "has no signature" in fatal(connect(serve(*flags))(sent))
    sign("ours", name)
    assert is_mirror(connect(serve(*flags))(sent))


@pytest.mark.parametrize(("form", "suffix"), [("bundle", ""), ("tag", ".sig"), ("oci-1-1", "")])
def test_another_artifacts_signature_is_refused(
    serve, private_registry, guest_dir, tmp_path, sign, form, suffix
):
    signed = private_registry.push("guest:signed", guest_dir / HOSTILE)
    other = private_registry.push("guest:other", guest_dir / MIRROR)
    sign("ours", f"guest@{signed}", *FORMS[form])
    old, new = (digest.replace(":", "-") + suffix for digest in [signed, other])
    private_registry.oras("tag", f"{private_registry.host}/guest:{old}", new)
    call = connect(serve("--insecure", f"--cosign-key={tmp_path}/ours.pub", *private_registry.flags))
    assert "is by a trusted key" in fatal(call(pulling(f"oci://{private_registry.host}/guest:other", LOGIN)))


def test_what_was_cached_unverified_does_not_serve_once_there_is_a_key(
    serve, private_registry, guest_dir, tmp_path, cosign
):
    digest = private_registry.push("guest:1", guest_dir / MIRROR)
    sent = pulling(f"oci://{private_registry.host}/guest@{digest}", LOGIN)
    assert is_mirror(connect(serve("--insecure", *private_registry.flags))(sent))
    strict = serve("--insecure", f"--cosign-key={tmp_path}/ours.pub", *private_registry.flags)
    assert "has no signature" in fatal(connect(strict)(sent))
