apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata:
  name: kcl-xr-status
spec:
  compositeTypeRef:
    apiVersion: example.org/v1
    kind: Storage
  mode: Pipeline
  pipeline:
    - step: bucket
      functionRef:
        name: function-bulkhead
      input:
        apiVersion: krm.kcl.dev/v1alpha1
        kind: KCLInput
        spec:
          source: |
            params = option("params")

            bucket = {
                apiVersion = "s3.aws.upbound.io/v1beta2"
                kind = "Bucket"
                metadata.annotations = {"krm.kcl.dev/composition-resource-name" = "bucket"}
                spec.forProvider.region = params.oxr.spec.region
            }

            # An item of the XR's kind sets its status. The ARN is there once the bucket exists.
            _dxr = params.dxr
            _dxr.status.arn = params.ocds.bucket?.Resource?.status?.atProvider?.arn or "pending"

            items = [bucket, _dxr]
