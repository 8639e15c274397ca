# Generated from the Rust types by `make crds`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: inputs.autoready.fn.crossplane.io
spec:
  group: autoready.fn.crossplane.io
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
        description: Marks composed resources as ready.
        properties:
          apiVersion:
            type: string
          celHealthCheckCustomization:
            additionalProperties:
              type: string
            description: CEL expressions on `object` that tell whether a resource is ready, by GROUP_VERSION_KIND.
            type: object
          celHealthCheckCustomizationFrom:
            description: The path of more such expressions in the pipeline's context.
            type: string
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
