ttl: How long Crossplane may keep the answer, as a Go duration such as 90s.
celHealthCheckCustomization: CEL expressions on `object` that tell whether a resource is ready, by GROUP_VERSION_KIND.
celHealthCheckCustomizationFrom: The path of more such expressions in the pipeline's context.
