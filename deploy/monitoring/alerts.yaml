# For the Prometheus Operator. Without it, `spec` is a rule file for Prometheus.
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: function-bulkhead
  namespace: crossplane-system
spec:
  groups:
    - name: bulkhead-server
      rules:
        - alert: BulkheadDown
          expr: absent(bulkhead_ready{job="function-bulkhead"} == 1)
          for: 5m
          labels: {severity: critical}
          annotations:
            summary: No replica of Bulkhead is ready.
            description: No XR whose Composition uses it is reconciled. Look at the pods and their logs.
        - alert: BulkheadPanicked
          expr: sum by (job) (increase(bulkhead_calls_total{outcome="panicked"}[15m])) > 0
          labels: {severity: warning}
          annotations:
            summary: A call made the host panic.
            description: That is a fault in Bulkhead. The pod's log has the place; please report it.
        - alert: BulkheadOverloaded
          # Most tenants, since one that waits behind its own calls is no sign of it.
          expr: |
            quantile by (job) (0.25,
              sum by (job, tenant) (rate(bulkhead_queue_wait_seconds_sum[5m]))
              / (sum by (job, tenant) (rate(bulkhead_queue_wait_seconds_count[5m])) > 0)
            ) > 0.5
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: Most tenants' calls wait more than half a second for their turn.
            description: Add replicas, CPU or memory.
        - alert: BulkheadMemoryShort
          expr: avg_over_time(bulkhead_memory_pool_used_bytes[10m]) / bulkhead_memory_pool_limit_bytes > 0.8
          for: 10m
          labels: {severity: warning}
          annotations:
            summary: The memory for {{ $labels.pool }} is nearly all in use on {{ $labels.instance }}.
            description: Calls will wait or be refused. Raise the pod's memory limit, or lower --memory-limit.
        - alert: BulkheadPolicyStale
          expr: max by (job) (bulkhead_policy_stale) == 1
          for: 5m
          labels: {severity: warning}
          annotations:
            summary: The policy file cannot be used.
            description: The last good one is in force, but no new pod can start. The log names the fault.
        - alert: BulkheadRequestsTooLarge
          expr: sum by (job) (rate(bulkhead_grpc_errors_total{code="OutOfRange"}[10m])) > 0
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: Requests are refused for their size.
            description: Their XRs are not reconciled. Raise --max-recv-message-size.
    - name: bulkhead-tenants
      rules:
        - alert: BulkheadTenantRefused
          expr: sum by (job, tenant) (rate(bulkhead_calls_total{outcome="refused"}[5m])) > 0
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: Calls of tenant {{ $labels.tenant }} are refused.
            description: It asks for more than its share. bulkhead_refusals_total tells of what.
        - alert: BulkheadTenantFailing
          expr: |
            sum by (job, tenant) (rate(bulkhead_calls_total{outcome=~"fatal|cancelled"}[10m]))
            / sum by (job, tenant) (rate(bulkhead_calls_total[10m])) > 0.25
          for: 30m
          labels: {severity: info}
          annotations:
            summary: Over a quarter of the calls of tenant {{ $labels.tenant }} fail.
            description: The events of its XRs have the messages.
        - alert: BulkheadGuestAtLimit
          expr: |
            sum by (job, tenant, guest, outcome)
              (rate(bulkhead_runs_total{outcome=~"fuel|timeout|.+-limit"}[10m])) > 0
          for: 30m
          labels: {severity: info}
          annotations:
            summary: Guest {{ $labels.guest }} of tenant {{ $labels.tenant }} keeps hitting --{{ $labels.outcome }}.
            description: Look for an endless loop, or raise the limit.
