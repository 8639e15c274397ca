# bulkhead render xr.yaml composition.yaml --policy policy.yaml
apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata:
  name: app
spec:
  compositeTypeRef:
    apiVersion: example.org/v1
    kind: App
  mode: Pipeline
  pipeline:
    - step: resources
      functionRef:
        name: function-bulkhead
      input:
        apiVersion: krm.kcl.dev/v1alpha1
        kind: KCLInput
        spec:
          source: |
            _xr = option("params").oxr
            items = [
                {apiVersion = "v1", kind = "ConfigMap", metadata.name = "settings", data.app = _xr.metadata.name}
                if _xr.spec.needsRole:
                    {apiVersion = "rbac.authorization.k8s.io/v1", kind = "Role", metadata.name = "admin"}
            ]
