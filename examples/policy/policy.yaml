# The first rule that matches a tenant counts. docs/guides/policy.md describes each field.
keys:
  # Put the text of your own cosign.pub here.
  platform: |
    -----BEGIN PUBLIC KEY-----
    MFkwEwYHKoZIzj0CAQYIKoZIzj0DAQcDQgAEm6+hjo+GeIHbeNMsbTtC7R8EfEbt
    dj+nqgRkrWMz2nceJ9tglSlWooz9rvBnppgGMHKYfjKt8AD3VArjdEfZmg==
    -----END PUBLIC KEY-----

rules:
  # Cluster-scoped XRs, Operations and the platform's namespaces: a larger share, and no restrictions.
  - name: platform
    tenants: [_cluster, platform-*]
    weight: 4

  - name: teams
    tenants: ["*"]
    concurrency: 16
    queue: 256
    fuelPerSecond: 2G
    limits:
      fuel: 1G
      memory: 128Mi
    guests:
      - "*" # The built-in guests, and the files under --guest-dir.
      - from: oci://registry.example.org/platform
        signedBy: [platform]
      - from: oci://registry.example.org/teams/$tenant
        credentials: []
    sources:
      - oci://ghcr.io/kcl-lang
      - from: oci://registry.example.org/platform
        signedBy: [platform]
      - https://git.example.org/teams/$tenant
    require:
      - apiGroups: [""]
        kinds: [ConfigMap, Secret]
        namespaces: [$tenant]
      - apiGroups: [apiextensions.crossplane.io]
        kinds: [EnvironmentConfig]
    compose:
      - apiGroups: ["", apps]
        kinds: [ConfigMap, Secret, Service, Deployment]
        namespaces: [$tenant]
      - apiGroups: ["*.aws.m.upbound.io"]
        kinds: ["*"]
        namespaces: [$tenant]
