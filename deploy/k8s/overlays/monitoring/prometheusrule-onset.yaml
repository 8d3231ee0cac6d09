# Made from the chart by `make generate`. Change it in an overlay of your own.
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  labels:
    app.kubernetes.io/instance: onset
    app.kubernetes.io/managed-by: kustomize
    app.kubernetes.io/part-of: onset
    app.kubernetes.io/version: 0.1.0
  name: onset
spec:
  groups:
  - name: onset
    rules:
    - alert: OnsetDown
      annotations:
        runbook_url: ops/runbooks/OnsetDown.md
        summary: No Onset pod can be scraped.
      expr: max by (job) (up{job="onset/onset"}) == 0 or absent(up{job="onset/onset"})
      for: 2m
      labels:
        severity: critical
    - alert: OnsetNoReadyReplica
      annotations:
        runbook_url: ops/runbooks/OnsetNoReadyReplica.md
        summary: The shard {{ $labels.shard }} has no ready replica.
      expr: sum by (job, shard) (onset_replicas{job="onset/onset"}) == 0
      for: 2m
      labels:
        severity: critical
    - alert: OnsetErrors
      annotations:
        runbook_url: ops/runbooks/OnsetErrors.md
        summary: '{{ $value | humanizePercentage }} of requests fail.'
      expr: |
        sum by (job) (rate(onset_requests_total{job="onset/onset", status=~"5..", status!="503"}[5m]))
        / sum by (job) (rate(onset_requests_total{job="onset/onset"}[5m])) > 0.01
      for: 5m
      labels:
        severity: critical
    - alert: OnsetRefusals
      annotations:
        runbook_url: ops/runbooks/OnsetRefusals.md
        summary: '{{ $value | humanizePercentage }} of requests are refused as {{ $labels.reason }}.'
      expr: |
        sum by (job, reason) (rate(onset_refusals_total{job="onset/onset", reason!="rate_limit_exceeded"}[5m]))
        / on (job) group_left sum by (job) (rate(onset_requests_total{job="onset/onset"}[5m])) > 0.01
      for: 5m
      labels:
        severity: critical
    - alert: OnsetTruncations
      annotations:
        runbook_url: ops/runbooks/OnsetTruncations.md
        summary: Responses were cut short by {{ $labels.cause }}.
      expr: sum by (job, cause) (increase(onset_truncations_total{job="onset/onset"}[10m])) > 0
      labels:
        severity: warning
    - alert: OnsetStalls
      annotations:
        runbook_url: ops/runbooks/OnsetStalls.md
        summary: Listeners to the shard {{ $labels.shard }} keep hearing gaps.
      expr: sum by (job, shard) (increase(onset_stalls_total{job="onset/onset"}[5m])) > 0
      for: 6m
      labels:
        severity: warning
    - alert: OnsetSlowFirstSound
      annotations:
        runbook_url: ops/runbooks/OnsetSlowFirstSound.md
        summary: First sound on the shard {{ $labels.shard }} takes {{ $value | humanizeDuration }} at
          p95.
      expr: |
        histogram_quantile(0.95,
          sum by (job, shard, le) (rate(onset_first_sound_seconds_bucket{job="onset/onset"}[5m]))) > 0.8
      for: 10m
      labels:
        severity: warning
    - alert: OnsetHighRtf
      annotations:
        runbook_url: ops/runbooks/OnsetHighRtf.md
        summary: The shard {{ $labels.shard }} takes {{ $value | humanizeDuration }} to make a second
          of audio.
      expr: |
        sum by (job, shard) (rate(onset_compute_seconds_total{job="onset/onset"}[5m]))
        / sum by (job, shard) (rate(onset_audio_seconds_total{job="onset/onset"}[5m])) > 0.5
      for: 10m
      labels:
        severity: warning
    - alert: OnsetGpuMemoryHigh
      annotations:
        runbook_url: ops/runbooks/OnsetGpuMemoryHigh.md
        summary: GPU {{ $labels.gpu }} of {{ $labels.instance }} has {{ $value | humanizePercentage }}
          of its memory in use.
      expr: onset_gpu_memory_used_bytes{job="onset/onset"} / onset_gpu_memory_total_bytes{job="onset/onset"}
        > 0.9
      for: 5m
      labels:
        severity: warning
    - alert: OnsetRedisDown
      annotations:
        runbook_url: ops/runbooks/OnsetRedisDown.md
        summary: Redis does not answer.
      expr: min by (job) (onset_redis_up{job="onset/onset"}) == 0
      for: 2m
      labels:
        severity: warning
    - alert: OnsetReloadFailing
      annotations:
        runbook_url: ops/runbooks/OnsetReloadFailing.md
        summary: An edit to the {{ $labels.part }} cannot be applied.
      expr: max by (job, part) (onset_reload_failing{job="onset/onset"}) > 0
      for: 5m
      labels:
        severity: warning
