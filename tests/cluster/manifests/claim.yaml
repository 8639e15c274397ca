apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata:
  name: store
spec:
  compositeTypeRef: {apiVersion: rig.example.org/v1, kind: XStore}
  mode: Pipeline
  pipeline:
    - step: config-map
      functionRef: {name: function-bulkhead}
      input:
        apiVersion: krm.kcl.dev/v1alpha1
        kind: KCLInput
        spec:
          source: |
            _spec = option("params").oxr.spec
            items = [
                {
                    apiVersion = "v1"
                    kind = "ConfigMap"
                    metadata.name = "claimed"
                    metadata.namespace = _spec.claimRef.namespace
                    metadata.annotations = {"krm.kcl.dev/ready" = "True"}
                    data.word = _spec.p.word
                }
                {**option("params").dxr, status.out.word = _spec.p.word.upper()}
            ]
---
apiVersion: rig.example.org/v1
kind: Store
metadata: {name: claimed, namespace: team-a}
spec:
  compositionRef: {name: store}
  p: {word: claimed}
