# The steps of ../four-steps as one call, with the same result.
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
    - step: everything
      functionRef:
        name: function-bulkhead
      input:
        apiVersion: bulkhead.fn.crossplane.io/v1alpha1
        kind: Chain
        spec:
          steps:
            - apiVersion: gotemplating.fn.crossplane.io/v1beta1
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
            - apiVersion: pt.fn.crossplane.io/v1beta1
              kind: Resources
              resources:
                - name: data
                  patches:
                    - fromFieldPath: spec.region
                      toFieldPath: spec.forProvider.region
            - apiVersion: cel.fn.crossplane.io/v1beta1
              kind: Filters
              filters:
                - name: backup
                  expression: observed.composite.resource.spec.stage == "prod"
            - apiVersion: autoready.fn.crossplane.io/v1beta1
              kind: Input
