# `make generate` turns this into dashboards/. It limits each metric to the chosen job, and makes
# [] into Grafana's rate interval. A `bar` is drawn as a dashed line.
service:
  title: service level
  panels:
    - title: First sound
      help: From a listener's request to its first audio, the queue and cache hits included.
      unit: s
      bar: 0.8
      series:
        "{{shard}} p50": histogram_quantile(0.5, sum by (shard, le) (rate(onset_first_sound_seconds_bucket[])))
        "{{shard}} p95": histogram_quantile(0.95, sum by (shard, le) (rate(onset_first_sound_seconds_bucket[])))
    - title: Requests
      help: 499 is a caller who left before any audio.
      unit: reqps
      series:
        "{{status}}": sum by (status) (rate(onset_requests_total[]))
    - title: Stalls and truncations
      help: Each is a listener who heard a gap, or not the end. Both should be zero.
      unit: short
      series:
        "stalls, {{shard}}": sum by (shard) (increase(onset_stalls_total[]))
        "truncated by {{cause}}": sum by (cause) (increase(onset_truncations_total[]))
    - title: Refusals
      help: Turned away before any audio. Only rate_limit_exceeded is the caller's doing.
      unit: reqps
      series:
        "{{reason}}": sum by (reason) (rate(onset_refusals_total[]))
    - title: Audio in hand
      help: What listeners had left to play when more was sent. It falls before they stall.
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
      help: A fallback is a caller who heard another voice than the one asked for.
      unit: short
      series:
        "down, {{shard}}": max by (shard) (onset_upstreams_down)
        "failures, {{shard}}": sum by (shard) (increase(onset_upstream_failures_total[]))
        "fallbacks, {{shard}}": sum by (shard) (increase(onset_fallbacks_total[]))
capacity:
  title: capacity
  panels:
    - title: Load and replicas
      help: Load is in replicas' worth of compute. Keep it under the count of replicas.
      unit: short
      series:
        "load, {{shard}}": sum by (shard) (onset_load)
        "replicas, {{shard}}": sum by (shard) (onset_replicas)
    - title: The busiest replica of each pod
      help: The autoscaler aims for a mean of 0.6, and a replica admits up to 0.85.
      unit: percentunit
      bar: 0.85
      series:
        "{{instance}}": onset_peak_load
    - title: Real-time factor
      help: Compute time over audio time. A replica carries 0.85 / RTF listeners.
      unit: short
      bar: 0.5
      series:
        "{{shard}}": sum by (shard) (rate(onset_compute_seconds_total[])) / sum by (shard) (rate(onset_audio_seconds_total[]))
        "{{shard}} p95": histogram_quantile(0.95, sum by (shard, le) (rate(onset_rtf_bucket[])))
    - title: Wait for admission
      help: This part of first sound is cured by more replicas, and the rest by faster ones.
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
      help: Seconds of audio each second, which is how many listeners are being fed.
      unit: short
      series:
        "{{shard}}": sum by (shard) (rate(onset_audio_seconds_total[]))
gpu:
  title: GPU
  panels:
    - title: Memory in use
      help: By all processes on the card.
      unit: percentunit
      bar: 0.9
      series:
        "{{instance}} GPU {{gpu}}": onset_gpu_memory_used_bytes / onset_gpu_memory_total_bytes
    - title: Memory free
      help: A further replica needs as much as one of those that are there.
      unit: bytes
      series:
        "{{instance}} GPU {{gpu}}": onset_gpu_memory_total_bytes - onset_gpu_memory_used_bytes
    - title: Use
      help: The share of time in kernels. A partitioned card does not report it.
      unit: percentunit
      series:
        "{{instance}} GPU {{gpu}}": onset_gpu_utilisation
cache:
  title: cache
  panels:
    - title: Hits
      help: As a share of the requests for fixed prompts. An upgrade that changes the sound resets it.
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
      help: Each was made again.
      unit: short
      series:
        corrupt: sum(increase(onset_cache_corrupt_entries_total[]))
