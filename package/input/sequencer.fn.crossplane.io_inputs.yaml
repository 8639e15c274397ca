# Generated from the Rust types by `make crds`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: inputs.sequencer.fn.crossplane.io
spec:
  group: sequencer.fn.crossplane.io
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
        description: Orders the creation and deletion of composed resources.
        properties:
          apiVersion:
            type: string
          cacheTTL:
            description: How long Crossplane may keep the answer, as a Go duration such as 90s.
            type: string
          enableDeletionSequencing:
            description: Whether to compose Usages, so that each sequence is deleted from its end.
            type: boolean
          kind:
            type: string
          metadata:
            type: object
          replayDeletion:
            description: The Usages' replayDeletion. False, if left out.
            type: boolean
          resetCompositeReadiness:
            description: Whether the XR is not ready while a resource is held back.
            type: boolean
          rules:
            description: The sequences, which apply in order.
            items:
              properties:
                condition:
                  description: A CEL expression. If it is false, the rule holds nothing back, and still orders deletion.
                  type: string
                createOnly:
                  description: Whether the rule orders creation alone.
                  type: boolean
                deleteOnly:
                  description: Whether the rule orders deletion alone.
                  type: boolean
                sequence:
                  description: Names of resources in the pipeline, or regular expressions. Each waits until all before it are ready.
                  items:
                    type: string
                  type: array
              type: object
            type: array
          usageVersion:
            description: v2 (the default) for the Usages of Crossplane 2, or v1 for those of Crossplane 1.x.
            type: string
        type: object
    served: true
    storage: true
