apiVersion: example.org/v1
kind: Store
metadata:
  name: invoices
spec:
  region: eu-west-1
  stage: dev
