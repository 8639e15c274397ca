ttl: How long Crossplane may keep the answer, as a Go duration such as 90s.
spec: What to fetch, and where to put it.
context: Where in the context the objects go.
context.key: The context's key. The default is apiextensions.crossplane.io/extra-resources.
extraResources: What to fetch. Each entry gives one list of objects.
extraResources.type: Reference, the default, or Selector.
apiVersion: The objects' apiVersion.
kind: The objects' kind.
namespace: The objects' namespace. With none, a reference is to a cluster-scoped object, and a selector looks in all namespaces.
into: The name of the list, under the context's key. No two entries may have the same.
ref: The object, for the type Reference.
ref.name: Its name.
selector: How to find the objects, for the type Selector.
maxMatch: How many of the sorted matches to use.
minMatch: How many matches there must be.
sortByFieldPath: The field by which matches are sorted. The default is metadata.name.
matchLabels: The labels that an object must have. With none, all objects of the kind match.
matchLabels.type: Where the label's value comes from. FromCompositeFieldPath, the default, or Value.
matchLabels.key: The label's key.
value: The label's value, for the type Value.
valueFromFieldPath: The field of the XR that holds the label's value.
fromFieldPathPolicy: Required, the default, or Optional, which leaves the label out if its field is missing.
policy: How references are resolved.
resolution: Required, the default, or Optional, which skips a reference that finds nothing.
