apiVersion: krm.kcl.dev/v1alpha1
kind: KCLRun
metadata:
  name: no-latest
  annotations:
    config.kubernetes.io/local-config: "true"
spec:
  source: |
    items = option("items")
    _images = [
        container.image
        for item in items if item.kind == "Deployment"
        for container in item.spec.template.spec.containers
    ]
    assert not any image in _images { image.endswith(":latest") }, "pin every image"
