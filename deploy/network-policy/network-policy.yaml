# Limits who can call Bulkhead. Where it may fetch from is for its own policy file, which knows hosts by name.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: function-bulkhead
  namespace: crossplane-system
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: function-bulkhead
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchLabels:
              app: crossplane
      ports:
        - port: 9443
    # The metrics name tenants. The node's own probes always pass.
    - from:
        - namespaceSelector:
            matchLabels:
              kubernetes.io/metadata.name: monitoring
      ports:
        - port: 8080
    # The webhook, if it is on. An API server is no pod that a selector could name.
    - ports:
        - port: 8443
