import contextlib
import os
from pathlib import Path

import pytest

from tests.e2e.certificates import Identity
from tests.registry import Registry
from tests.server import Server


def pytest_addoption(parser):
    parser.addoption("--bulkhead", required=True, help="the binary")
    parser.addoption("--static-bulkhead", help="what `make static` builds")
    parser.addoption("--guest-dir", required=True, help="what `make own-guests` builds")
    parser.addoption("--shared", default="../shared", help="the folder that has the recorded calls")


@pytest.fixture(scope="session")
def binary(request):
    return Path(request.config.getoption("--bulkhead")).resolve()


@pytest.fixture(scope="session")
def guest_dir(request):
    return Path(request.config.getoption("--guest-dir")).resolve()


@pytest.fixture(scope="session", autouse=True)
def _own_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("BULKHEAD_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("DOCKER_CONFIG", str(tmp_path_factory.mktemp("docker")))
        yield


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
def cache_dir(tmp_path):
    """A cache with no downloads, which shares the compiled guests of the other tests."""
    compiled = Path(os.environ["BULKHEAD_CACHE_DIR"], "compiled")
    compiled.mkdir(mode=0o700, exist_ok=True)
    (tmp_path / "cache").mkdir()
    (tmp_path / "cache/compiled").symlink_to(compiled)
    return tmp_path / "cache"
