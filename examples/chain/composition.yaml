# The three steps of ../environment-configs as one step, with the same result.
apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata:
  name: bucket-from-environment
spec:
  compositeTypeRef:
    apiVersion: example.org/v1
    kind: Bucket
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
            - apiVersion: environmentconfigs.fn.crossplane.io/v1beta1
              kind: Input
              spec:
                policy:
                  # Keep the config that the selector finds first.
                  resolve: IfNotPresent
                environmentConfigs:
                  - ref:
                      name: defaults
                  - type: Selector
                    selector:
                      matchLabels:
                        - key: stage
                          valueFromFieldPath: spec.stage
            - apiVersion: pt.fn.crossplane.io/v1beta1
              kind: Resources
              resources:
                - name: bucket
                  base:
                    apiVersion: s3.aws.upbound.io/v1beta2
                    kind: Bucket
                  patches:
                    - type: FromEnvironmentFieldPath
                      fromFieldPath: region
                      toFieldPath: spec.forProvider.region
                    - type: FromEnvironmentFieldPath
                      fromFieldPath: tags
                      toFieldPath: spec.forProvider.tags
            - apiVersion: autoready.fn.crossplane.io/v1beta1
              kind: Input
