"""Every metric. Labels come from the settings or from fixed sets, and never from a caller."""

from collections.abc import Iterable

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, disable_created_metrics

disable_created_metrics()  # type: ignore[no-untyped-call]
REGISTRY = CollectorRegistry()

_WAITS_S = (0.005, 0.01, 0.025, 0.05, 0.1, 0.2, 0.3, 0.4, 0.6, 0.8, 1.2, 2, 3, 5, 10, 30)


def _counter(name: str, meaning: str, *labels: str) -> Counter:
    return Counter(f"onset_{name}", meaning, labels, registry=REGISTRY)


def _gauge(name: str, meaning: str, *labels: str) -> Gauge:
    return Gauge(f"onset_{name}", meaning, labels, registry=REGISTRY, multiprocess_mode="livesum")


def _histogram(name: str, meaning: str, buckets: tuple[float, ...], *labels: str) -> Histogram:
    return Histogram(f"onset_{name}", meaning, labels, registry=REGISTRY, buckets=buckets)


# Kept by the ingress.
REQUESTS = _counter("requests", "Requests, and messages on sockets.", "route", "status")
FIRST_SOUND = _histogram(
    "first_sound_seconds", "From a listener's request to its first audio.", _WAITS_S, "shard"
)
QUEUE_WAIT = _histogram("queue_wait_seconds", "Time taken to be admitted.", _WAITS_S, "shard")
PLAYBACK_SLACK = _histogram(
    "playback_slack_seconds",
    "Audio that a listener had left when more was sent.",
    (0, 0.05, 0.1, 0.25, 0.5, 1, 2, 5, 10, 30),
    "shard",
)
STALLS = _counter("stalls", "Times that a listener ran dry.", "shard")
STALLED = _counter("stall_seconds", "How long listeners were dry.", "shard")
CLIENT_FIRST_PLAYBACK = _histogram(
    "client_first_playback_seconds", "From text to sound, as clients report it.", _WAITS_S
)
CLIENT_UNDERRUNS = _counter("client_underruns", "Times that a player ran dry, by its own report.")
LIVE_STREAMS = _gauge("live_streams", "Requests for speech that are being answered.")
REFUSALS = _counter("refusals", "Requests turned away that could succeed later.", "reason")
FAILOVERS = _counter("failovers", "Segments asked for again after losing a replica.", "shard")
FALLBACKS = _counter("fallbacks", "Requests spoken by the fallback voice of a shard.", "shard")
TRUNCATIONS = _counter("truncations", "Responses that the server cut short.", "cause")
CACHE = _counter("cache_requests", "Requests for fixed prompts.", "result")
CACHE_CORRUPT = _counter("cache_corrupt_entries", "Entries that could not be read.")
DRAINING = _gauge("draining", "Ingress processes that are draining.")
KEY_REQUESTS = _counter("key_requests", "Requests for speech or a preview.", "key")
KEY_REFUSALS = _counter("key_refusals", "Requests turned away that could succeed later.", "key")
KEY_CHARACTERS = _counter("key_characters", "Text that was taken on.", "key")
KEY_AUDIO = _counter("key_audio_seconds", "Audio that was sent, from the cache too.", "key")
RELOADS = _counter("reloads", "Edits that an ingress process has applied.", "part")
RELOAD_FAILING = Gauge(
    "onset_reload_failing",
    "1 while an edit cannot be applied, and the last good version is in use.",
    ("part",),
    registry=REGISTRY,
    multiprocess_mode="livemax",
)
REDIS_UP = Gauge(
    "onset_redis_up",
    "1 while Redis answers every ingress process.",
    ("role",),
    registry=REGISTRY,
    multiprocess_mode="livemin",
)

# Kept by the replicas.
RTF = _histogram(
    "rtf",
    "Compute time over audio time, for each segment.",
    (0.005, 0.01, 0.025, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.75, 1, 2),
    "shard",
)
COMPUTE = _counter("compute_seconds", "Time spent in the engine.", "shard")
AUDIO = _counter("audio_seconds", "Audio that the engine made.", "shard")
LOAD = _gauge("load", "Replicas' worth of compute that is owed, queued or was refused.", "shard")
PEAK_LOAD = Gauge(
    "onset_peak_load",
    "The load of this machine's busiest replica.",
    registry=REGISTRY,
    multiprocess_mode="livemax",
)
LEASES = _gauge("leases", "Utterances that hold capacity.", "shard")
QUEUED = _gauge("queued_streams", "Utterances that wait for capacity.", "shard")
REPLICAS = _gauge("replicas", "Replicas that are ready.", "shard")
REPLACEMENTS = _counter("engine_replacements", "Engines given up as hung or mute.")
UPSTREAM_FAILURES = _counter("upstream_failures", "Segments that an upstream failed.", "shard")
UPSTREAMS_DOWN = Gauge(
    "onset_upstreams_down",
    "Upstreams that failed their test.",
    ("shard",),
    registry=REGISTRY,
    multiprocess_mode="livemax",
)


def declare(shards: Iterable[str]) -> None:
    """Start each series at zero. Prometheus cannot see the increase that creates one."""
    by_shard: tuple[Counter | Gauge | Histogram, ...]
    by_shard = (FIRST_SOUND, QUEUE_WAIT, PLAYBACK_SLACK, STALLS, STALLED, FAILOVERS, FALLBACKS)
    by_shard += (UPSTREAM_FAILURES, UPSTREAMS_DOWN)
    for shard in shards:
        for metric in (*by_shard, RTF, COMPUTE, AUDIO, LOAD, LEASES, QUEUED, REPLICAS):
            metric.labels(shard)
    for counter, values in (
        (REFUSALS, ("overloaded", "rate_limit_exceeded", "unavailable")),
        (TRUNCATIONS, ("error", "drain")),
        (CACHE, ("hit", "miss")),
    ):
        for value in values:
            counter.labels(value)
