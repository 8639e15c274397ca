apiVersion: example.org/v1
kind: Network
metadata:
  name: shop
spec: {}
