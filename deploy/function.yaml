apiVersion: pkg.crossplane.io/v1
kind: Function
metadata:
  name: function-bulkhead
spec:
  # Replace this with what `bulkhead package --push` printed.
  package: registry.example.org/platform/function-bulkhead:v0.1.0
  runtimeConfigRef:
    name: function-bulkhead
