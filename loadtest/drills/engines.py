"""The drills of the other engines: what an upstream loses by going through Onset, and Piper."""

import statistics
import time
from collections.abc import AsyncIterator
from pathlib import Path

import platformdirs

from loadtest.drills import tone
from loadtest.drills.listeners import spread_ms
from loadtest.drills.stage import Finding, Stage, staged
from loadtest.errors import LoadtestError
from loadtest.measure import measure
from loadtest.texts import read_corpus

_MOST_ADDED_S = 0.015
_LONG_CHARS = 80
_LEAST_TIMES = 2


async def upstream(ray: bool, engine: str, count: int) -> AsyncIterator[Finding]:
    """First sound from a second Onset that hums, in turns with the same through this one."""
    hum = {"engine": f"{tone.__name__}:{tone.Tone.__name__}", "languages": "en"}
    async with staged({"shards": {"tone": hum}}, ray=False) as far:
        shard = {"engine": engine, "languages": "en", "voices": "tone", "url": far.url}
        async with staged({"shards": {"far": shard}}, ray=ray) as near:
            text = "Thank you for calling, and please hold."
            pairs = [
                [await _first_sound_s(stage, text, "tone") for stage in (far, near)]
                for _ in range(count)
            ]
    added_s = [through - direct for direct, through in pairs]
    yield Finding("Direct", spread_ms([direct for direct, _ in pairs]))
    yield Finding("Added", spread_ms(added_s), statistics.median(added_s) <= _MOST_ADDED_S)


async def piper(voice: str, rounds: int) -> AsyncIterator[Finding]:
    """First sound over HTTP, in turns with the piper-tts package called in this process."""
    try:
        from piper import PiperVoice
    except ImportError:
        raise LoadtestError("This needs the `bench` extra.") from None

    cache = platformdirs.user_cache_path("onset")
    shard = {"engine": "piper", "languages": "en", "voices": voice}
    async with staged({"shards": {"piper": shard}, "cache_dir": str(cache)}, ray=False) as stage:
        peer = PiperVoice.load(Path(cache, "piper", f"{voice}.onnx"))

        def peer_s(text: str) -> float:
            began = time.perf_counter()
            next(iter(peer.synthesize(text)))
            return time.perf_counter() - began

        lines = [line for line in read_corpus("en") if len(line) > _LONG_CHARS]
        sentences = [line for line in lines if len(peer.phonemize(line)) == 1]
        pairs = []
        for text in sentences * rounds:
            pairs.append((await _first_sound_s(stage, text, voice), peer_s(text)))
            # The peer's threads spin for a while after it has finished.
            time.sleep(0.3)  # noqa: ASYNC251
    ours, theirs = zip(*pairs, strict=True)
    times = statistics.median(theirs) / statistics.median(ours)
    yield Finding(f"Onset, on {len(sentences)} sentences", spread_ms(ours))
    yield Finding("piper-tts", spread_ms(theirs))
    yield Finding("Ratio of the medians", f"{times:.2f}", times >= _LEAST_TIMES)


async def _first_sound_s(stage: Stage, text: str, voice: str) -> float:
    heard = measure(await stage.speak(text, voice))
    if heard.outcome != "complete" or heard.first_sound_s is None:
        raise LoadtestError(f"A request to {stage.url} was {heard.outcome}.")
    return heard.first_sound_s
