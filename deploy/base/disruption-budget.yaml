# While no replica answers, no XR whose Composition uses Bulkhead is reconciled.
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: function-bulkhead
  namespace: crossplane-system
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: function-bulkhead
