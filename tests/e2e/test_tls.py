import os
import socket
import subprocess

import grpc
import pytest
from cryptography.hazmat.primitives.serialization import PrivateFormat

from tests.e2e.certificates import Identity
from tests.e2e.client import connect, copied, copying, fatal, hostile


@pytest.fixture
def authority(tmp_path):
    authority = Identity()
    authority.write_server_files(tmp_path)
    return authority


def assert_refused(server, credentials):
    with pytest.raises(grpc.RpcError) as refusal:
        connect(server, credentials)(copying("a"))
    assert refusal.value.code() == grpc.StatusCode.UNAVAILABLE


def test_it_serves_as_crossplane_deploys_it(serve, authority, tmp_path):
    assert (tmp_path / "tls.key").read_text().startswith("-----BEGIN RSA PRIVATE KEY-----")
    server = serve(env=os.environ | {"TLS_SERVER_CERTS_DIR": str(tmp_path)})
    assert copied(connect(server, authority.client_credentials())(copying("a"))) == "a"


def test_a_client_needs_a_certificate_from_the_authority(serve, authority, tmp_path):
    server = serve("--tls-certs-dir", tmp_path)
    assert_refused(server, None)
    assert_refused(server, grpc.ssl_channel_credentials(authority.certificate))
    assert_refused(server, authority.client_credentials(signed_by=Identity()))


def test_a_silent_peer_holds_nobody_up(serve, authority, tmp_path):
    server = serve("--tls-certs-dir", tmp_path)
    with socket.create_connection(server.address.split(":")):
        assert copied(connect(server, authority.client_credentials())(copying("a"))) == "a"


def test_rotation_needs_no_restart_and_breaks_no_connection(serve, authority, tmp_path):
    server = serve("--tls-certs-dir", tmp_path)
    before = connect(server, authority.client_credentials())
    before(copying("a"))

    successor = Identity()
    successor.write_server_files(tmp_path, PrivateFormat.PKCS8)
    assert copied(connect(server, successor.client_credentials())(copying("b"))) == "b"
    assert copied(before(copying("c"))) == "c"
    assert_refused(server, successor.client_credentials(signed_by=authority))


def test_a_half_done_rotation_leaves_the_old_certificates_in_force(serve, authority, tmp_path):
    server = serve("--tls-certs-dir", tmp_path)
    (tmp_path / "tls.key").write_bytes(Identity().key_pem())
    assert copied(connect(server, authority.client_credentials())(copying("a"))) == "a"
    assert "do not make a pair" in server.wait_for("keeping the certificates in use")["error"]


def test_insecure_wins_over_certificates(serve, authority, tmp_path):
    server = serve("--tls-certs-dir", tmp_path, "--insecure")
    assert copied(connect(server)(copying("a"))) == "a"


def test_it_never_serves_plain_text_by_accident(binary, tmp_path):
    for flags, advice in [([], "pass --insecure"), (["--tls-certs-dir", tmp_path], "tls.crt")]:
        command = [binary, "--address=127.0.0.1:0", *flags]
        ran = subprocess.run(command, env={}, capture_output=True, text=True, check=False)
        assert ran.returncode == 1
        assert advice in ran.stderr


def test_a_thousand_calls_at_once_on_one_connection(serve, authority, tmp_path):
    call = connect(serve("--tls-certs-dir", tmp_path), authority.client_credentials())
    # These fill the tenant's places, so that the thousand are all under way together.
    sleepers = [call.future(hostile({"sleep": 1000})) for _ in range(128)]
    names = [f"app-{number}" for number in range(1000)]
    pending = [call.future(copying(name)) for name in names]
    assert [copied(answer.result()) for answer in pending] == names
    assert {fatal(answer.result()) for answer in sleepers} == {None}
