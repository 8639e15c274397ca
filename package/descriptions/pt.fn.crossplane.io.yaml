ttl: How long Crossplane may keep the answer, as a Go duration such as 90s.
resources: The resources to compose, in order.
resources.name: The resource's name in the pipeline. To change it is to delete the resource and create another.
base: The resource before it is patched. With none, an earlier step must have composed it.
patchSets: Lists of patches that resources can share.
patchSets.name: The name by which a patch of the type PatchSet inserts these.
environment: Patches between the XR and the environment, which run before any resource's.
writeConnectionSecretToRef: The Secret that gets the connection details of an XR with spec.crossplane.
writeConnectionSecretToRef.name: The Secret's name.
writeConnectionSecretToRef.namespace: The Secret's namespace.

patches: The patches to apply, in order.
patches.type: What the patch reads and writes, such as FromCompositeFieldPath, the default, or ToCompositeFieldPath.
patchSetName: The set to insert, for the type PatchSet.
fromFieldPath: The field to read, such as spec.ports[0].name.
toFieldPath: The field to write. The default is fromFieldPath.
policy: What to do about a missing or an existing value.
policy.fromFieldPath: Optional, the default, skips the patch if the field is missing. Required holds back a new resource.
policy.toFieldPath: Replace, the default, MergeObjects, MergeObjectsAppendArrays, ForceMergeObjects or ForceMergeObjectsAppendArrays.
mergeOptions: Refused. Use toFieldPath beside it.
keepMapValues: Refused. Use policy.toFieldPath.
appendSlice: Refused. Use policy.toFieldPath.
combine: How a combining patch makes one value of several fields.
variables: The fields to combine, in order.
strategy: Must be string.
combine.string: The format that combines them.
fmt: A format as Go's fmt takes it, such as %s-%d.

transforms: The changes to the value between reading and writing, in order.
transforms.type: One of map, match, math, string and convert. The field of that name holds the settings.
map: A result for each string. Any other input fails.
transforms.match: Gives the result of the first pattern that matches.
patterns: The patterns to try, in order.
patterns.type: literal, the default, or regexp.
literal: The string to compare with.
patterns.regexp: The regular expression to look for.
result: The value to give if the pattern matches.
fallbackValue: The value to give if no pattern matches.
fallbackTo: Value, the default, or Input, which keeps the value if no pattern matches.
math: Calculates with a number.
math.type: Multiply, ClampMin or ClampMax.
multiply: The factor.
clampMin: The lowest result.
clampMax: The highest result.
transforms.string: Makes or changes a string.
string.type: Format, Convert, TrimPrefix, TrimSuffix, Regexp, Join or Replace.
string.convert: ToUpper, ToLower, ToJson, ToBase64, FromBase64, ToSha1, ToSha256, ToSha512 or ToAdler32.
trim: The prefix or suffix to take off.
string.regexp: Takes a part of the string.
regexp.match: The regular expression, which must match.
group: The number of the group to take. The default is the whole match.
join: Joins the items of a list.
separator: What goes between two items.
string.replace: Replaces each occurrence of a text.
search: The text to look for.
replace.replace: The text to put in its place.
transforms.convert: Converts the value to another type.
toType: One of string, bool, int, int64, float64, object and array.
format: How to read a string. none, the default, quantity or json.

readinessChecks: What the resource must pass to be ready. The default is a true Ready condition.
readinessChecks.type: MatchCondition, MatchString, MatchInteger, MatchTrue, MatchFalse, NonEmpty or None.
fieldPath: The field to check.
matchString: The string that the field must hold.
matchInteger: The integer that the field must hold.
matchCondition: The condition that the resource must have.
matchCondition.type: Its type, such as Ready.
status: Its status, such as "True".

connectionDetails: The XR's connection details that come from this resource.
connectionDetails.name: The detail's key in the XR's Secret.
connectionDetails.type: FromConnectionSecretKey, FromFieldPath or FromValue.
fromConnectionSecretKey: The key among the resource's own connection details.
value: The detail's value, for the type FromValue.
