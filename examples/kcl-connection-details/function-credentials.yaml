# What the provider would write.
apiVersion: v1
kind: Secret
metadata:
  name: orders-instance
  namespace: default
stringData:
  password: example
