apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata:
  name: word
spec:
  compositeTypeRef: {apiVersion: rig.example.org/v1, kind: App}
  mode: Pipeline
  pipeline:
    - step: config-map
      functionRef: {name: function-bulkhead}
      input:
        apiVersion: pt.fn.crossplane.io/v1beta1
        kind: Resources
        resources:
          - name: out
            base: {apiVersion: v1, kind: ConfigMap}
            patches:
              - {fromFieldPath: spec.p.word, toFieldPath: data.word}
            readinessChecks:
              - {type: None}
