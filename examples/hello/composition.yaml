# The example at the top of the README.
apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata:
  name: storage
spec:
  compositeTypeRef:
    apiVersion: example.org/v1
    kind: Storage
  mode: Pipeline
  pipeline:
    - step: bucket
      functionRef:
        name: function-bulkhead
      input:
        apiVersion: pt.fn.crossplane.io/v1beta1
        kind: Resources
        resources:
          - name: bucket
            base: {apiVersion: s3.aws.m.upbound.io/v1beta1, kind: Bucket}
            patches:
              - {fromFieldPath: spec.region, toFieldPath: spec.forProvider.region}
