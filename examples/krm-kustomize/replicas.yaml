apiVersion: krm.kcl.dev/v1alpha1
kind: KCLRun
metadata:
  name: replicas
  annotations:
    config.kubernetes.io/function: |
      exec:
        path: bulkhead
        args: [fn, run]
spec:
  params:
    replicas: 3
  source: |
    items = [item | {
        if item.kind == "Deployment": spec.replicas = option("params").replicas
    } for item in option("items")]
