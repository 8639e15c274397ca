apiVersion: rds.aws.upbound.io/v1beta3
kind: Instance
metadata:
  name: orders-instance
  annotations:
    crossplane.io/composition-resource-name: instance
spec:
  writeConnectionSecretToRef:
    name: orders-instance
    namespace: default
