import contextlib
from pathlib import Path

import pytest

from tests.e2e import caches
from tests.e2e.certificates import Identity
from tests.git_server import GitServer
from tests.registry import Registry
from tests.server import Server


def pytest_addoption(parser):
    parser.addoption("--bulkhead", required=True, help="the binary")
    parser.addoption("--static-bulkhead", help="a statically linked binary, to package")
    parser.addoption("--guest-dir", required=True, help="what `make own-guests` builds")
    parser.addoption("--shared", default="../shared", help="the folder that has the recorded calls")
    parser.addoption("--guest-cache", help="a folder that keeps compiled guests from one run to the next")


@pytest.fixture(scope="session")
def binary(request):
    return Path(request.config.getoption("--bulkhead")).resolve()


@pytest.fixture(scope="session")
def guest_dir(request):
    return Path(request.config.getoption("--guest-dir")).resolve()


@pytest.fixture(scope="session")
def shared(request):
    """The folder of recorded calls, which is no part of a clone. Its absence is the one reason to skip."""
    folder = Path(request.config.getoption("--shared")).resolve()
    if not folder.exists():
        pytest.skip(f"it replays the replaced functions' recorded calls, and there is no {folder}")
    return folder


@pytest.fixture(scope="session")
def guest_cache(request, tmp_path_factory, worker_id, binary, guest_dir):
    """The one cache of all workers, with the guests that most tests use compiled."""
    own = tmp_path_factory.getbasetemp()
    of_the_run = own if worker_id == "master" else own.parent
    folder = Path(request.config.getoption("--guest-cache") or of_the_run / "guest-cache").resolve()
    caches.warm(folder, binary, guest_dir)
    return folder


@pytest.fixture(scope="session", autouse=True)
def _environment(tmp_path_factory, guest_cache, worker_id):
    """Keeps the user's cache and logins out of the tests, and out of fixtures that outlast a test."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("BULKHEAD_CACHE_DIR", str(caches.sharing(guest_cache, tmp_path_factory.mktemp("cache"))))
        patch.setenv("DOCKER_CONFIG", str(tmp_path_factory.mktemp("docker")))
        # So that Rust guests build the SDK's dependencies once. Workers cannot share the folder: every
        # new guest's crate has the same name, and cargo would take one for another.
        patch.setenv("CARGO_TARGET_DIR", str(guest_cache / "cargo" / worker_id))
        yield


@pytest.fixture(autouse=True)
def cache_dir(tmp_path_factory, guest_cache, monkeypatch):
    """This test's cache: it starts with no downloads, and shares the compiled guests of all tests."""
    folder = caches.sharing(guest_cache, tmp_path_factory.mktemp("cache"))
    monkeypatch.setenv("BULKHEAD_CACHE_DIR", str(folder))
    return folder


@pytest.fixture
def serve(binary, guest_dir):
    """Starts servers that last for the test."""
    with contextlib.ExitStack() as servers:
        yield lambda *flags, **options: servers.enter_context(
            Server(binary, "--guest-dir", guest_dir, *flags, **options)
        )


@pytest.fixture
def registry(tmp_path_factory):
    """An empty registry that anyone may use, over plain HTTP."""
    with Registry(tmp_path_factory.mktemp("registry")) as registry:
        yield registry


@pytest.fixture
def private_registry(tmp_path_factory):
    """An empty registry with TLS, from a CA of its own, and a password."""
    folder = tmp_path_factory.mktemp("registry")
    Identity().write_server_files(folder)
    with Registry.with_password(folder, tls=folder) as registry:
        yield registry


@pytest.fixture
def git(tmp_path_factory):
    """A git and web server that anyone may use, over plain HTTP."""
    with GitServer(tmp_path_factory.mktemp("git")) as server:
        yield server


def pytest_terminal_summary(terminalreporter):
    """Names each test that was left out; pytest's own summary has only a file and a line."""
    if skipped := terminalreporter.stats.get("skipped"):
        terminalreporter.section("left out")
        for report in skipped:
            _file, _line, reason = report.longrepr
            terminalreporter.line(f"{report.nodeid}: {reason.removeprefix('Skipped: ')}")
