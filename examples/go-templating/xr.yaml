apiVersion: example.org/v1
kind: Network
metadata:
  name: shop
spec:
  region: eu-west-1
  zones: [a, b]
  tags:
    team: checkout
