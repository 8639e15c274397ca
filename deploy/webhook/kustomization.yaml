apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - admission.yaml
patches:
  - path: runtime-config.patch.yaml
    target:
      kind: DeploymentRuntimeConfig
      name: function-bulkhead
