spec: What to run.
steps: The inputs to run, in order. Each is what a pipeline step of its own would have.
source: The guest, as oci://REFERENCE, a built-in guest's name, or a path under the server's --guest-dir.
input: Any value, for the guest.
pullCredentials: The name of the step's credential that pulls the guest.
limits: Limits for this guest. One above the operator's has no effect.
fuel: About how many WebAssembly instructions it may run, such as 50M.
memory: How much memory it may use, such as 32Mi.
timeout: How long it may run, such as 2s.
