apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata:
  name: endless
spec:
  compositeTypeRef: {apiVersion: rig.example.org/v1, kind: App}
  mode: Pipeline
  pipeline:
    - step: loop
      functionRef: {name: function-bulkhead}
      input:
        apiVersion: krm.kcl.dev/v1alpha1
        kind: KCLInput
        spec:
          # KCL has no `while`, but no limit on fuel would let this end.
          source: |
            _many = range(10000)
            items = [a for a in _many for b in _many for c in _many for d in _many if a + b + c + d < 0]
