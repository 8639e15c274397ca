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
            description: What to run.
            properties:
              input:
                description: Any value, for the guest.
                x-kubernetes-preserve-unknown-fields: true
              limits:
                description: Limits for this guest. One above the operator's has no effect.
                properties:
                  fuel:
                    description: About how many WebAssembly instructions it may run, such as 50M.
                    x-kubernetes-preserve-unknown-fields: true
                  memory:
                    description: How much memory it may use, such as 32Mi.
                    x-kubernetes-preserve-unknown-fields: true
                  timeout:
                    description: How long it may run, such as 2s.
                    type: string
                type: object
              pullCredentials:
                description: The name of the step's credential that pulls the guest.
                type: string
              source:
                description: The guest, as oci://REFERENCE, a built-in guest's name, or a path under the server's --guest-dir.
                type: string
            type: object
        type: object
    served: true
    storage: true
