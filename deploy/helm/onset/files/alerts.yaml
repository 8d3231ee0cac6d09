# A Prometheus rule file, for a scrape job named onset. The chart substitutes its own job name.
groups:
  - name: onset
    rules:
      - alert: OnsetDown
        expr: max by (job) (up{job="onset"}) == 0 or absent(up{job="onset"})
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No Onset pod can be scraped.
          runbook_url: ops/runbooks/OnsetDown.md
      - alert: OnsetNoReadyReplica
        expr: sum by (job, shard) (onset_replicas{job="onset"}) == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: The shard {{ $labels.shard }} has no ready replica.
          runbook_url: ops/runbooks/OnsetNoReadyReplica.md
      - alert: OnsetErrors
        # A 503 is a refusal, which OnsetRefusals covers.
        expr: |
          sum by (job) (rate(onset_requests_total{job="onset", status=~"5..", status!="503"}[5m]))
          / sum by (job) (rate(onset_requests_total{job="onset"}[5m])) > 0.01
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value | humanizePercentage }} of requests fail."
          runbook_url: ops/runbooks/OnsetErrors.md
      - alert: OnsetRefusals
        # A key that hits its own rate limit is not a fault of the service.
        expr: |
          sum by (job, reason) (rate(onset_refusals_total{job="onset", reason!="rate_limit_exceeded"}[5m]))
          / on (job) group_left sum by (job) (rate(onset_requests_total{job="onset"}[5m])) > 0.01
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value | humanizePercentage }} of requests are refused as {{ $labels.reason }}."
          runbook_url: ops/runbooks/OnsetRefusals.md
      - alert: OnsetTruncations
        expr: sum by (job, cause) (increase(onset_truncations_total{job="onset"}[10m])) > 0
        labels: {severity: warning}
        annotations:
          summary: Responses were cut short by {{ $labels.cause }}.
          runbook_url: ops/runbooks/OnsetTruncations.md
      - alert: OnsetStalls
        # One lost replica may stall each of its listeners once. Waiting 6m ignores such a burst.
        expr: sum by (job, shard) (increase(onset_stalls_total{job="onset"}[5m])) > 0
        for: 6m
        labels: {severity: warning}
        annotations:
          summary: Listeners to the shard {{ $labels.shard }} keep hearing gaps.
          runbook_url: ops/runbooks/OnsetStalls.md
      - alert: OnsetSlowFirstSound
        expr: |
          histogram_quantile(0.95,
            sum by (job, shard, le) (rate(onset_first_sound_seconds_bucket{job="onset"}[5m]))) > 0.8
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: First sound on the shard {{ $labels.shard }} takes {{ $value | humanizeDuration }} at p95.
          runbook_url: ops/runbooks/OnsetSlowFirstSound.md
      - alert: OnsetHighRtf
        expr: |
          sum by (job, shard) (rate(onset_compute_seconds_total{job="onset"}[5m]))
          / sum by (job, shard) (rate(onset_audio_seconds_total{job="onset"}[5m])) > 0.5
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The shard {{ $labels.shard }} takes {{ $value | humanizeDuration }} to make a second of audio.
          runbook_url: ops/runbooks/OnsetHighRtf.md
      - alert: OnsetGpuMemoryHigh
        expr: onset_gpu_memory_used_bytes{job="onset"} / onset_gpu_memory_total_bytes{job="onset"} > 0.9
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: GPU {{ $labels.gpu }} of {{ $labels.instance }} has {{ $value | humanizePercentage }} of its memory in use.
          runbook_url: ops/runbooks/OnsetGpuMemoryHigh.md
      - alert: OnsetRedisDown
        expr: min by (job) (onset_redis_up{job="onset"}) == 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: Redis does not answer.
          runbook_url: ops/runbooks/OnsetRedisDown.md
      - alert: OnsetReloadFailing
        # A Secret and a ConfigMap that change together can disagree for a minute or two.
        expr: max by (job, part) (onset_reload_failing{job="onset"}) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: An edit to the {{ $labels.part }} cannot be applied.
          runbook_url: ops/runbooks/OnsetReloadFailing.md
