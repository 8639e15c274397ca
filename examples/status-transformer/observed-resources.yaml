apiVersion: rds.aws.upbound.io/v1beta3
kind: Instance
metadata:
  name: orders-instance
  annotations:
    crossplane.io/composition-resource-name: instance
status:
  conditions:
    - type: Synced
      status: "False"
      reason: ReconcileError
      message: "create failed: the quota of instances is used up"
