"""Two servers must not delete each other's resources after a source has moved."""

import time

import pytest

from tests.e2e.client import HOSTILE, MIRROR, connect, fatal, guest, request
from tests.e2e.pulling import is_mirror
from tests.e2e.test_kcl_sources import XR, push


def composing(*names):
    return f"items = {[{'apiVersion': 'v1', 'kind': 'ConfigMap', 'metadata': {'name': n}} for n in names]}"


def kcl(source, **spec):
    return {"kind": "KCLInput", "spec": {"source": source, **spec}}


def observing(given, *names):
    resources = {name: {"resource": {"metadata": {"uid": name}}} for name in names}
    return request(input=given, observed={"composite": {"resource": XR}, "resources": resources})


def composed(response):
    assert fatal(response) is None
    return sorted(response.desired.resources)


@pytest.fixture
def replica(serve, registry, git):
    """Starts a server that checks nothing in the background, and shares no download."""
    flags = ["--refresh-interval=1h", "--cache-disk-limit=0", "--timeout=2m", *registry.flags, *git.flags]
    return lambda: connect(serve("--insecure", *flags))


def test_a_replica_that_is_behind_drops_nothing_that_the_new_source_composes(replica, registry, git):
    def publish(version, *names):
        files = {"main.k": composing(*names)}
        push(registry, "app:stable", files)
        push(registry, f"versions:{version}", files)
        git.commit("app", files)
        git.git("app", "tag", "--force", "stable")
        git.publish("main.k", files["main.k"].encode())

    app = f"oci://{registry.host}/app:stable"
    publish("1.0.0", "a")
    # Each has a cache entry of its own, so that none profits from another's check.
    inputs = [
        kcl(app),
        kcl(f"oci://{registry.host}/versions"),
        kcl(f"git::{git.url}/app"),
        kcl(f"git::{git.url}/app?ref=stable"),
        kcl("import m\nitems = m.items", dependencies=f'm = {{ git = "{git.url}/app", branch = "main" }}'),
        {"kind": "Chain", "spec": {"steps": [kcl(f"{git.url}/files/main.k"), kcl("items = []")]}},
    ]
    behind = replica()
    ahead = replica()
    for given in inputs:
        assert composed(behind(observing(given, "a"))) == ["a"]

    publish("1.1.0", "a", "b")
    for given in inputs:
        assert composed(ahead(observing(given, "a"))) == ["a", "b"]
        assert composed(behind(observing(given, "a"))) == ["a"], "an answer that drops nothing is not checked"
        assert composed(behind(observing(given, "a", "b"))) == ["a", "b"], given
        assert composed(behind(observing(given, "a", "b", "gone"))) == ["a", "b"]


def test_a_guest_pulled_by_tag_is_checked_too(replica, registry, guest_dir):
    registry.push("g:stable", guest_dir / MIRROR)
    given = guest(f"oci://{registry.host}/g:stable", {})
    behind = replica()
    assert is_mirror(behind(observing(given, "b")))
    registry.push("g:stable", guest_dir / HOSTILE)
    assert is_mirror(behind(observing(given)))
    answer = behind(observing(given, "b"))
    assert not is_mirror(answer)
    assert answer == replica()(observing(given, "b"))


def test_an_early_step_costs_few_checks_and_still_notices_a_new_resource(replica, registry):
    digest = push(registry, "app:stable", {"main.k": composing("a")})
    given = kcl(f"oci://{registry.host}/app:stable")
    pinned = kcl(f"oci://{registry.host}/app@{digest}")
    call = replica()
    for warming in given, pinned:
        assert composed(call(observing(warming))) == ["a"]
    began = time.monotonic()
    for _ in range(20):
        for early in given, pinned:
            assert composed(call(observing(early, "a", "of-a-later-step"))) == ["a"]
    heads = [line for line in registry.requests() if line.startswith("HEAD")]
    assert sum(digest in line for line in heads) == 1
    # The download, three checks for calls of their own, and then one each five seconds.
    assert sum(line.endswith("/stable") for line in heads) <= 4 + (time.monotonic() - began) / 5

    push(registry, "app:stable", {"main.k": composing("a", "b")})
    assert composed(call(observing(given, "a", "b", "of-a-later-step"))) == ["a", "b"]


def test_a_check_that_fails_leaves_the_source_serving(replica, git):
    git.commit("app", {"main.k": composing("a")})
    asked = observing(kcl(f"git::{git.url}/app"), "a", "b")
    call = replica()
    assert composed(call(asked)) == ["a"]
    git.is_down = True
    assert composed(call(asked)) == ["a"]


def test_an_answer_is_withheld_while_the_new_version_cannot_be_had(replica, git):
    git.commit("app", {"main.k": composing("a")})
    given = kcl(f"git::{git.url}/app")
    call = replica()
    assert composed(call(observing(given))) == ["a"]
    git.commit("app", {"main.k": composing("a", "b")})
    git.gives_packs = False
    assert f"git::{git.url}/app has changed" in fatal(call(observing(given, "a", "b")))
    assert composed(call(observing(given, "a"))) == ["a"]
