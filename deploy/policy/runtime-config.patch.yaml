# Takes the policy from the key policy.yaml of the ConfigMap bulkhead-policy, which you create.
- op: add
  path: /spec/deploymentTemplate/spec/template/spec/containers/0/args/-
  value: --policy=/policy/policy.yaml
- op: add
  path: /spec/deploymentTemplate/spec/template/spec/containers/0/volumeMounts/-
  value:
    name: policy
    mountPath: /policy
    readOnly: true
- op: add
  path: /spec/deploymentTemplate/spec/template/spec/volumes/-
  value:
    name: policy
    configMap:
      name: bulkhead-policy
