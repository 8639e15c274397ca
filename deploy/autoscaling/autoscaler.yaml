# Needs keep-replicas.yaml, without which Crossplane undoes each change.
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: function-bulkhead
  namespace: crossplane-system
spec:
  scaleTargetRef:
    apiVersion: apps/v1
    kind: Deployment
    name: function-bulkhead
  minReplicas: 2
  maxReplicas: 8
  metrics:
    # An amount and not a share of the request, which is small because the server mostly idles.
    - type: Resource
      resource:
        name: cpu
        target:
          type: AverageValue
          averageValue: 700m
  behavior:
    # A new replica gets no calls until Crossplane connects anew, within --max-connection-age.
    scaleUp:
      policies:
        - type: Pods
          value: 2
          periodSeconds: 180
    # A replica that goes takes its caches with it.
    scaleDown:
      stabilizationWindowSeconds: 900
