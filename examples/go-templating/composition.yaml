# A template makes a subnet for each zone, and a later step patches one of them.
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
    - step: subnets
      functionRef:
        name: function-bulkhead
      input:
        apiVersion: gotemplating.fn.crossplane.io/v1beta1
        kind: GoTemplate
        source: Inline
        inline:
          template: |
            {{- $spec := .observed.composite.resource.spec }}
            {{- range $index, $zone := $spec.zones }}
            ---
            apiVersion: ec2.aws.upbound.io/v1beta1
            kind: Subnet
            metadata:
              annotations:
                {{ setResourceNameAnnotation (printf "subnet-%s" $zone) }}
            spec:
              forProvider:
                region: {{ $spec.region }}
                availabilityZone: {{ $spec.region }}{{ $zone }}
                cidrBlock: 10.0.{{ $index }}.0/24
                tags: {{ $spec.tags | default dict | toJson }}
            {{- end }}
    - step: name-the-first
      functionRef:
        name: function-bulkhead
      input:
        apiVersion: pt.fn.crossplane.io/v1beta1
        kind: Resources
        resources:
          - name: subnet-a
            patches:
              - fromFieldPath: metadata.name
                toFieldPath: spec.forProvider.tags.Name
    - step: ready
      functionRef:
        name: function-bulkhead
