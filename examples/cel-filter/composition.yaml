# One step makes everything that a store can have, and the next drops what this one does not need.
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
    - step: resources
      functionRef:
        name: function-bulkhead
      input:
        apiVersion: pt.fn.crossplane.io/v1beta1
        kind: Resources
        resources:
          - name: bucket
            base:
              apiVersion: s3.aws.upbound.io/v1beta2
              kind: Bucket
          - name: versioning
            base:
              apiVersion: s3.aws.upbound.io/v1beta2
              kind: BucketVersioning
          - name: backup-vault
            base:
              apiVersion: backup.aws.upbound.io/v1beta1
              kind: Vault
          - name: backup-plan
            base:
              apiVersion: backup.aws.upbound.io/v1beta2
              kind: Plan
    - step: filter
      functionRef:
        name: function-bulkhead
      input:
        apiVersion: cel.fn.crossplane.io/v1beta1
        kind: Filters
        filters:
          - name: backup-.*
            expression: observed.composite.resource.spec.stage == "prod"
          - name: versioning
            expression: |
              has(observed.composite.resource.spec.features) &&
              "versioning" in observed.composite.resource.spec.features
