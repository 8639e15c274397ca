apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata:
  name: "{{name}}"
spec:
  compositeTypeRef:
    apiVersion: example.org/v1
    kind: Storage
  mode: Pipeline
  pipeline:
    - step: compose
      functionRef:
        name: function-bulkhead
      input:
        apiVersion: bulkhead.fn.crossplane.io/v1alpha1
        kind: Guest
        spec:
          source: {{name}}.wasm
          input:
            tags:
              team: platform
