apiVersion: example.org/v1
kind: Store
metadata:
  name: invoices
spec:
  stage: dev
  features: [versioning]
