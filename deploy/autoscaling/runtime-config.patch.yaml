# The autoscaler needs a name that lasts. With it, you must delete the inactive revision after each upgrade:
# see "The autoscaler" in docs/guides/operating.md.
- op: add
  path: /spec/deploymentTemplate/metadata
  value:
    name: function-bulkhead
