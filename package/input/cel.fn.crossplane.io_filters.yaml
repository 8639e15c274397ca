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
            description: The conditions on which desired resources are kept.
            items:
              properties:
                expression:
                  description: A CEL expression. If it is false, the matching resources are dropped, and Crossplane deletes them.
                  type: string
                name:
                  description: A regular expression that must match a resource's whole name in the pipeline.
                  type: string
              type: object
            type: array
          kind:
            type: string
          metadata:
            type: object
          ttl:
            description: How long Crossplane may keep the answer, as a Go duration such as 90s.
            type: string
        type: object
    served: true
    storage: true
