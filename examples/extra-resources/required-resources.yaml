apiVersion: example.org/v1
kind: Cluster
metadata:
  name: west
  labels:
    stage: prod
---
apiVersion: example.org/v1
kind: Cluster
metadata:
  name: east
  labels:
    stage: prod
---
apiVersion: example.org/v1
kind: Cluster
metadata:
  name: sandbox
  labels:
    stage: dev
