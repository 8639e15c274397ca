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
            description: Other delimiters for actions. Both must be set.
            properties:
              left:
                description: What stands for two opening braces.
                type: string
              right:
                description: What stands for two closing braces.
                type: string
            type: object
          environment:
            description: The template, for the source Environment.
            properties:
              key:
                description: The key in the environment that holds its text.
                type: string
            type: object
          fileSystem:
            description: The templates, for the source FileSystem.
            properties:
              dirPath:
                description: A folder under the server's --source-dir, or an oci:// reference.
                type: string
            type: object
          inline:
            description: The templates, for the source Inline.
            properties:
              template:
                description: The template's text.
                type: string
              templates:
                description: Several templates, which are joined with --- between them.
                items:
                  type: string
                type: array
            type: object
          kind:
            type: string
          metadata:
            type: object
          options:
            description: Go's template options, such as missingkey=error.
            items:
              type: string
            type: array
          source:
            description: Where the templates are. Inline, FileSystem or Environment.
            type: string
          ttl:
            description: How long Crossplane may keep the answer, as a Go duration such as 90s.
            type: string
        type: object
    served: true
    storage: true
