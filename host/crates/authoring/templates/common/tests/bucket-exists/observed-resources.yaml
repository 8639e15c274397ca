apiVersion: s3.aws.upbound.io/v1beta2
kind: Bucket
metadata:
  name: logs-bucket
  annotations:
    crossplane.io/composition-resource-name: bucket
spec:
  forProvider:
    region: eu-west-1
status:
  atProvider:
    arn: arn:aws:s3:::logs
