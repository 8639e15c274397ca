apiVersion: pkg.crossplane.io/v1
kind: Function
metadata:
  name: function-bulkhead
spec:
  # ../kustomization.yaml sets this.
  package: registry.example.org/platform/function-bulkhead:v0.1.0
  runtimeConfigRef:
    name: function-bulkhead
