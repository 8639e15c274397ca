apiVersion: apps/v1
kind: Deployment
metadata:
  name: shop
spec:
  replicas: 1
