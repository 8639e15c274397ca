# Generated from the Rust types by `make crds`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: gotemplates.gotemplating.fn.crossplane.io
spec:
  group: gotemplating.fn.crossplane.io
  names:
    categories:
    - crossplane
    kind: GoTemplate
    listKind: GoTemplateList
    plural: gotemplates
    singular: gotemplate
  scope: Namespaced
  versions:
  - name: v1beta1
    schema:
      openAPIV3Schema:
        description: Composes resources with Go templates.
        properties:
          apiVersion:
            type: string
          delims:
            properties:
              left:
                type: string
              right:
                type: string
            type: object
          environment:
            properties:
              key:
                type: string
            type: object
          fileSystem:
            properties:
              dirPath:
                type: string
            type: object
          inline:
            properties:
              template:
                type: string
              templates:
                items:
                  type: string
                type: array
            type: object
          kind:
            type: string
          metadata:
            type: object
          options:
            items:
              type: string
            type: array
          source:
            type: string
          ttl:
            type: string
        type: object
    served: true
    storage: true
