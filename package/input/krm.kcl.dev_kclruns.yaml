# Generated from the Rust types by `make crds`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: kclruns.krm.kcl.dev
spec:
  group: krm.kcl.dev
  names:
    categories:
    - crossplane
    kind: KCLRun
    listKind: KCLRunList
    plural: kclruns
    singular: kclrun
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
            description: The program, and what to do with its output.
            properties:
              config:
                description: The choices of KCL's command line.
                properties:
                  arguments:
                    description: Values for option(), each as name=value.
                    items:
                      type: string
                    type: array
                  debug:
                    description: Accepted, with no effect.
                    type: boolean
                  disableNone:
                    description: Whether to leave None out of the result.
                    type: boolean
                  overrides:
                    description: Edits to the program's variables, such as app.image="v2".
                    items:
                      type: string
                    type: array
                  pathSelectors:
                    description: The parts of the result to keep.
                    items:
                      type: string
                    type: array
                  settings:
                    description: Settings files, such as kcl.yaml.
                    items:
                      type: string
                    type: array
                  showHidden:
                    description: Whether to keep keys that begin with an underscore.
                    type: boolean
                  sortKeys:
                    description: Whether to sort the keys of the result.
                    type: boolean
                  strictRangeCheck:
                    description: Whether to fail when a number does not fit 32 bits.
                    type: boolean
                  vendor:
                    description: Whether the module's vendor folder stands in for downloads.
                    type: boolean
                type: object
              credentials:
                description: The login for private sources.
                properties:
                  password:
                    description: The password or token.
                    type: string
                  provider:
                    description: Refused. Bulkhead does not log in with a cloud provider's identity.
                    type: string
                  url:
                    description: The host that the login is for.
                    type: string
                  username:
                    description: The user's name.
                    type: string
                type: object
              dependencies:
                description: Lines of a kcl.mod's [dependencies], such as k8s = "1.31".
                type: string
              params:
                additionalProperties:
                  x-kubernetes-preserve-unknown-fields: true
                description: More members of option("params").
                type: object
              resources:
                description: For the target PatchResources, the resources to compose and then patch.
                items:
                  properties:
                    base:
                      description: The resource before it is patched.
                      x-kubernetes-preserve-unknown-fields: true
                    name:
                      description: The resource's name in the pipeline.
                      type: string
                  type: object
                type: array
              source:
                description: The KCL program, a path under the server's --source-dir, or an oci://, git or HTTP reference.
                type: string
              target:
                description: What the items do. Default, Resources, PatchDesired, PatchResources or XR.
                type: string
              ttl:
                description: How long Crossplane may keep the answer, as a Go duration such as 90s.
                type: string
            type: object
        type: object
    served: true
    storage: true
