apiVersion: ec2.aws.upbound.io/v1beta1
kind: VPC
metadata:
  name: shop-vpc
  annotations:
    crossplane.io/composition-resource-name: vpc
status:
  conditions:
    - type: Ready
      status: "True"
      reason: Available
---
apiVersion: ec2.aws.upbound.io/v1beta1
kind: Subnet
metadata:
  name: shop-subnet
  annotations:
    crossplane.io/composition-resource-name: subnet-a
status:
  conditions:
    - type: Ready
      status: "False"
      reason: Creating
