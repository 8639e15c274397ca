# `bulkhead package` adds README.md as the readme annotation, and --source as the source.
apiVersion: meta.pkg.crossplane.io/v1
kind: Function
metadata:
  name: function-bulkhead
  annotations:
    meta.crossplane.io/description: Runs composition logic as sandboxed WebAssembly components.
    meta.crossplane.io/license: Apache-2.0
    meta.crossplane.io/maintainer: The Bulkhead maintainers
spec:
  capabilities:
    - composition
    - operation
  crossplane:
    # Earlier releases cannot read v1 metadata.
    # Without the -0, no release candidate of any version would match.
    version: ">=v1.17.2-0"
