"""Who may pull a guest, and who may have it from the cache."""

import base64
import http.server
import json
import os
import subprocess
import threading
import time

import pytest
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import padding

from tests.e2e.certificates import Identity
from tests.e2e.client import MIRROR, connect, fatal, request
from tests.e2e.pulling import LOGIN, is_mirror, logged, pulling, secret, seen, step
from tests.e2e.waiting import eventually
from tests.registry import PASSWORD, USERNAME, Registry


@pytest.fixture
def source(private_registry, guest_dir):
    return f"oci://{private_registry.host}/g@{private_registry.push('g:1', guest_dir / MIRROR)}"


@pytest.fixture
def helper(tmp_path):
    """An environment with the credential helper `test`, which leaves the file `asked`."""
    script = tmp_path / "docker-credential-test"
    answer = json.dumps({"Username": USERNAME, "Secret": PASSWORD})
    script.write_text(f"#!/bin/sh\ncat > '{tmp_path}/asked'\necho '{answer}'\n")
    script.chmod(0o755)
    return os.environ | {"PATH": f"{tmp_path}:{os.environ['PATH']}"}


def test_a_step_pulls_with_a_password_or_a_docker_config(serve, private_registry, source):
    call = connect(serve("--insecure", *private_registry.flags))
    for login in [
        LOGIN,
        LOGIN | {"url": f"https://{private_registry.host}/v2/"},
        {".dockerconfigjson": private_registry.docker_config.read_text()},
    ]:
        assert is_mirror(call(pulling(source, login)))
    assert "no credentials for" in fatal(call(pulling(source, LOGIN | {"url": "other.example.org"})))
    assert "username and password" in fatal(call(pulling(source, {"token": "x"})))
    unlisted = request(input=step(source, pullCredentials="pull"))
    assert "input.spec.pullCredentials: the step has no credential" in fatal(call(unlisted))


def test_no_guest_of_the_step_sees_what_pulls_one(serve, private_registry, source):
    call = connect(serve("--insecure", *private_registry.flags))
    credentials = {"pull": secret(LOGIN), "db": secret({"key": "value"})}
    pulled = step(source, pullCredentials="pull")
    for given in [pulled, {"kind": "Chain", "spec": {"steps": [pulled, step(MIRROR)]}}]:
        assert list(seen(call(request(input=given, credentials=credentials)))["credentials"]) == ["db"]


def test_the_cache_serves_nobody_who_could_not_pull(serve, private_registry, source):
    server = serve("--insecure", "--debug", *private_registry.flags)
    call = connect(server)
    assert is_mirror(call(pulling(source, LOGIN)))
    wrong = LOGIN | {"password": "wrong horse"}
    refusals = [fatal(call(pulling(source))), fatal(call(pulling(source, wrong)))]
    assert "no credentials for" in refusals[0]
    assert "check the credentials" in refusals[1]
    assert "horse" not in json.dumps([server.log, refusals])

    private_registry.kill()
    for call in [connect(server), connect(serve("--insecure", *private_registry.flags))]:
        assert is_mirror(call(pulling(source, LOGIN)))
        assert fatal(call(pulling(source)))


def test_a_revoked_password_stops_working(serve, private_registry, source):
    call = connect(serve("--insecure", "--refresh-interval=50ms", *private_registry.flags))
    assert is_mirror(call(pulling(source, LOGIN)))
    private_registry.kill()
    (private_registry.folder / "htpasswd").write_text("")
    private_registry.start()
    eventually(lambda: "HTTP 401" in (fatal(call(pulling(source, LOGIN))) or ""))


def test_the_operators_docker_config_may_name_a_helper(serve, private_registry, source, helper, tmp_path):
    (tmp_path / "config.json").write_text(json.dumps({"credHelpers": {private_registry.host: "test"}}))
    server = serve("--insecure", f"--docker-config={tmp_path}", *private_registry.flags, env=helper)
    assert is_mirror(connect(server)(pulling(source)))
    assert (tmp_path / "asked").read_text() == private_registry.host


def test_a_helper_wins_over_a_stale_password(serve, private_registry, source, helper, tmp_path):
    stale = {private_registry.host: {"username": USERNAME, "password": "old horse"}}
    (tmp_path / "config.json").write_text(json.dumps({"credsStore": "test", "auths": stale}))
    server = serve("--insecure", f"--docker-config={tmp_path}", *private_registry.flags, env=helper)
    assert is_mirror(connect(server)(pulling(source)))


def test_a_password_stands_in_for_a_helper_that_is_not_installed(serve, private_registry, source, tmp_path):
    config = {"credsStore": "absent"}
    (tmp_path / "config.json").write_text(json.dumps(config))
    flags = ["--insecure", f"--docker-config={tmp_path}", *private_registry.flags]
    assert "put docker-credential-absent on the PATH" in fatal(connect(serve(*flags))(pulling(source)))
    config |= json.loads(private_registry.docker_config.read_text())
    (tmp_path / "config.json").write_text(json.dumps(config))
    assert is_mirror(connect(serve(*flags))(pulling(source)))


class Proxy(http.server.BaseHTTPRequestHandler):
    """Records what it is asked for, and passes nothing on."""

    def do_GET(self):
        self.server.asked.append((self.path, self.headers["Proxy-Authorization"]))
        self.send_error(404)


def test_a_proxy_is_used_but_not_for_loopback(serve, registry, guest_dir):
    registry.push("g:1", guest_dir / MIRROR)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Proxy) as proxy:
        proxy.asked = []
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        env = {name: value for name, value in os.environ.items() if not name.upper().endswith("_PROXY")}
        env["HTTP_PROXY"] = f"http://me:horse@127.0.0.1:{proxy.server_port}"
        call = connect(serve("--insecure", *registry.flags, "--plain-http-registry=far.test", env=env))
        assert is_mirror(call(pulling(f"oci://{registry.host}/g:1", LOGIN)))
        assert proxy.asked == []
        assert "HTTP 404" in fatal(call(pulling("oci://far.test/g:1")))
        assert proxy.asked[0] == ("http://far.test/v2/", "Basic " + base64.b64encode(b"me:horse").decode())
        proxy.shutdown()


def test_a_steps_docker_config_runs_no_helper(serve, private_registry, source, helper, tmp_path):
    call = connect(serve("--insecure", *private_registry.flags, env=helper))
    config = json.dumps({"credsStore": "test", "credHelpers": {private_registry.host: "test"}})
    assert "no credentials for" in fatal(call(pulling(source, {".dockerconfigjson": config})))
    assert not (tmp_path / "asked").exists()


class TokenService(http.server.BaseHTTPRequestHandler):
    """Trades the password for a JWT that the registry accepts for the repository `g`."""

    def do_GET(self):
        login = "Basic " + base64.b64encode(f"{USERNAME}:{PASSWORD}".encode()).decode()
        if self.server.down:
            return self.send_error(503)
        if self.headers["Authorization"] != login:
            return self.send_error(401)

        def encode(data):
            return base64.urlsafe_b64encode(data).rstrip(b"=")

        signer, now = self.server.signer, int(time.time())
        header = {
            "typ": "JWT",
            "alg": "RS256",
            "x5c": ["".join(signer.certificate.decode().split("\n")[1:-2])],
        }
        claims = {"iss": "tests", "aud": "tests", "sub": USERNAME, "nbf": now - 60, "exp": now + 600}
        claims["access"] = [{"type": "repository", "name": "g", "actions": ["pull", "push"]}]
        body = b".".join(encode(json.dumps(part).encode()) for part in [header, claims])
        token = body + b"." + encode(signer.key.sign(body, padding.PKCS1v15(), hashes.SHA256()))
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps({"token": token.decode()}).encode())


def test_a_password_is_exchanged_for_a_token(binary, serve, guest_dir, tmp_path):
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), TokenService) as tokens:
        tokens.signer, tokens.down = Identity(), False
        threading.Thread(target=tokens.serve_forever, daemon=True).start()
        (tmp_path / "signer.crt").write_bytes(tokens.signer.certificate)
        auth = {"realm": f"http://127.0.0.1:{tokens.server_port}/", "service": "tests", "issuer": "tests"}
        auth["rootcertbundle"] = str(tmp_path / "signer.crt")
        with Registry(tmp_path, auth={"token": auth}) as registry:
            push = [binary, "guest", "push", f"{registry.host}/g:1", guest_dir / MIRROR]
            subprocess.run([*push, f"--docker-config={registry.docker_config}"], check=True)
            server = serve("--insecure", "--refresh-interval=50ms", *registry.flags)
            call, source = connect(server), f"oci://{registry.host}/g:1"
            assert is_mirror(call(pulling(source, LOGIN)))
            assert "refuses access" in fatal(call(pulling(source)))
            tokens.down = True
            eventually(lambda: seen(call(pulling(source, LOGIN))) and logged(server, "cannot check"))
            assert is_mirror(call(pulling(source, LOGIN)))
        tokens.shutdown()
