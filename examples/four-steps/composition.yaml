# A template makes resources, a patch changes one, a filter drops one, and auto-ready closes.
apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata:
  name: store
spec:
  compositeTypeRef:
    apiVersion: example.org/v1
    kind: Store
  mode: Pipeline
  pipeline:
    - step: make
      functionRef:
        name: function-bulkhead
      input:
        apiVersion: gotemplating.fn.crossplane.io/v1beta1
        kind: GoTemplate
        source: Inline
        inline:
          template: |
            {{- range list "data" "backup" }}
            ---
            apiVersion: s3.aws.upbound.io/v1beta2
            kind: Bucket
            metadata:
              annotations:
                {{ setResourceNameAnnotation . }}
            {{- end }}
    - step: patch
      functionRef:
        name: function-bulkhead
      input:
        apiVersion: pt.fn.crossplane.io/v1beta1
        kind: Resources
        resources:
          - name: data
            patches:
              - fromFieldPath: spec.region
                toFieldPath: spec.forProvider.region
    - step: filter
      functionRef:
        name: function-bulkhead
      input:
        apiVersion: cel.fn.crossplane.io/v1beta1
        kind: Filters
        filters:
          - name: backup
            expression: observed.composite.resource.spec.stage == "prod"
    - step: ready
      functionRef:
        name: function-bulkhead
      input:
        apiVersion: autoready.fn.crossplane.io/v1beta1
        kind: Input
