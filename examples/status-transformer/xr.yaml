apiVersion: example.org/v1
kind: Database
metadata:
  name: orders
spec: {}
