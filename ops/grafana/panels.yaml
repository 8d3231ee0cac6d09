# `make generate` turns this into dashboards/. It filters each metric by the chosen job, and replaces
# [] with Grafana's rate interval. A `limit` is drawn as a dashed line.
service:
  title: service level
  panels:
    - title: First sound
      help: The time from a listener's request to its first audio. It includes queueing, and counts cache hits.
      unit: s
      limit: 0.8
      series:
        "{{shard}} p50": histogram_quantile(0.5, sum by (shard, le) (rate(onset_first_sound_seconds_bucket[])))
        "{{shard}} p95": histogram_quantile(0.95, sum by (shard, le) (rate(onset_first_sound_seconds_bucket[])))
    - title: Requests
      help: 499 is a caller who left before any audio.
      unit: reqps
      series:
        "{{status}}": sum by (status) (rate(onset_requests_total[]))
    - title: Stalls and truncations
      help: A stall is a gap in a listener's audio, and a truncation is audio that ended early. Both should be zero.
      unit: short
      series:
        "stalls, {{shard}}": sum by (shard) (increase(onset_stalls_total[]))
        "truncated by {{cause}}": sum by (cause) (increase(onset_truncations_total[]))
    - title: Refusals
      help: Requests refused before any audio. Only rate_limit_exceeded is caused by the caller.
      unit: reqps
      series:
        "{{reason}}": sum by (reason) (rate(onset_refusals_total[]))
    - title: Buffered audio
      help: How much audio listeners had left to play when more was sent. It falls before they stall.
      unit: s
      series:
        "{{shard}} p5": histogram_quantile(0.05, sum by (shard, le) (rate(onset_playback_slack_seconds_bucket[])))
    - title: Failovers and replaced engines
      help: Listeners hear these only as stalls, but each is a replica that died or hung.
      unit: short
      series:
        "failovers, {{shard}}": sum by (shard) (increase(onset_failovers_total[]))
        engines replaced: sum(increase(onset_engine_replacements_total[]))
    - title: Upstreams and fallbacks
      help: A fallback is a caller who heard a different voice from the one requested.
      unit: short
      series:
        "down, {{shard}}": max by (shard) (onset_upstreams_down)
        "failures, {{shard}}": sum by (shard) (increase(onset_upstream_failures_total[]))
        "fallbacks, {{shard}}": sum by (shard) (increase(onset_fallbacks_total[]))
    - title: Requests by key
      help: The ten busiest API keys, and the ten that were refused most. A key with no name has a fingerprint, which the request log gives as key_label.
      unit: reqps
      series:
        "{{key}}": topk(10, sum by (key) (rate(onset_key_requests_total[])))
        "refused, {{key}}": topk(10, sum by (key) (rate(onset_key_refusals_total[])))
    - title: Characters a minute by key
      help: The ten API keys that sent most text. Compare each with its chars_per_minute.
      unit: short
      series:
        "{{key}}": topk(10, 60 * sum by (key) (rate(onset_key_characters_total[])))
    - title: Audio by key
      help: Seconds of audio sent each second, for the ten API keys that got most. It includes cache hits.
      unit: short
      series:
        "{{key}}": topk(10, sum by (key) (rate(onset_key_audio_seconds_total[])))
    - title: Reloads
      help: Each ingress process counts an edit once. A part that is failing still uses its last good version.
      unit: short
      series:
        "applied, {{part}}": sum by (part) (increase(onset_reloads_total[]))
        "failing, {{part}}": max by (part) (onset_reload_failing)
capacity:
  title: capacity
  panels:
    - title: Load and replicas
      help: A load of 1 keeps one replica fully busy. Keep it under the number of replicas.
      unit: short
      series:
        "load, {{shard}}": sum by (shard) (onset_load)
        "replicas, {{shard}}": sum by (shard) (onset_replicas)
    - title: The busiest replica of each pod
      help: The autoscaler aims for a mean of 0.6, and a replica admits up to 0.85.
      unit: percentunit
      limit: 0.85
      series:
        "{{instance}}": onset_peak_load
    - title: Real-time factor
      help: Compute time divided by audio time. A replica can serve 0.85 / RTF listeners.
      unit: short
      limit: 0.5
      series:
        "{{shard}}": sum by (shard) (rate(onset_compute_seconds_total[])) / sum by (shard) (rate(onset_audio_seconds_total[]))
        "{{shard}} p95": histogram_quantile(0.95, sum by (shard, le) (rate(onset_rtf_bucket[])))
    - title: Wait for admission
      help: More replicas shorten this part of the wait for first sound. Only faster replicas shorten the rest.
      unit: s
      series:
        "{{shard}} p95": histogram_quantile(0.95, sum by (shard, le) (rate(onset_queue_wait_seconds_bucket[])))
    - title: Streams
      help: Live streams include cache hits, and downloads whose synthesis is done.
      unit: short
      series:
        live: sum(onset_live_streams)
        "admitted, {{shard}}": sum by (shard) (onset_leases)
        "queued, {{shard}}": sum by (shard) (onset_queued_streams)
        ingresses draining: sum(onset_draining)
    - title: Audio made
      help: Seconds of audio made each second, which is how many listeners are being served.
      unit: short
      series:
        "{{shard}}": sum by (shard) (rate(onset_audio_seconds_total[]))
gpu:
  title: GPU
  panels:
    - title: Memory in use
      help: The share of the GPU's memory that all processes together use.
      unit: percentunit
      limit: 0.9
      series:
        "{{instance}} GPU {{gpu}}": onset_gpu_memory_used_bytes / onset_gpu_memory_total_bytes
    - title: Memory free
      help: Another replica needs as much memory as each running one uses.
      unit: bytes
      series:
        "{{instance}} GPU {{gpu}}": onset_gpu_memory_total_bytes - onset_gpu_memory_used_bytes
    - title: Use
      help: The share of time that the GPU spends running kernels. A partitioned GPU does not report it.
      unit: percentunit
      series:
        "{{instance}} GPU {{gpu}}": onset_gpu_utilisation
cache:
  title: cache
  panels:
    - title: Hits
      help: Cache hits as a share of the requests for fixed prompts. An upgrade that changes the sound resets it.
      unit: percentunit
      series:
        hits: sum(rate(onset_cache_requests_total{result="hit"}[])) / sum(rate(onset_cache_requests_total[]))
    - title: Requests for fixed prompts
      help: Each miss costs a synthesis.
      unit: reqps
      series:
        "{{result}}": sum by (result) (rate(onset_cache_requests_total[]))
    - title: Redis
      help: 1 while Redis answers the pod.
      unit: short
      series:
        "{{instance}}": onset_redis_up
    - title: Corrupt entries
      help: Each corrupt entry was synthesised again.
      unit: short
      series:
        corrupt: sum(increase(onset_cache_corrupt_entries_total[]))
