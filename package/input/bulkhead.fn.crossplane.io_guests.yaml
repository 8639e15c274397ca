# Generated from the Rust types by `make crds`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: guests.bulkhead.fn.crossplane.io
spec:
  group: bulkhead.fn.crossplane.io
  names:
    categories:
    - crossplane
    kind: Guest
    listKind: GuestList
    plural: guests
    singular: guest
  scope: Namespaced
  versions:
  - name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Runs a WebAssembly component in the sandbox.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            properties:
              input:
                x-kubernetes-preserve-unknown-fields: true
              limits:
                properties:
                  fuel:
                    x-kubernetes-preserve-unknown-fields: true
                  memory:
                    x-kubernetes-preserve-unknown-fields: true
                  timeout:
                    type: string
                type: object
              pullCredentials:
                type: string
              source:
                type: string
            type: object
        type: object
    served: true
    storage: true
