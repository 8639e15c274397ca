# Generated from the Rust types by `make crds`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: inputs.extra-resources.fn.crossplane.io
spec:
  group: extra-resources.fn.crossplane.io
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
        description: Puts objects of the cluster in the context.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            description: What to fetch, and where to put it.
            properties:
              context:
                description: Where in the context the objects go.
                properties:
                  key:
                    description: The context's key. The default is apiextensions.crossplane.io/extra-resources.
                    type: string
                type: object
              extraResources:
                description: What to fetch. Each entry gives one list of objects.
                items:
                  properties:
                    apiVersion:
                      description: The objects' apiVersion.
                      type: string
                    into:
                      description: The name of the list, under the context's key. No two entries may have the same.
                      type: string
                    kind:
                      description: The objects' kind.
                      type: string
                    namespace:
                      description: The objects' namespace. With none, a reference is to a cluster-scoped object, and a selector looks in all namespaces.
                      type: string
                    ref:
                      description: The object, for the type Reference.
                      properties:
                        name:
                          description: Its name.
                          type: string
                      type: object
                    selector:
                      description: How to find the objects, for the type Selector.
                      properties:
                        matchLabels:
                          description: The labels that an object must have. With none, all objects of the kind match.
                          items:
                            properties:
                              fromFieldPathPolicy:
                                description: Required, the default, or Optional, which leaves the label out if its field is missing.
                                type: string
                              key:
                                description: The label's key.
                                type: string
                              type:
                                description: Where the label's value comes from. FromCompositeFieldPath, the default, or Value.
                                type: string
                              value:
                                description: The label's value, for the type Value.
                                type: string
                              valueFromFieldPath:
                                description: The field of the XR that holds the label's value.
                                type: string
                            type: object
                          type: array
                        maxMatch:
                          description: How many of the sorted matches to use.
                          type: integer
                        minMatch:
                          description: How many matches there must be.
                          type: integer
                        sortByFieldPath:
                          description: The field by which matches are sorted. The default is metadata.name.
                          type: string
                      type: object
                    type:
                      description: Reference, the default, or Selector.
                      type: string
                  type: object
                type: array
              policy:
                description: How references are resolved.
                properties:
                  resolution:
                    description: Required, the default, or Optional, which skips a reference that finds nothing.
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
