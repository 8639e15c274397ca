apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata:
  name: subnet-for-each-zone
spec:
  compositeTypeRef:
    apiVersion: example.org/v1
    kind: Network
  mode: Pipeline
  pipeline:
    - step: blocks
      functionRef:
        name: function-bulkhead
      input:
        apiVersion: cidr.fn.crossplane.io/v1beta1
        kind: Parameters
        cidrFunc: cidrsubnetloop
        prefixField: spec.cidrBlock
        newBits: [8]
        netNumItemsField: spec.zones
        outputField: status.blocks
    - step: subnets
      functionRef:
        name: function-bulkhead
      input:
        apiVersion: gotemplating.fn.crossplane.io/v1beta1
        kind: GoTemplate
        source: Inline
        inline:
          template: |
            {{- range $index, $zone := .observed.composite.resource.spec.zones }}
            ---
            apiVersion: ec2.aws.upbound.io/v1beta1
            kind: Subnet
            metadata:
              annotations:
                gotemplating.fn.crossplane.io/composition-resource-name: {{ $zone }}
            spec:
              forProvider:
                availabilityZone: {{ $zone }}
                cidrBlock: {{ index $.desired.composite.resource.status.blocks $index }}
            {{- end }}
