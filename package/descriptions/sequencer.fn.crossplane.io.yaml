cacheTTL: How long Crossplane may keep the answer, as a Go duration such as 90s.
enableDeletionSequencing: Whether to compose Usages, so that each sequence is deleted from its end.
replayDeletion: The Usages' replayDeletion. False, if left out.
usageVersion: v2 (the default) for the Usages of Crossplane 2, or v1 for those of Crossplane 1.x.
resetCompositeReadiness: Whether the XR is not ready while a resource is held back.
rules: The sequences, which apply in order.
sequence: Names of resources in the pipeline, or regular expressions. Each waits until all before it are ready.
condition: A CEL expression. If it is false, the rule holds nothing back, and still orders deletion.
createOnly: Whether the rule orders creation alone.
deleteOnly: Whether the rule orders deletion alone.
