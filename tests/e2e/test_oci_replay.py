"""The built-in guests give the recorded answers when they come from a registry."""

import pytest

from tests.conformance.recorded_calls import replay
from tests.e2e.pulling import downloads, fresh_copy


@pytest.mark.parametrize("function", ["kcl", "patch-and-transform", "environment-configs"])
def test_a_pushed_built_in_passes_replay(shared, binary, registry, guest_dir, tmp_path, function):
    built = guest_dir / f"bulkhead_{function.replace('-', '_')}.wasm"
    digest = registry.push(f"{function}:1", fresh_copy(built, tmp_path))
    mapping = f"--map-guest={function}=oci://{registry.host}/{function}@{digest}"
    replayed = replay(binary, shared, function, mapping, *registry.flags)
    assert replayed.passed, replayed.report
    assert downloads(registry) == 1
