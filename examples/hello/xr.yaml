apiVersion: example.org/v1
kind: Storage
metadata:
  name: logs
  namespace: shop
spec:
  region: eu-west-1
