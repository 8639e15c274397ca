apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata:
  name: release-on-each-cluster
spec:
  compositeTypeRef:
    apiVersion: example.org/v1
    kind: App
  mode: Pipeline
  pipeline:
    - step: clusters
      functionRef:
        name: function-bulkhead
      input:
        apiVersion: extra-resources.fn.crossplane.io/v1beta1
        kind: Input
        spec:
          extraResources:
            - into: clusters
              apiVersion: example.org/v1
              kind: Cluster
              type: Selector
              selector:
                minMatch: 1
                matchLabels:
                  - key: stage
                    valueFromFieldPath: spec.stage
    - step: releases
      functionRef:
        name: function-bulkhead
      input:
        apiVersion: gotemplating.fn.crossplane.io/v1beta1
        kind: GoTemplate
        source: Inline
        inline:
          template: |
            {{- range index .context "apiextensions.crossplane.io/extra-resources" "clusters" }}
            ---
            apiVersion: helm.crossplane.io/v1beta1
            kind: Release
            metadata:
              annotations:
                gotemplating.fn.crossplane.io/composition-resource-name: {{ .metadata.name }}
            spec:
              providerConfigRef:
                name: {{ .metadata.name }}
            {{- end }}
