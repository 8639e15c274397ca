apiVersion: example.org/v1
kind: Storage
metadata:
  name: logs
spec:
  region: eu-west-1
