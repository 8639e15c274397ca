# make build own-guests
# target/release/bulkhead render examples/own-guest/{xr,composition}.yaml \
#   --observed-resources examples/own-guest/observed-resources.yaml \
#   --guest-dir target/guests/wasm32-wasip2/guest
apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata:
  name: storage
spec:
  compositeTypeRef:
    apiVersion: example.org/v1
    kind: Storage
  mode: Pipeline
  pipeline:
    - step: bucket
      functionRef:
        name: function-bulkhead
      input:
        apiVersion: bulkhead.fn.crossplane.io/v1alpha1
        kind: Guest
        spec:
          source: bulkhead_example_guest.wasm
          limits:
            fuel: 10M
            memory: 16Mi
