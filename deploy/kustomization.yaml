# Keep your choices in this file, and install or upgrade with: kubectl apply -k deploy/
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - base

# docs/guides/operating.md says what each of these does and needs.
components:
  # - policy
  # - webhook
  # - monitoring
  # - autoscaling
  # - network-policy

patches:
  - patch: |
      apiVersion: pkg.crossplane.io/v1
      kind: Function
      metadata:
        name: function-bulkhead
      spec:
        # Replace this with what `bulkhead package --push` printed.
        package: registry.example.org/platform/function-bulkhead:v0.1.0
