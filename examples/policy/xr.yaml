apiVersion: example.org/v1
kind: App
metadata:
  name: shop
  namespace: team-a
spec:
  needsRole: false # With true, the policy refuses the step.
