# With bulkhead on the PATH: kustomize build --enable-alpha-plugins --enable-exec
resources:
  - shop.yaml
transformers:
  - replicas.yaml
