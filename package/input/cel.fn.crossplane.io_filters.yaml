# Generated from the Rust types by `make crds`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: filters.cel.fn.crossplane.io
spec:
  group: cel.fn.crossplane.io
  names:
    categories:
    - crossplane
    kind: Filters
    listKind: FiltersList
    plural: filters
    singular: filters
  scope: Namespaced
  versions:
  - name: v1beta1
    schema:
      openAPIV3Schema:
        description: Drops desired resources by CEL expressions.
        properties:
          apiVersion:
            type: string
          filters:
            items:
              properties:
                expression:
                  type: string
                name:
                  type: string
              type: object
            type: array
          kind:
            type: string
          metadata:
            type: object
          ttl:
            type: string
        type: object
    served: true
    storage: true
