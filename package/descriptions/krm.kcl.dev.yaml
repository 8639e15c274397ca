ttl: How long Crossplane may keep the answer, as a Go duration such as 90s.
spec: The program, and what to do with its output.
source: The KCL program, a path under the server's --source-dir, or an oci://, git or HTTP reference.
params: More members of option("params").
target: What the items do. Default, Resources, PatchDesired, PatchResources or XR.
resources: For the target PatchResources, the resources to compose and then patch.
name: The resource's name in the pipeline.
base: The resource before it is patched.
dependencies: Lines of a kcl.mod's [dependencies], such as k8s = "1.31".
credentials: The login for private sources.
url: The host that the login is for.
username: The user's name.
password: The password or token.
provider: Refused. Bulkhead does not log in with a cloud provider's identity.
config: The choices of KCL's command line.
arguments: Values for option(), each as name=value.
settings: Settings files, such as kcl.yaml.
overrides: Edits to the program's variables, such as app.image="v2".
pathSelectors: The parts of the result to keep.
vendor: Whether the module's vendor folder stands in for downloads.
sortKeys: Whether to sort the keys of the result.
showHidden: Whether to keep keys that begin with an underscore.
disableNone: Whether to leave None out of the result.
strictRangeCheck: Whether to fail when a number does not fit 32 bits.
debug: Accepted, with no effect.
