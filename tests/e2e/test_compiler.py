"""Components that are not built in are compiled in a child process, within limits."""

import gzip

import pytest

from tests.built_in import composition_guests
from tests.e2e.client import MIRROR, connect, copied, copying, fatal
from tests.e2e.pulling import fresh_copy, is_mirror, pulling


def test_a_file_that_is_no_guest_says_what_it_is(serve, registry, guest_dir, tmp_path):
    mirror = (guest_dir / MIRROR).read_bytes()
    call = connect(serve("--insecure", *registry.flags))
    for index, (content, causes) in enumerate(
        [
            (b"\0asm\1\0\0\0", ["a core module", "wasm32-wasip2"]),
            (gzip.compress(mirror), ["a gzip archive"]),
            (mirror[: len(mirror) // 2], ["not a WebAssembly component", "unexpected end"]),
            (mirror.replace(b"bulkhead:", b"somebody:"), ["another world", "somebody:guest/runner"]),
            (mirror.replace(b"guest/observed", b"guest/absorbed"), ["does not provide", "guest/absorbed"]),
        ]
    ):
        (tmp_path / "file").write_bytes(content)
        registry.push(f"g:{index}", tmp_path / "file")
        message = fatal(call(pulling(f"oci://{registry.host}/g:{index}")))
        assert all(cause in message for cause in causes), message


@pytest.mark.parametrize("limit", ["--compile-timeout=1ms", "--compile-memory-limit=8Mi"])
def test_a_limit_ends_the_compiler_and_not_the_server(serve, registry, guest_dir, tmp_path, limit):
    registry.push("g:1", fresh_copy(guest_dir / MIRROR, tmp_path))
    call = connect(serve("--insecure", limit, *registry.flags))
    assert f"raise {limit.split('=')[0]}" in fatal(call(pulling(f"oci://{registry.host}/g:1")))
    assert copied(call(copying("a"))) == "a"


def test_it_needs_no_writable_folder(serve, registry, guest_dir):
    registry.push("g:1", guest_dir / MIRROR)
    # Stand-ins, so that no built-in guest has to be compiled with no cache.
    flags = [f"--map-guest={name}=oci://{registry.host}/g:1" for name in composition_guests()]
    server = serve(
        "--insecure", "--cache-dir=/dev/null", *flags, *registry.flags, env={"TMPDIR": "/dev/null"}
    )
    registry.kill()
    assert is_mirror(connect(server)(pulling(f"oci://{registry.host}/g:1")))


def test_a_small_guest_compiles_in_a_small_pod(serve, registry, guest_dir, tmp_path):
    registry.push("g:1", fresh_copy(guest_dir / MIRROR, tmp_path))
    call = connect(serve("--insecure", "--memory-budget=512Mi", *registry.flags))
    assert is_mirror(call(pulling(f"oci://{registry.host}/g:1")))
