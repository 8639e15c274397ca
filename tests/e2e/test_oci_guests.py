"""Guests from a registry: references, layouts, mappings, mirrors and `render`."""

import contextlib
import json
import socket
import ssl
import subprocess
import threading
from pathlib import Path

import pytest
import yaml

from tests.e2e.certificates import Identity
from tests.e2e.client import HOSTILE, MIRROR, connect, copying, fatal, request
from tests.e2e.pulling import downloads, is_mirror, pulling, seen
from tests.registry import Registry

EXAMPLE = Path(__file__).parents[2] / "examples/own-guest"


def test_by_tag_and_by_digest_in_every_layout(serve, registry, guest_dir):
    call = connect(serve("--insecure", *registry.flags))
    for index, layout in enumerate(
        [
            ("application/wasm", "application/vnd.wasm.config.v0+json"),
            ("application/vnd.wasm.content.layer.v1+wasm", "application/vnd.wasm.config.v1+json"),
            ("application/vnd.module.wasm.content.layer.v1+wasm", "application/vnd.wasmcloud.config"),
        ]
    ):
        digest = registry.push(f"team/g{index}:latest", guest_dir / MIRROR, *layout)
        for version in ["", ":latest", f"@{digest}", f":ignored@{digest}"]:
            assert is_mirror(call(pulling(f"oci://{registry.host}/team/g{index}{version}")))


def test_an_index_leads_to_its_wasm_entry(serve, registry, guest_dir, tmp_path):
    entries = []
    for file, architecture in [(HOSTILE, "amd64"), (MIRROR, "wasm")]:
        registry.push(f"g:{architecture}", guest_dir / file)
        entry = registry.oras("manifest", "fetch", "--descriptor", f"{registry.host}/g:{architecture}")
        entries.append(json.loads(entry) | {"platform": {"architecture": architecture, "os": "wasip2"}})
    index = {"schemaVersion": 2, "mediaType": "application/vnd.oci.image.index.v1+json", "manifests": entries}
    (tmp_path / "index.json").write_text(json.dumps(index))
    registry.oras("manifest", "push", f"{registry.host}/g:all", str(tmp_path / "index.json"))
    assert is_mirror(connect(serve("--insecure", *registry.flags))(pulling(f"oci://{registry.host}/g:all")))


def test_what_cannot_be_pulled_says_why(serve, registry, guest_dir):
    registry.push("image:1", guest_dir / MIRROR, "application/vnd.oci.image.layer.v1.tar")
    registry.push("large:1", guest_dir / MIRROR)
    call = connect(serve("--insecure", "--pull-limit=1Ki", *registry.flags))
    for name, cause in [
        ("missing:1", "HTTP 404"),
        ("image:1", "no WebAssembly layer"),
        ("large:1", "--pull-limit"),
        ("Upper:1", "input.spec.source: not an OCI reference"),
        ("large@sha256:abc", "64 hexadecimal digits"),
    ]:
        assert cause in fatal(call(pulling(f"oci://{registry.host}/{name}")))
    assert downloads(registry) == 0


def test_content_that_differs_from_its_digest_is_refused(serve, registry, guest_dir):
    digest = registry.push("g:1", guest_dir / MIRROR)
    call = connect(serve("--insecure", *registry.flags))
    blobs = sorted(registry.folder.glob("data/**/blobs/sha256/*/*/data"), key=lambda b: b.stat().st_size)
    manifest, layer = blobs[-2:]
    layer.write_bytes(layer.read_bytes()[:-1] + b"?")
    assert "other content than sha256:" in fatal(call(pulling(f"oci://{registry.host}/g:1")))
    manifest.write_text(manifest.read_text().replace("mirror", "rorrim"))
    assert f"not {digest}" in fatal(call(pulling(f"oci://{registry.host}/g@{digest}")))


def test_the_server_speaks_plain_http_only_to_listed_registries(serve, registry, guest_dir):
    registry.push("g:1", guest_dir / MIRROR)
    refusal = fatal(connect(serve("--insecure"))(pulling(f"oci://{registry.host}/g:1")))
    assert f"--plain-http-registry={registry.host}" in refusal
    assert registry.requests() == []


def test_a_mirror_comes_first_and_the_registry_has_the_rest(serve, registry, guest_dir, tmp_path):
    with Registry(tmp_path / "mirror") as mirror:
        mirror.push("copies/both:1", guest_dir / MIRROR)
        registry.push("one:1", guest_dir / MIRROR)
        flag = f"--registry-mirror={registry.host}={mirror.host}/copies"
        flags = ["--insecure", flag, *registry.flags, *mirror.flags]
        call = connect(serve(*flags))
        assert is_mirror(call(pulling(f"oci://{registry.host}/both:1")))
        assert registry.requests() == []
        assert is_mirror(call(pulling(f"oci://{registry.host}/one:1")))
    # With the mirror down, the registry's 404 does not end what is cached.
    server = serve(*flags)
    assert is_mirror(connect(server)(pulling(f"oci://{registry.host}/both:1")))
    server.wait_for("cannot check for a change; serving what is cached")


def test_a_kind_can_be_mapped_and_a_built_in_replaced(serve, registry, guest_dir):
    registry.push("g:1", guest_dir / MIRROR)
    mappings = [f"--map-guest={kind}=oci://{registry.host}/g:1" for kind in ["Net.example.org", "Resources"]]
    call = connect(serve("--insecure", *mappings, *registry.flags))
    # The mirror guest takes neither input, and names the first field that it does not know.
    net = request(input={"apiVersion": "example.org/v1", "kind": "Net"})
    assert f'guest "oci://{registry.host}/g:1"' in fatal(call(net))
    assert "unknown field" in fatal(call(copying("a")))
    assert "no guest takes" in fatal(call(request(input={"apiVersion": "other.org/v1", "kind": "Net"})))
    by_name = request(input={"kind": "Guest", "spec": {"source": "patch-and-transform", "input": {}}})
    assert "credentials" in seen(call(by_name))


@pytest.mark.parametrize(
    ("flag", "cause"),
    [
        ("--map-guest=Input=a.wasm", "Input.GROUP"),
        ("--map-guest=Chain=a.wasm", "own kind"),
        ("--map-guest=auto-redy=a.wasm", "auto-ready"),
        ("--preload=oci://nowhere", "--preload: not an OCI reference"),
        ("--registry-ca=/dev/null", "no PEM certificate"),
        ("--cosign-key=/dev/null", "no PEM public key"),
        ("--docker-config=missing.json", "missing.json"),
    ],
)
def test_a_wrong_flag_stops_the_start(binary, flag, cause):
    command = [binary, "--insecure", "--address=127.0.0.1:0", flag]
    ran = subprocess.run(command, capture_output=True, text=True, check=False)
    assert ran.returncode != 0
    assert cause in ran.stderr


@pytest.fixture
def render(binary, tmp_path):
    def render(source, *flags):
        composition = (EXAMPLE / "composition.yaml").read_text()
        (tmp_path / "c.yaml").write_text(composition.replace("bulkhead_example_guest.wasm", source))
        command = [binary, "render", EXAMPLE / "xr.yaml", tmp_path / "c.yaml", *flags]
        return subprocess.run(command, capture_output=True, text=True, check=False)

    return render


def test_render_pulls_from_loopback_follows_the_tag_and_works_offline(render, registry, guest_dir):
    example, source = "bulkhead_example_guest.wasm", f"oci://{registry.host}/g:1"
    expected = render(example, "--guest-dir", guest_dir).stdout
    assert len(list(yaml.safe_load_all(expected))) > 1
    registry.push("g:1", guest_dir / HOSTILE)
    assert render(source).stdout not in ("", expected)
    registry.push("g:1", guest_dir / example)
    assert render(source).stdout == expected
    registry.kill()
    offline = render(source)
    assert offline.stdout == expected
    assert "serving what is cached" in offline.stderr


def test_render_keeps_to_tls_where_loopback_has_it(render, private_registry, guest_dir):
    private_registry.push("g:1", guest_dir / "bulkhead_example_guest.wasm")
    source, login = f"oci://{private_registry.host}/g:1", f"--docker-config={private_registry.docker_config}"
    assert "--registry-ca" in render(source, login).stderr
    assert render(source, login, *private_registry.flags).returncode == 0


def test_a_registry_that_refuses_the_handshake_is_not_tried_in_the_clear(render, tmp_path):
    Identity().write_server_files(tmp_path)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "tls.crt", tmp_path / "tls.key")
    tls.load_verify_locations(tmp_path / "ca.crt")
    tls.verify_mode = ssl.CERT_REQUIRED
    # In this version the client hears of the refusal before it sends anything more.
    tls.maximum_version = ssl.TLSVersion.TLSv1_2
    first_bytes = set()

    def refuse(listener):
        with contextlib.suppress(OSError):
            while True:
                with listener.accept()[0] as peer, contextlib.suppress(OSError):
                    first_bytes.add(peer.recv(1, socket.MSG_PEEK))
                    with tls.wrap_socket(peer, server_side=True, do_handshake_on_connect=False) as secured:
                        with contextlib.suppress(ssl.SSLError):
                            secured.do_handshake()
                        # Closing with unread bytes would send a reset, which could overtake the alert.
                        while socket.socket.recv(secured, 4096):
                            pass

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=refuse, args=[listener], daemon=True).start()
        source = f"oci://127.0.0.1:{listener.getsockname()[1]}/g:1"
        assert render(source, f"--registry-ca={tmp_path / 'ca.crt'}").returncode == 1
    handshake = b"\x16"
    assert first_bytes == {handshake}
