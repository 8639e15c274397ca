apiVersion: example.org/v1
kind: Database
metadata:
  name: orders
spec:
  region: eu-west-1
