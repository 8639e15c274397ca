apiVersion: example.org/v1
kind: Database
metadata:
  name: orders
  namespace: shop
  labels:
    example.org/team: checkout
spec:
  location: EU
  storageGB: 20
