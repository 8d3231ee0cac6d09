# promtool test rules ops/prometheus/alerts.test.yaml
rule_files: [alerts.yaml]
evaluation_interval: 1m
tests:
  - name: One pod that is up is enough
    interval: 1m
    input_series:
      - series: up{job="onset", pod="a"}
        values: 0x20
      - series: up{job="onset", pod="b"}
        values: 1x9 0x10
    alert_rule_test:
      - {alertname: OnsetDown, eval_time: 9m}
      - alertname: OnsetDown
        eval_time: 13m
        exp_alerts:
          - exp_labels: {severity: critical, job: onset}
            exp_annotations:
              summary: No Onset pod can be scraped.
              runbook_url: ops/runbooks/OnsetDown.md

  - name: No pod at all is down too
    alert_rule_test:
      - alertname: OnsetDown
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: critical, job: onset}
            exp_annotations:
              summary: No Onset pod can be scraped.
              runbook_url: ops/runbooks/OnsetDown.md

  - name: A shard is ready if any pod has a replica of it
    interval: 1m
    input_series:
      - series: onset_replicas{job="onset", pod="a", shard="en"}
        values: 0x10
      - series: onset_replicas{job="onset", pod="b", shard="en"}
        values: 1x10
      - series: onset_replicas{job="onset", pod="b", shard="zh"}
        values: 1 0x9
    alert_rule_test:
      - {alertname: OnsetNoReadyReplica, eval_time: 2m}
      - alertname: OnsetNoReadyReplica
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: critical, job: onset, shard: zh}
            exp_annotations:
              summary: The shard zh has no ready replica.
              runbook_url: ops/runbooks/OnsetNoReadyReplica.md

  - name: Failures count, but not refusals or callers' mistakes
    interval: 1m
    input_series:
      - series: onset_requests_total{job="onset", status="200"}
        values: 0+50x30
      - series: onset_requests_total{job="onset", status="422"}
        values: 0+20x30
      - series: onset_requests_total{job="onset", status="503"}
        values: 0+20x30
      - series: onset_requests_total{job="onset", status="500"}
        values: 0x14 10+10x15
    alert_rule_test:
      - {alertname: OnsetErrors, eval_time: 14m}
      - alertname: OnsetErrors
        eval_time: 25m
        exp_alerts:
          - exp_labels: {severity: critical, job: onset}
            exp_annotations:
              summary: 10% of requests fail.
              runbook_url: ops/runbooks/OnsetErrors.md

  - name: Overload counts, but not a key at its limit
    interval: 1m
    input_series:
      - series: onset_requests_total{job="onset"}
        values: 0+100x30
      - series: onset_refusals_total{job="onset", reason="rate_limit_exceeded"}
        values: 0+50x30
      - series: onset_refusals_total{job="onset", reason="overloaded"}
        values: 0x14 5+5x15
    alert_rule_test:
      - {alertname: OnsetRefusals, eval_time: 14m}
      - alertname: OnsetRefusals
        eval_time: 25m
        exp_alerts:
          - exp_labels: {severity: critical, job: onset, reason: overloaded}
            exp_annotations:
              summary: 5% of requests are refused as overloaded.
              runbook_url: ops/runbooks/OnsetRefusals.md

  - name: One truncation is reported, and then forgotten
    interval: 1m
    input_series:
      - series: onset_truncations_total{job="onset", cause="drain"}
        values: 0x4 1x20
      - series: onset_truncations_total{job="onset", cause="error"}
        values: 0x25
    alert_rule_test:
      - {alertname: OnsetTruncations, eval_time: 4m}
      - alertname: OnsetTruncations
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, job: onset, cause: drain}
            exp_annotations:
              summary: Responses were cut short by drain.
              runbook_url: ops/runbooks/OnsetTruncations.md
      - {alertname: OnsetTruncations, eval_time: 20m}

  - name: Stalls that go on count, but not one burst
    interval: 1m
    input_series:
      - series: onset_stalls_total{job="onset", shard="en"}
        values: 0 0 30x20
      - series: onset_stalls_total{job="onset", shard="zh"}
        values: 0x9 1+1x12
    alert_rule_test:
      - {alertname: OnsetStalls, eval_time: 6m}
      - {alertname: OnsetStalls, eval_time: 8m}
      - alertname: OnsetStalls
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, job: onset, shard: zh}
            exp_annotations:
              summary: Listeners to the shard zh keep hearing gaps.
              runbook_url: ops/runbooks/OnsetStalls.md

  - name: A fifth of listeners waiting is too many, and a hundredth is not
    interval: 1m
    input_series:
      - series: onset_first_sound_seconds_bucket{job="onset", shard="en", le="0.8"}
        values: 0+99x20
      - series: onset_first_sound_seconds_bucket{job="onset", shard="en", le="1.2"}
        values: 0+100x20
      - series: onset_first_sound_seconds_bucket{job="onset", shard="en", le="+Inf"}
        values: 0+100x20
      - series: onset_first_sound_seconds_bucket{job="onset", shard="zh", le="0.8"}
        values: 0+80x20
      - series: onset_first_sound_seconds_bucket{job="onset", shard="zh", le="1.2"}
        values: 0+100x20
      - series: onset_first_sound_seconds_bucket{job="onset", shard="zh", le="+Inf"}
        values: 0+100x20
    alert_rule_test:
      - {alertname: OnsetSlowFirstSound, eval_time: 9m}
      - alertname: OnsetSlowFirstSound
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, job: onset, shard: zh}
            exp_annotations:
              summary: First sound on the shard zh takes 1.1s at p95.
              runbook_url: ops/runbooks/OnsetSlowFirstSound.md

  - name: RTF is judged for each shard, and an idle one has none
    interval: 1m
    input_series:
      - series: onset_compute_seconds_total{job="onset", shard="en"}
        values: 0+20x20
      - series: onset_audio_seconds_total{job="onset", shard="en"}
        values: 0+100x20
      - series: onset_compute_seconds_total{job="onset", shard="zh"}
        values: 0+75x20
      - series: onset_audio_seconds_total{job="onset", shard="zh"}
        values: 0+100x20
      - series: onset_compute_seconds_total{job="onset", shard="de"}
        values: 0+0x20
      - series: onset_audio_seconds_total{job="onset", shard="de"}
        values: 0+0x20
    alert_rule_test:
      - {alertname: OnsetHighRtf, eval_time: 9m}
      - alertname: OnsetHighRtf
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, job: onset, shard: zh}
            exp_annotations:
              summary: The shard zh takes 750ms to make a second of audio.
              runbook_url: ops/runbooks/OnsetHighRtf.md

  - name: Each GPU is judged by itself
    interval: 1m
    input_series:
      - series: onset_gpu_memory_used_bytes{job="onset", instance="a", gpu="0"}
        values: 80x10
      - series: onset_gpu_memory_total_bytes{job="onset", instance="a", gpu="0"}
        values: 100x10
      - series: onset_gpu_memory_used_bytes{job="onset", instance="a", gpu="1"}
        values: 95x10
      - series: onset_gpu_memory_total_bytes{job="onset", instance="a", gpu="1"}
        values: 100x10
    alert_rule_test:
      - {alertname: OnsetGpuMemoryHigh, eval_time: 4m}
      - alertname: OnsetGpuMemoryHigh
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, job: onset, instance: a, gpu: "1"}
            exp_annotations:
              summary: GPU 1 of a has 95% of its memory in use.
              runbook_url: ops/runbooks/OnsetGpuMemoryHigh.md

  - name: One pod without Redis counts, but not a restart
    interval: 1m
    input_series:
      - series: onset_redis_up{job="onset", pod="a"}
        values: 1x15
      - series: onset_redis_up{job="onset", pod="b"}
        values: 1 0 1 1 1 0x10
    alert_rule_test:
      - {alertname: OnsetRedisDown, eval_time: 3m}
      - alertname: OnsetRedisDown
        eval_time: 8m
        exp_alerts:
          - exp_labels: {severity: warning, job: onset}
            exp_annotations:
              summary: Redis does not answer.
              runbook_url: ops/runbooks/OnsetRedisDown.md

  - name: A bad edit counts unless it is soon corrected
    interval: 1m
    input_series:
      - series: onset_reload_failing{job="onset", pod="a", part="keys"}
        values: 0 1 1 0x10
      - series: onset_reload_failing{job="onset", pod="a", part="lexicon"}
        values: 0 1x12
    alert_rule_test:
      - {alertname: OnsetReloadFailing, eval_time: 2m}
      - alertname: OnsetReloadFailing
        eval_time: 7m
        exp_alerts:
          - exp_labels: {severity: warning, job: onset, part: lexicon}
            exp_annotations:
              summary: An edit to the lexicon cannot be applied.
              runbook_url: ops/runbooks/OnsetReloadFailing.md
