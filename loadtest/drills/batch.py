"""The drill of batch work: its speed, and what listeners beside it hear."""

import asyncio
import time
from collections.abc import AsyncIterator, Sequence

import httpx

from loadtest.client import Response
from loadtest.drills.listeners import listening, outcomes, paragraphs, spread_ms, stalls
from loadtest.drills.stage import Finding, Stage, staged
from loadtest.errors import LoadtestError
from loadtest.measure import measure
from loadtest.texts import read_corpus


async def batch(ray: bool) -> AsyncIterator[Finding]:
    """Paragraphs as a batch, in turns with the same streamed; then a batch beside a listener."""
    async with staged({"languages": "en"}, ray=ray) as stage:
        streamed_s = batched_s = 0.0
        for text in paragraphs(3)[::3]:
            streamed_s += (await stage.speak(text)).total_s
            batched_s += await _batch_s(stage, [text])
        responses: list[Response] = []
        async with listening(stage, 1, read_corpus("en"), responses):
            await asyncio.sleep(1)
            beside_s = await _batch_s(stage, paragraphs(3)[:15:3])
    times = f"{batched_s:.1f} s against {streamed_s:.1f} s"
    yield Finding("The corpus as a batch, and streamed", times, batched_s <= streamed_s)
    yield Finding("Half of it beside a listener", f"{beside_s:.1f} s")
    yield outcomes(heard := list(map(measure, responses)))
    yield stalls(heard)
    yield Finding("First sound", spread_ms([s for one in heard if (s := one.first_sound_s)]))


async def _batch_s(stage: Stage, texts: Sequence[str]) -> float:
    body = {"items": [{"input": text} for text in texts], "response_format": "pcm"}
    async with httpx.AsyncClient(base_url=stage.url, timeout=None, trust_env=False) as client:
        began = time.monotonic()
        answer = await client.post("/v1/audio/speech/batch", json=body)
        taken_s = time.monotonic() - began
    if answer.status_code != 200 or answer.json()["failed"]:
        raise LoadtestError(f"A batch failed: {answer.text[:200]}")
    return taken_s
