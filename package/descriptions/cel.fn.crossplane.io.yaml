ttl: How long Crossplane may keep the answer, as a Go duration such as 90s.
filters: The conditions on which desired resources are kept.
name: A regular expression that must match a resource's whole name in the pipeline.
expression: A CEL expression. If it is false, the matching resources are dropped, and Crossplane deletes them.
