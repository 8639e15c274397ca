# Sends Compositions and Operations to the webhook in the Function's pods. Needs cert-manager.
# Crossplane's own Service is headless, which an API server cannot call.
apiVersion: v1
kind: Service
metadata:
  name: function-bulkhead-webhook
  namespace: crossplane-system
spec:
  selector:
    app.kubernetes.io/name: function-bulkhead
  ports:
    - name: https
      port: 443
      targetPort: 8443
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: function-bulkhead-webhook
  namespace: crossplane-system
spec:
  selfSigned: {}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: function-bulkhead-webhook
  namespace: crossplane-system
spec:
  secretName: function-bulkhead-webhook-tls
  dnsNames:
    - function-bulkhead-webhook.crossplane-system.svc
  issuerRef:
    name: function-bulkhead-webhook
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: function-bulkhead
  annotations:
    cert-manager.io/inject-ca-from: crossplane-system/function-bulkhead-webhook
webhooks:
  - name: pipelines.bulkhead.fn.crossplane.io
    admissionReviewVersions: [v1]
    clientConfig:
      service:
        name: function-bulkhead-webhook
        namespace: crossplane-system
        path: /validate
    # With Fail, no Composition can be created or changed while Bulkhead is down.
    failurePolicy: Ignore
    # It only fills caches.
    sideEffects: None
    timeoutSeconds: 10
    rules:
      - apiGroups: [apiextensions.crossplane.io]
        apiVersions: ["*"]
        resources: [compositions]
        operations: [CREATE, UPDATE]
      - apiGroups: [ops.crossplane.io]
        apiVersions: ["*"]
        resources: [operations, cronoperations, watchoperations]
        operations: [CREATE, UPDATE]
    # The webhook lets these pass too. Here they pass even while it is down.
    matchConditions:
      - name: spec-changes
        expression: >-
          request.operation != 'UPDATE' || !has(object.metadata.deletionTimestamp) &&
          object.?spec != oldObject.?spec
