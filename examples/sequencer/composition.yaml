# The gateway waits until the subnet is ready, and a Usage keeps the VPC until the subnet is gone.
apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata:
  name: network
spec:
  compositeTypeRef:
    apiVersion: example.org/v1
    kind: Network
  mode: Pipeline
  pipeline:
    - step: resources
      functionRef:
        name: function-bulkhead
      input:
        apiVersion: pt.fn.crossplane.io/v1beta1
        kind: Resources
        resources:
          - name: vpc
            base:
              apiVersion: ec2.aws.upbound.io/v1beta1
              kind: VPC
          - name: subnet-a
            base:
              apiVersion: ec2.aws.upbound.io/v1beta1
              kind: Subnet
          - name: gateway
            base:
              apiVersion: ec2.aws.upbound.io/v1beta1
              kind: NATGateway
    - step: order
      functionRef:
        name: function-bulkhead
      input:
        apiVersion: sequencer.fn.crossplane.io/v1beta1
        kind: Input
        enableDeletionSequencing: true
        replayDeletion: true
        resetCompositeReadiness: true
        rules:
          - sequence: [vpc, subnet-.*, gateway]
