statusConditionHooks: The hooks, which run in order. One fires if all of its matchers match.
matchers: What must hold for the hook to fire. With none, it never fires.
matchers.name: A name for the reader. It changes nothing.
matchers.type: AllResourcesMatchAllConditions (the default), AllResourcesMatchAnyCondition, AnyResourceMatchesAllConditions or AnyResourceMatchesAnyCondition.
resources: The observed resources to look at.
resources.name: A regular expression that may match any part of a resource's name in the pipeline.
includeCompositeAsResource: Whether to look at the XR too.
includeExtraResources: Whether names also match what extra-resources fetched, as extra-resource.INTO.GROUP.KIND.NAMESPACE.NAME.
conditions: The conditions to look for. One that a resource lacks has the status Unknown.
conditions.type: The condition's type, such as Synced.
conditions.status: The status that it must have. Any, if left out.
conditions.reason: The reason that it must have. Any, if left out.
conditions.message: A regular expression that may match any part of its message. Templates can use the named groups.
setConditions: The conditions to set when the hook fires.
target: Composite (the default) or CompositeAndClaim.
force: Whether to set the condition even if this step has already set one of its type.
condition: The condition to set.
condition.type: Its type, such as DatabaseReady.
condition.status: One of True, False and Unknown, as a string.
condition.reason: A PascalCase word for programs to match on.
condition.message: A Go template, whose fields are the groups that the matchers captured.
createEvents: The events to emit when the hook fires.
event: The event to emit.
event.type: Normal (the default) or Warning.
event.reason: A PascalCase word for programs to match on.
event.message: A Go template, whose fields are the groups that the matchers captured.
