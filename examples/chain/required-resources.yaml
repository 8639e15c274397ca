apiVersion: apiextensions.crossplane.io/v1beta1
kind: EnvironmentConfig
metadata:
  name: defaults
data:
  region: us-east-1
  tags:
    owner: platform
---
apiVersion: apiextensions.crossplane.io/v1beta1
kind: EnvironmentConfig
metadata:
  name: production
  labels:
    stage: prod
data:
  region: eu-west-1
  tags:
    backup: daily
---
apiVersion: apiextensions.crossplane.io/v1beta1
kind: EnvironmentConfig
metadata:
  name: development
  labels:
    stage: dev
data:
  region: eu-north-1
