apiVersion: v1
kind: ConfigMap
data:
  max: "3"
