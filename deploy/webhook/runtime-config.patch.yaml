# Turns the webhook on.
- op: add
  path: /spec/deploymentTemplate/spec/template/spec/containers/0/args/-
  value: --webhook-address=:8443
- op: add
  path: /spec/deploymentTemplate/spec/template/spec/containers/0/args/-
  value: --webhook-certs-dir=/tls/webhook
- op: add
  path: /spec/deploymentTemplate/spec/template/spec/containers/0/volumeMounts/-
  value:
    name: webhook-tls
    mountPath: /tls/webhook
    readOnly: true
- op: add
  path: /spec/deploymentTemplate/spec/template/spec/volumes/-
  value:
    name: webhook-tls
    secret:
      secretName: function-bulkhead-webhook-tls
