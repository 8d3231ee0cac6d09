"""Drills of how much a server takes on."""

import asyncio
import time
from collections.abc import AsyncIterator

import psutil

from loadtest.client import Response
from loadtest.drills import tone
from loadtest.drills.listeners import listening, outcomes, paragraphs, spread_ms, stalls
from loadtest.drills.stage import Finding, Stage, staged
from loadtest.measure import Measurement, measure

_ENGLISH = {"languages": "en"}
_BURST, _BURSTS = 40, 3
_LEAST_USED = 0.7
_RAMP_S, _HOLD_S = 5, 40
_PARTS = {"proxy": "ProxyActor", "ingress": "onset:ingress", "replica": "onset:shard-"}


async def overload(ray: bool) -> AsyncIterator[Finding]:
    """40 requests at once, of sentences and then of paragraphs."""
    async with staged(_ENGLISH, ray=ray) as stage:
        for kind, texts in (("Sentences", paragraphs(1) * 2), ("Paragraphs", paragraphs(5) * 2)):
            capacity = await _capacity(stage)
            heard: list[Measurement] = []
            busy_s = 0.0
            for _ in range(_BURSTS):
                began = time.monotonic()
                responses = await asyncio.gather(*map(stage.speak, texts[:_BURST]))
                busy_s += time.monotonic() - began
                heard += map(measure, responses)
            used = sum(one.audio_s for one in heard) / busy_s / capacity
            clear = all(one.status == 429 for one in heard if one.outcome == "refused")
            yield Finding(kind, f"{_BURSTS} bursts of {_BURST}")
            yield outcomes(heard, may_refuse=True)
            yield Finding("Every refusal is a 429", str(clear), clear)
            yield stalls(heard)
            summary = f"{used:.0%} of {capacity:.2f} s of audio a second"
            yield Finding("Capacity used", summary, used >= _LEAST_USED)


async def scaling() -> AsyncIterator[Finding]:
    """A replica's worth of listeners until the shard has two, and then one until it has one."""
    shard = {"languages": "en", "replicas": {"min": 1, "max": 2}}
    responses: list[Response] = []
    # On a server of its own, since measuring is load enough to add a replica.
    async with staged(_ENGLISH, ray=False) as stage:
        crowd = round(await _capacity(stage))
    async with staged(
        {"shards": {"en": shard}, "scaling": {"down_delay_s": 30}}, ray=True
    ) as stage:
        for listeners, replicas in ((crowd, 2), (1, 1)):
            async with listening(stage, listeners, paragraphs(1), responses):
                began = time.monotonic()
                reached = await stage.reaches("replicas", replicas, 180)
                took = f"{time.monotonic() - began:.0f} s"
                yield Finding(f"To {replicas}, with {listeners} listening", took, reached)
                await asyncio.sleep(20)
    heard = list(map(measure, responses))
    yield outcomes(heard)
    yield stalls(heard, None)


async def streams(ray: bool, count: int, gpu_windows: bool = False) -> AsyncIterator[Finding]:
    """So many listeners at once, with an engine that costs no CPU."""
    engine = tone.GpuTone if gpu_windows else tone.Tone
    shard = {"engine": f"{tone.__name__}:{engine.__name__}", "languages": "en"}
    settings = {"shards": {"tone": shard}, "scaling": {"ingress": 1}}
    texts = paragraphs(3)
    heard: list[Measurement] = []

    async def listen(stage: Stage, place: int) -> None:
        await asyncio.sleep(_RAMP_S * place / count)
        while time.monotonic() < began + _RAMP_S + _HOLD_S:
            response = await stage.speak(texts[(place := place + 1) % len(texts)], "tone")
            heard.append(one := measure(response))
            left_s = (one.first_byte_s or 1) + one.audio_s - response.total_s
            del response
            await asyncio.sleep(min(left_s, began + _RAMP_S + _HOLD_S - time.monotonic()))

    async with staged(settings, ray=ray) as stage:
        parts = {name: stage.processes(title) for name, title in _PARTS.items()} if ray else {}
        parts |= {"whole server": stage.processes(), "client": [psutil.Process()]}
        before = {name: _cpu_s(processes) for name, processes in parts.items()}
        began = time.monotonic()
        await asyncio.gather(*(listen(stage, place) for place in range(count)))
        audio_s = sum(one.audio_s for one in heard)
        costs = {name: (_cpu_s(parts[name]) - before[name]) / audio_s for name in parts}
    yield outcomes(heard)
    yield stalls(heard)
    yield Finding("First sound", spread_ms([s for one in heard if (s := one.first_sound_s)]))
    for name, cost in costs.items():
        yield Finding(f"CPU of the {name}", f"{cost * 1000:.2f} ms for a second of audio")


async def _capacity(stage: Stage) -> float:
    """Seconds of audio a second, for one caller alone."""
    alone = [measure(await stage.speak(text)) for text in paragraphs(5)[::10]]
    return sum(one.audio_s for one in alone) / sum(one.total_s or 0 for one in alone)


def _cpu_s(processes: list[psutil.Process]) -> float:
    return sum(sum(process.cpu_times()[:2]) for process in processes if process.is_running())
