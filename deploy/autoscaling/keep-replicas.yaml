# Crossplane writes the Deployment's `replicas` whenever the Deployment changes, as 1 if the runtime
# config has none. This policy lets only the `scale` subresource change it, as an autoscaler does.
#
# Kubernetes 1.34 needs --feature-gates=MutatingAdmissionPolicy=true and
# --runtime-config=admissionregistration.k8s.io/v1beta1=true. Where `v1` has these kinds, use that.
apiVersion: admissionregistration.k8s.io/v1beta1
kind: MutatingAdmissionPolicy
metadata:
  name: function-bulkhead-keep-replicas
spec:
  failurePolicy: Ignore
  reinvocationPolicy: Never
  matchConstraints:
    namespaceSelector:
      matchLabels:
        kubernetes.io/metadata.name: crossplane-system
    resourceRules:
      - apiGroups: [apps]
        apiVersions: [v1]
        resources: [deployments]
        resourceNames: [function-bulkhead]
        operations: [UPDATE]
  mutations:
    - patchType: JSONPatch
      jsonPatch:
        expression: '[JSONPatch{op: "replace", path: "/spec/replicas", value: oldObject.spec.replicas}]'
---
apiVersion: admissionregistration.k8s.io/v1beta1
kind: MutatingAdmissionPolicyBinding
metadata:
  name: function-bulkhead-keep-replicas
spec:
  policyName: function-bulkhead-keep-replicas
