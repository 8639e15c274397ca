apiVersion: example.org/v1
kind: Bucket
metadata:
  name: logs
spec:
  stage: prod
