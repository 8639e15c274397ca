# The kinds that the shared cases use too.
apiVersion: apiextensions.crossplane.io/v2
kind: CompositeResourceDefinition
metadata:
  name: apps.rig.example.org
spec:
  group: rig.example.org
  scope: Namespaced
  names: {kind: App, plural: apps}
  versions:
    - name: v1
      served: true
      referenceable: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                p: {type: object, x-kubernetes-preserve-unknown-fields: true}
            status:
              type: object
              properties:
                out: {type: object, x-kubernetes-preserve-unknown-fields: true}
---
apiVersion: apiextensions.crossplane.io/v1
kind: CompositeResourceDefinition
metadata:
  name: xstores.rig.example.org
spec:
  group: rig.example.org
  names: {kind: XStore, plural: xstores}
  claimNames: {kind: Store, plural: stores}
  versions:
    - name: v1
      served: true
      referenceable: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                p: {type: object, x-kubernetes-preserve-unknown-fields: true}
            status:
              type: object
              properties:
                out: {type: object, x-kubernetes-preserve-unknown-fields: true}
