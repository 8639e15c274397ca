ttl: How long Crossplane may keep the answer, as a Go duration such as 90s.
spec: What to put in the environment.
defaultData: The environment's first content, which all else overrides.
environmentConfigs: The EnvironmentConfigs to merge, in order. A later one overrides an earlier one.
environmentConfigs.type: Reference, the default, or Selector.
ref: The config, for the type Reference.
ref.name: Its name.
selector: How to find the configs, for the type Selector.
mode: Single, the default, needs exactly one match. Multiple takes any number.
maxMatch: In Multiple mode, how many of the sorted matches to use.
minMatch: In Multiple mode, how many matches there must be.
sortByFieldPath: In Multiple mode, the field by which matches are sorted. The default is metadata.name.
matchLabels: The labels that a config must have.
matchLabels.type: Where the label's value comes from. FromCompositeFieldPath, the default, FromEnvironmentFieldPath or Value.
key: The label's key.
value: The label's value, for the type Value.
valueFromFieldPath: The field of the XR, or of the environment, that holds the label's value.
fromFieldPathPolicy: Required, the default, or Optional, which leaves the label out if its field is missing.
toFieldPath: Where in the environment the data goes. The default is the top.
policy: How configs are resolved.
resolution: Required, the default, or Optional, which skips a config that does not exist.
resolve: Always, the default, or IfNotPresent, which keeps each selector's first selection.
listEnvironments: Whether to also list the selected configs in the context, under apiextensions.crossplane.io/environments.
