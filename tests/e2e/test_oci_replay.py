"""The built-in guests give the recorded answers when they come from a registry."""

from pathlib import Path

import pytest

from tests.conformance.recorded_calls import replay
from tests.e2e.pulling import downloads, fresh_copy


@pytest.mark.parametrize("function", ["kcl", "patch-and-transform", "environment-configs"])
def test_a_pushed_built_in_passes_replay(request, binary, registry, guest_dir, tmp_path, function):
    shared = Path(request.config.getoption("--shared"))
    if not (shared / "conformance").is_dir():
        pytest.skip(f"the recorded calls are not in {shared}")
    built = guest_dir / f"bulkhead_{function.replace('-', '_')}.wasm"
    digest = registry.push(f"{function}:1", fresh_copy(built, tmp_path))
    mapping = f"--map-guest={function}=oci://{registry.host}/{function}@{digest}"
    assert replay(binary, shared, function, mapping, *registry.flags)
    assert downloads(registry) == 1
