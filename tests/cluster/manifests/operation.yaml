apiVersion: ops.crossplane.io/v1alpha1
kind: Operation
metadata:
  name: once
spec:
  mode: Pipeline
  pipeline:
    - step: config-map
      functionRef: {name: function-bulkhead}
      input:
        apiVersion: gotemplating.fn.crossplane.io/v1beta1
        kind: GoTemplate
        source: Inline
        inline:
          template: |
            apiVersion: v1
            kind: ConfigMap
            metadata:
              name: operated
              namespace: team-a
              annotations:
                {{ setResourceNameAnnotation "out" }}
            data:
              word: {{ upper "operated" }}
