apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata:
  name: kcl-at-provider
spec:
  compositeTypeRef:
    apiVersion: example.org/v1
    kind: Network
  mode: Pipeline
  pipeline:
    - step: network
      functionRef:
        name: function-bulkhead
      input:
        apiVersion: krm.kcl.dev/v1alpha1
        kind: KCLInput
        spec:
          source: |
            params = option("params")
            region = params.oxr.spec.region

            vpc = {
                apiVersion = "ec2.aws.upbound.io/v1beta1"
                kind = "VPC"
                metadata.annotations = {"krm.kcl.dev/composition-resource-name" = "vpc"}
                spec.forProvider = {region = region, cidrBlock = "10.0.0.0/16"}
            }

            # `?.` gives None until the VPC exists and has a status.
            vpc_id = params.ocds.vpc?.Resource?.status?.atProvider?.id

            subnets = [{
                apiVersion = "ec2.aws.upbound.io/v1beta1"
                kind = "Subnet"
                metadata.annotations = {"krm.kcl.dev/composition-resource-name" = "subnet-${zone}"}
                spec.forProvider = {
                    region = region
                    vpcId = vpc_id
                    availabilityZone = region + zone
                    cidrBlock = "10.0.${index}.0/24"
                }
            } for index, zone in ["a", "b"] if vpc_id]

            items = [vpc] + subnets
