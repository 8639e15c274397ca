apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata:
  name: kcl-context
spec:
  compositeTypeRef:
    apiVersion: example.org/v1
    kind: Storage
  mode: Pipeline
  pipeline:
    - step: tags
      functionRef:
        name: function-bulkhead
      input:
        apiVersion: krm.kcl.dev/v1alpha1
        kind: KCLInput
        spec:
          source: |
            oxr = option("params").oxr

            # Later steps, of any function, find `data` in the context.
            items = [{
                apiVersion = "meta.krm.kcl.dev/v1alpha1"
                kind = "Context"
                data = {"example.org/tags" = {owner = oxr.metadata.name}}
            }]
    - step: bucket
      functionRef:
        name: function-bulkhead
      input:
        apiVersion: krm.kcl.dev/v1alpha1
        kind: KCLInput
        spec:
          source: |
            params = option("params")

            items = [{
                apiVersion = "s3.aws.upbound.io/v1beta2"
                kind = "Bucket"
                metadata.annotations = {"krm.kcl.dev/composition-resource-name" = "bucket"}
                spec.forProvider = {
                    region = params.oxr.spec.region
                    tags = params.ctx["example.org/tags"]
                }
            }]
