apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata:
  name: kcl-connection-details
spec:
  compositeTypeRef:
    apiVersion: example.org/v1
    kind: Database
  mode: Pipeline
  pipeline:
    - step: database
      functionRef:
        name: function-bulkhead
      input:
        apiVersion: krm.kcl.dev/v1alpha1
        kind: KCLInput
        spec:
          source: |
            import base64

            params = option("params")
            name = params.oxr.metadata.name

            instance = {
                apiVersion = "rds.aws.upbound.io/v1beta3"
                kind = "Instance"
                metadata.annotations = {"krm.kcl.dev/composition-resource-name" = "instance"}
                spec.forProvider = {region = params.oxr.spec.region, engine = "postgres"}
                spec.writeConnectionSecretToRef = {name = "${name}-instance", namespace = "default"}
            }

            # Every value is a base64 string. Observed ones already are; Undefined leaves one out.
            details = {
                port = base64.encode("5432")
                password = params.ocds.instance?.ConnectionDetails?.password or Undefined
            }

            # The connection details of a legacy XR, which is what Crossplane 1.x has.
            legacy = {
                apiVersion = "meta.krm.kcl.dev/v1alpha1"
                kind = "CompositeConnectionDetails"
                data = details
            }

            # Other XRs have none: compose a Secret.
            secret = {
                apiVersion = "v1"
                kind = "Secret"
                metadata = {name = "${name}-connection", namespace = "default"}
                metadata.annotations = {"krm.kcl.dev/ready" = "True"}
                data = details
            }

            items = [instance, legacy, secret]
