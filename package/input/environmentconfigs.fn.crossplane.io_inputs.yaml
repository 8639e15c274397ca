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
            description: What to put in the environment.
            properties:
              defaultData:
                additionalProperties:
                  x-kubernetes-preserve-unknown-fields: true
                description: The environment's first content, which all else overrides.
                type: object
              environmentConfigs:
                description: The EnvironmentConfigs to merge, in order. A later one overrides an earlier one.
                items:
                  properties:
                    ref:
                      description: The config, for the type Reference.
                      properties:
                        name:
                          description: Its name.
                          type: string
                      type: object
                    selector:
                      description: How to find the configs, for the type Selector.
                      properties:
                        matchLabels:
                          description: The labels that a config must have.
                          items:
                            properties:
                              fromFieldPathPolicy:
                                description: Required, the default, or Optional, which leaves the label out if its field is missing.
                                type: string
                              key:
                                description: The label's key.
                                type: string
                              type:
                                description: Where the label's value comes from. FromCompositeFieldPath, the default, FromEnvironmentFieldPath or Value.
                                type: string
                              value:
                                description: The label's value, for the type Value.
                                type: string
                              valueFromFieldPath:
                                description: The field of the XR, or of the environment, that holds the label's value.
                                type: string
                            type: object
                          type: array
                        maxMatch:
                          description: In Multiple mode, how many of the sorted matches to use.
                          type: integer
                        minMatch:
                          description: In Multiple mode, how many matches there must be.
                          type: integer
                        mode:
                          description: Single, the default, needs exactly one match. Multiple takes any number.
                          type: string
                        sortByFieldPath:
                          description: In Multiple mode, the field by which matches are sorted. The default is metadata.name.
                          type: string
                      type: object
                    toFieldPath:
                      description: Where in the environment the data goes. The default is the top.
                      type: string
                    type:
                      description: Reference, the default, or Selector.
                      type: string
                  type: object
                type: array
              listEnvironments:
                description: Whether to also list the selected configs in the context, under apiextensions.crossplane.io/environments.
                type: boolean
              policy:
                description: How configs are resolved.
                properties:
                  resolution:
                    description: Required, the default, or Optional, which skips a config that does not exist.
                    type: string
                  resolve:
                    description: Always, the default, or IfNotPresent, which keeps each selector's first selection.
                    enum:
                    - Always
                    - IfNotPresent
                    type: string
                type: object
              ttl:
                description: How long Crossplane may keep the answer, as a Go duration such as 90s.
                type: string
            type: object
          ttl:
            description: How long Crossplane may keep the answer, as a Go duration such as 90s.
            type: string
        type: object
    served: true
    storage: true
