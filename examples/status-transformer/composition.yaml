# The provider's error shows on the XR, as the condition DatabaseReady.
apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata:
  name: database
spec:
  compositeTypeRef:
    apiVersion: example.org/v1
    kind: Database
  mode: Pipeline
  pipeline:
    - step: resources
      functionRef:
        name: function-bulkhead
      input:
        apiVersion: pt.fn.crossplane.io/v1beta1
        kind: Resources
        resources:
          - name: instance
            base:
              apiVersion: rds.aws.upbound.io/v1beta3
              kind: Instance
    - step: status
      functionRef:
        name: function-bulkhead
      input:
        apiVersion: function-status-transformer.fn.crossplane.io/v1beta1
        kind: StatusTransformation
        statusConditionHooks:
          - matchers:
              - resources:
                  - name: instance
                conditions:
                  - type: Synced
                    status: "False"
                    message: "create failed: (?P<Cause>.+)"
            setConditions:
              - target: CompositeAndClaim
                condition:
                  type: DatabaseReady
                  status: "False"
                  reason: CannotCreate
                  message: "Cannot create the database: {{ .Cause }}"
          - matchers:
              - resources:
                  - name: instance
                conditions:
                  - type: Ready
                    status: "True"
            setConditions:
              - target: CompositeAndClaim
                condition:
                  type: DatabaseReady
                  status: "True"
                  reason: Available
