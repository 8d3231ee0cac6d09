"""Drills that measure the time to the first byte or the first sound."""

import json
import statistics
import sys
import time
from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import closing
from dataclasses import replace
from http.client import HTTPConnection
from pathlib import Path

import numpy as np
import platformdirs
import psutil

from loadtest.client import connect, speak
from loadtest.drills import tone
from loadtest.drills.listeners import percentiles_ms, require_first_sound_s, stalls
from loadtest.drills.server import ENGLISH, Count, Finding, Ray, running_server
from loadtest.errors import LoadtestError, require_extra
from loadtest.measure import Measurement, measure
from loadtest.texts import read_corpus

_PROMPT = "Thank you for calling. Please hold while I look up your account."
_PAIRS = 500
_MAX_HIT_RATIO = 3
_SHORT = "Your order will arrive Monday."
_CLAUSES = (
    "When the courier reaches your street on Monday morning, she will ring the bell twice and wait "
    "for a minute, and if nobody comes to the door, she will leave the parcel with the neighbour "
    "whom you named on your order form."
)
_UNBROKEN = (
    "The courier who reaches your street on Monday morning will ring the bell twice and wait for a "
    "minute before she leaves the parcel with the neighbour whom you named on the form that came "
    "with your first big order from us."
)
_TEXTS = {"30 characters": _SHORT, "220 with commas": _CLAUSES, "220 with none": _UNBROKEN}
_SPEEDS = (1, 3, 4)
_MAX_SLOWDOWN = 2
_MAX_ADDED_S = 0.015
_LONG_CHARS = 80
_MIN_PIPER_SPEEDUP = 2


async def cache(ray: Ray = False) -> AsyncIterator[Finding]:
    """Compare a cache hit's first byte with that of `/health/live`, on one connection."""
    body = json.dumps({"input": _PROMPT, "response_format": "pcm", "cache": True})
    async with running_server(ENGLISH, ray=ray) as server:
        # Use the lightest HTTP client: its overhead is in both times, and would shrink the ratio.
        with closing(HTTPConnection(server.url.removeprefix("http://"))) as connection:
            _first_byte_s(connection, body, expect=None)
            pairs = [
                (_first_byte_s(connection, None, None), _first_byte_s(connection, body, "hit"))
                for _ in range(_PAIRS)
            ]
    live_s, hit_s = zip(*pairs, strict=True)
    ratio = statistics.median(hit_s) / statistics.median(live_s)
    yield Finding("/health/live", percentiles_ms(live_s))
    yield Finding("Cache hit", percentiles_ms(hit_s))
    yield Finding("Ratio of the medians", f"{ratio:.2f}", ratio <= _MAX_HIT_RATIO)


def _first_byte_s(connection: HTTPConnection, body: str | None, expect: str | None) -> float:
    method, path = ("POST", "/v1/audio/speech") if body else ("GET", "/health/live")
    began = time.perf_counter()
    connection.request(method, path, body and body.encode())
    response = connection.getresponse()
    response.read(1)
    first_byte_s = time.perf_counter() - began
    response.read()
    if response.status != 200 or expect not in (None, response.getheader("X-Cache")):
        raise LoadtestError(f"{path} gave {response.status}, {response.getheader('X-Cache')}.")
    return first_byte_s


async def cliffs(ray: Ray = False, rounds: Count = 10) -> AsyncIterator[Finding]:
    """Time first sound by text length and speed, then look for stalls with a core kept busy."""
    async with running_server(ENGLISH, ray=ray) as server, connect(server.target()) as client:

        async def hear(text: str, speed: float = 1) -> Measurement:
            return measure(await speak(client, replace(server.target(), speed=speed), text))

        heard: dict[tuple[str, int], list[Measurement]] = defaultdict(list)
        for _ in range(rounds):
            for speed in _SPEEDS:
                for name, text in _TEXTS.items():
                    heard[name, speed].append(await hear(text, speed))
        medians_s = {
            key: float(np.median([one.first_sound_s or np.inf for one in each]))
            for key, each in heard.items()
        }
        for (name, speed), median_s in medians_s.items():
            ratio = median_s / medians_s[next(iter(_TEXTS)), speed]
            value = f"{median_s * 1000:.0f} ms, {ratio:.1f} times the shortest's"
            yield Finding(f"First sound at speed {speed}, {name}", value, ratio <= _MAX_SLOWDOWN)
        yield stalls([one for each in heard.values() for one in each])

        texts = [f"Yes. {text}" for text in (_CLAUSES, _UNBROKEN)] * rounds
        with psutil.Popen([sys.executable, "-c", "while True: pass"]) as busy_loop:
            try:
                finding = stalls([await hear(text) for text in texts])
            finally:
                busy_loop.kill()
        yield replace(finding, title=f'Of {len(texts)} with "Yes." first, those that stalled')


async def upstream(
    ray: Ray = False, engine: str = "vllm-omni", count: Count = 200
) -> AsyncIterator[Finding]:
    """Measure the delay that Onset adds in front of an upstream, which is a second Onset."""
    async with running_server({"shards": {"tone": tone.shard(tone.Tone)}}, ray=False) as direct:
        shard = {"engine": engine, "languages": "en", "voices": "tone", "url": direct.url}
        async with running_server({"shards": {"far": shard}}, ray=ray) as front:
            text = "Thank you for calling, and please hold."
            pairs = [
                [require_first_sound_s(await one.speak(text, "tone")) for one in (direct, front)]
                for _ in range(count)
            ]
    added_s = [through_s - direct_s for direct_s, through_s in pairs]
    yield Finding("Direct", percentiles_ms([pair[0] for pair in pairs]))
    yield Finding("Added", percentiles_ms(added_s), statistics.median(added_s) <= _MAX_ADDED_S)


async def piper(voice: str = "en_US-ljspeech-medium", rounds: Count = 3) -> AsyncIterator[Finding]:
    """Compare Onset's first sound over HTTP with the piper-tts package called in this process."""
    require_extra("bench", "piper")
    from piper import PiperVoice

    cache = platformdirs.user_cache_path("onset")
    shard = {"engine": "piper", "languages": "en", "voices": voice}
    settings = {"shards": {"piper": shard}, "cache_dir": str(cache)}
    async with running_server(settings, ray=False) as server:
        peer = PiperVoice.load(Path(cache, "piper", f"{voice}.onnx"))

        def peer_s(text: str) -> float:
            began = time.perf_counter()
            next(iter(peer.synthesize(text)))
            return time.perf_counter() - began

        lines = [line for line in read_corpus("en") if len(line) > _LONG_CHARS]
        sentences = [line for line in lines if len(peer.phonemize(line)) == 1]
        pairs = []
        for text in sentences * rounds:
            pairs.append((require_first_sound_s(await server.speak(text, voice)), peer_s(text)))
            # The peer's threads spin for a while after it has finished.
            time.sleep(0.3)  # noqa: ASYNC251
    ours, theirs = zip(*pairs, strict=True)
    ratio = statistics.median(theirs) / statistics.median(ours)
    yield Finding(f"Onset, on {len(sentences)} sentences", percentiles_ms(ours))
    yield Finding("piper-tts", percentiles_ms(theirs))
    yield Finding("Ratio of the medians", f"{ratio:.2f}", ratio >= _MIN_PIPER_SPEEDUP)
