# Generated from the Rust types by `make crds`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: chains.bulkhead.fn.crossplane.io
spec:
  group: bulkhead.fn.crossplane.io
  names:
    categories:
    - crossplane
    kind: Chain
    listKind: ChainList
    plural: chains
    singular: chain
  scope: Namespaced
  versions:
  - name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Runs several inputs, in order, in one call.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            description: What to run.
            properties:
              steps:
                description: The inputs to run, in order. Each is what a pipeline step of its own would have.
                items:
                  x-kubernetes-preserve-unknown-fields: true
                type: array
            type: object
        type: object
    served: true
    storage: true
