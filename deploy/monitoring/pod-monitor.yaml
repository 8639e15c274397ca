# For the Prometheus Operator. Pods, since the Service that Crossplane makes has only the gRPC port.
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: function-bulkhead
  namespace: crossplane-system
spec:
  # Gives job="function-bulkhead", which the alerts go by.
  jobLabel: app.kubernetes.io/name
  selector:
    matchLabels:
      app.kubernetes.io/name: function-bulkhead
  podMetricsEndpoints:
    - port: metrics
