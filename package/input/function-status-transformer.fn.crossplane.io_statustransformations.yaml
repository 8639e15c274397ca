# Generated from the Rust types by `make crds`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: statustransformations.function-status-transformer.fn.crossplane.io
spec:
  group: function-status-transformer.fn.crossplane.io
  names:
    categories:
    - crossplane
    kind: StatusTransformation
    listKind: StatusTransformationList
    plural: statustransformations
    singular: statustransformation
  scope: Namespaced
  versions:
  - name: v1beta1
    schema:
      openAPIV3Schema:
        description: Sets the XR's conditions and events from the conditions of resources.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          statusConditionHooks:
            description: The hooks, which run in order. One fires if all of its matchers match.
            items:
              properties:
                createEvents:
                  description: The events to emit when the hook fires.
                  items:
                    properties:
                      event:
                        description: The event to emit.
                        properties:
                          message:
                            description: A Go template, whose fields are the groups that the matchers captured.
                            type: string
                          reason:
                            description: A PascalCase word for programs to match on.
                            type: string
                          type:
                            description: Normal (the default) or Warning.
                            type: string
                        type: object
                      target:
                        description: Composite (the default) or CompositeAndClaim.
                        type: string
                    type: object
                  type: array
                matchers:
                  description: What must hold for the hook to fire. With none, it never fires.
                  items:
                    properties:
                      conditions:
                        description: The conditions to look for. One that a resource lacks has the status Unknown.
                        items:
                          properties:
                            message:
                              description: A regular expression that may match any part of its message. Templates can use the named groups.
                              type: string
                            reason:
                              description: The reason that it must have. Any, if left out.
                              type: string
                            status:
                              description: The status that it must have. Any, if left out.
                              type: string
                            type:
                              description: The condition's type, such as Synced.
                              type: string
                          type: object
                        type: array
                      includeCompositeAsResource:
                        description: Whether to look at the XR too.
                        type: boolean
                      includeExtraResources:
                        description: Whether names also match what extra-resources fetched, as extra-resource.INTO.GROUP.KIND.NAMESPACE.NAME.
                        type: boolean
                      name:
                        description: A name for the reader. It changes nothing.
                        type: string
                      resources:
                        description: The observed resources to look at.
                        items:
                          properties:
                            name:
                              description: A regular expression that may match any part of a resource's name in the pipeline.
                              type: string
                          type: object
                        type: array
                      type:
                        description: AllResourcesMatchAllConditions (the default), AllResourcesMatchAnyCondition, AnyResourceMatchesAllConditions or AnyResourceMatchesAnyCondition.
                        type: string
                    type: object
                  type: array
                setConditions:
                  description: The conditions to set when the hook fires.
                  items:
                    properties:
                      condition:
                        description: The condition to set.
                        properties:
                          message:
                            description: A Go template, whose fields are the groups that the matchers captured.
                            type: string
                          reason:
                            description: A PascalCase word for programs to match on.
                            type: string
                          status:
                            description: One of True, False and Unknown, as a string.
                            type: string
                          type:
                            description: Its type, such as DatabaseReady.
                            type: string
                        type: object
                      force:
                        description: Whether to set the condition even if this step has already set one of its type.
                        type: boolean
                      target:
                        description: Composite (the default) or CompositeAndClaim.
                        type: string
                    type: object
                  type: array
              type: object
            type: array
        type: object
    served: true
    storage: true
