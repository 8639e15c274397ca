apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata:
  name: database
spec:
  compositeTypeRef:
    apiVersion: example.org/v1
    kind: Database
  mode: Pipeline
  pipeline:
    - step: patch-and-transform
      functionRef:
        name: function-bulkhead
      input:
        apiVersion: pt.fn.crossplane.io/v1beta1
        kind: Resources
        patchSets:
          - name: common
            patches:
              - fromFieldPath: spec.location
                toFieldPath: spec.forProvider.region
                transforms:
                  - type: map
                    map:
                      EU: eu-north-1
                      US: us-east-2
              - fromFieldPath: metadata.labels[example.org/team]
                toFieldPath: spec.forProvider.tags.team
        resources:
          - name: instance
            base:
              apiVersion: rds.aws.m.upbound.io/v1beta1
              kind: Instance
              spec:
                forProvider:
                  engine: postgres
                  instanceClass: db.t3.micro
            patches:
              - type: PatchSet
                patchSetName: common
              - fromFieldPath: spec.storageGB
                toFieldPath: spec.forProvider.allocatedStorage
                transforms:
                  - type: math
                    math:
                      type: ClampMin
                      clampMin: 10
              - type: ToCompositeFieldPath
                fromFieldPath: status.atProvider.address
                toFieldPath: status.address
          - name: backups
            base:
              apiVersion: s3.aws.m.upbound.io/v1beta1
              kind: Bucket
            patches:
              - type: PatchSet
                patchSetName: common
              - type: CombineFromComposite
                combine:
                  strategy: string
                  variables:
                    - fromFieldPath: metadata.namespace
                    - fromFieldPath: metadata.name
                  string:
                    fmt: "%s-%s-backups"
                toFieldPath: metadata.annotations[crossplane.io/external-name]
