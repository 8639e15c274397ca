apiVersion: ec2.aws.upbound.io/v1beta1
kind: VPC
metadata:
  name: shop-vpc
  annotations:
    crossplane.io/composition-resource-name: vpc
status:
  atProvider:
    id: vpc-0a1b2c3d
