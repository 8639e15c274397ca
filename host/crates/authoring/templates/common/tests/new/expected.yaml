---
apiVersion: example.org/v1
kind: Storage
metadata:
  name: logs
spec:
  crossplane:
    resourceRefs:
    - apiVersion: s3.aws.upbound.io/v1beta2
      kind: Bucket
      name: logs-20be4802cc95
status:
  conditions:
  - lastTransitionTime: "2024-01-01T00:00:00Z"
    reason: WatchCircuitClosed
    status: "True"
    type: Responsive
  - lastTransitionTime: "2024-01-01T00:00:00Z"
    reason: ReconcileSuccess
    status: "True"
    type: Synced
  - lastTransitionTime: "2024-01-01T00:00:00Z"
    message: "Unready resources: bucket"
    reason: Creating
    status: "False"
    type: Ready
---
apiVersion: s3.aws.upbound.io/v1beta2
kind: Bucket
metadata:
  annotations:
    crossplane.io/composition-resource-name: bucket
  generateName: logs-
  labels:
    crossplane.io/composite: logs
  name: logs-20be4802cc95
  ownerReferences:
  - apiVersion: example.org/v1
    blockOwnerDeletion: true
    controller: true
    kind: Storage
    name: logs
    uid: f196d930-870b-5b22-a7f3-db229c61b0b4
spec:
  forProvider:
    region: eu-west-1
    tags:
      team: platform
---
apiVersion: render.crossplane.io/v1beta1
kind: Result
message: "Successfully selected composition: {{name}}"
reason: SelectComposition
severity: Normal
---
apiVersion: render.crossplane.io/v1beta1
kind: Result
message: Composed resource "bucket" is not yet ready
reason: ComposeResources
severity: Normal
---
apiVersion: render.crossplane.io/v1beta1
fields: {}
kind: Context
