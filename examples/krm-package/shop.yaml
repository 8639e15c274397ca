# The shop's front end.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: shop
spec:
  replicas: 1 # kpt-set: ${replicas}
  template:
    spec:
      containers:
        - name: shop
          image: "registry.example.org/shop:1.4"
---
apiVersion: v1
kind: Service
metadata:
  name: shop
spec:
  type: ClusterIP
  ports:
    - port: 80
