# Generated from the Rust types by `make crds`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: kclinputs.krm.kcl.dev
spec:
  group: krm.kcl.dev
  names:
    categories:
    - crossplane
    kind: KCLInput
    listKind: KCLInputList
    plural: kclinputs
    singular: kclinput
  scope: Namespaced
  versions:
  - name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Composes resources with KCL.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            properties:
              config:
                properties:
                  arguments:
                    items:
                      type: string
                    type: array
                  debug:
                    type: boolean
                  disableNone:
                    type: boolean
                  overrides:
                    items:
                      type: string
                    type: array
                  pathSelectors:
                    items:
                      type: string
                    type: array
                  settings:
                    items:
                      type: string
                    type: array
                  showHidden:
                    type: boolean
                  sortKeys:
                    type: boolean
                  strictRangeCheck:
                    type: boolean
                  vendor:
                    type: boolean
                type: object
              credentials:
                properties:
                  password:
                    type: string
                  provider:
                    type: string
                  url:
                    type: string
                  username:
                    type: string
                type: object
              dependencies:
                type: string
              params:
                additionalProperties:
                  x-kubernetes-preserve-unknown-fields: true
                type: object
              resources:
                items:
                  properties:
                    base:
                      x-kubernetes-preserve-unknown-fields: true
                    name:
                      type: string
                  type: object
                type: array
              source:
                type: string
              target:
                type: string
              ttl:
                type: string
            type: object
        type: object
    served: true
    storage: true
