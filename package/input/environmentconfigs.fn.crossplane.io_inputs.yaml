# Generated from the Rust types by `make crds`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: inputs.environmentconfigs.fn.crossplane.io
spec:
  group: environmentconfigs.fn.crossplane.io
  names:
    categories:
    - crossplane
    kind: Input
    listKind: InputList
    plural: inputs
    singular: input
  scope: Namespaced
  versions:
  - name: v1beta1
    schema:
      openAPIV3Schema:
        description: Merges EnvironmentConfigs into the context.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            properties:
              defaultData:
                additionalProperties:
                  x-kubernetes-preserve-unknown-fields: true
                type: object
              environmentConfigs:
                items:
                  properties:
                    ref:
                      properties:
                        name:
                          type: string
                      type: object
                    selector:
                      properties:
                        matchLabels:
                          items:
                            properties:
                              fromFieldPathPolicy:
                                type: string
                              key:
                                type: string
                              type:
                                type: string
                              value:
                                type: string
                              valueFromFieldPath:
                                type: string
                            type: object
                          type: array
                        maxMatch:
                          type: integer
                        minMatch:
                          type: integer
                        mode:
                          type: string
                        sortByFieldPath:
                          type: string
                      type: object
                    toFieldPath:
                      type: string
                    type:
                      type: string
                  type: object
                type: array
              listEnvironments:
                type: boolean
              policy:
                properties:
                  resolution:
                    type: string
                  resolve:
                    enum:
                    - Always
                    - IfNotPresent
                    type: string
                type: object
              ttl:
                type: string
            type: object
          ttl:
            type: string
        type: object
    served: true
    storage: true
