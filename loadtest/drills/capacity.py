"""Drills that measure how much load a server can carry."""

import asyncio
import os
import statistics
import sys
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import httpx
import psutil
import typer

from loadtest.client import Response
from loadtest.drills import light_client, tone
from loadtest.drills.listeners import first_sounds, listening, outcomes, paragraphs, stalls
from loadtest.drills.server import ENGLISH, Count, DrillServer, Finding, Ray, running_server
from loadtest.errors import LoadtestError
from loadtest.measure import Measurement, measure
from loadtest.texts import read_corpus

_BURST, _BURSTS = 40, 3
_MIN_UTILISATION = 0.7
_RAMP_S = 5
_PLANNED_SHARE = 0.6
_PROCESS_TITLES = {"proxy": "ProxyActor", "ingress": "onset:ingress", "replica": "onset:shard-"}
_LOCUSTFILE = Path(__file__).parents[1] / "locustfile.py"
_MEMORY_SAMPLES = 180
_WARM_UP_SHARE = 1 / 6
_MAX_MEMORY_GROWTH = 0.05


async def overload(ray: Ray = False) -> AsyncIterator[Finding]:
    """Send bursts of 40 simultaneous requests, first of sentences and then of paragraphs."""
    async with running_server(ENGLISH, ray=ray) as server:
        for kind, texts in (("Sentences", paragraphs(1) * 2), ("Paragraphs", paragraphs(5) * 2)):
            capacity = await _capacity(server)
            heard: list[Measurement] = []
            busy_s = 0.0
            for _ in range(_BURSTS):
                began = time.monotonic()
                responses = await asyncio.gather(*map(server.speak, texts[:_BURST]))
                busy_s += time.monotonic() - began
                heard += map(measure, responses)
            used = sum(one.audio_s for one in heard) / busy_s / capacity
            clear = all(one.status == 429 for one in heard if one.outcome == "refused")
            yield Finding(kind, f"{_BURSTS} bursts of {_BURST}")
            yield outcomes(heard, may_refuse=True)
            yield Finding("Every refusal is a 429", str(clear), clear)
            yield stalls(heard)
            summary = f"{used:.0%} of {capacity:.2f} s of audio a second"
            yield Finding("Capacity used", summary, used >= _MIN_UTILISATION)


async def scaling() -> AsyncIterator[Finding]:
    """Load one replica fully until the shard scales to two, then lightly until it scales back."""
    shard = {"languages": "en", "replicas": {"min": 1, "max": 2}}
    settings = {"shards": {"en": shard}, "scaling": {"down_delay_s": 30}}
    responses: list[Response] = []
    # Measure capacity on a separate server, since that load alone would add a replica.
    async with running_server(ENGLISH, ray=False) as server:
        full_load = round(await _capacity(server))
    async with running_server(settings, ray=True) as server:
        for listeners, replicas in ((full_load, 2), (1, 1)):
            async with listening(server, listeners, paragraphs(1), responses):
                began = time.monotonic()
                reached = await server.wait_for_metric("replicas", replicas, 180)
                took = f"{time.monotonic() - began:.0f} s"
                yield Finding(f"Scaled to {replicas}, with {listeners} listening", took, reached)
                await asyncio.sleep(20)
    heard = list(map(measure, responses))
    yield outcomes(heard)
    yield stalls(heard, None)


async def streams(
    ray: Ray = False,
    count: Count = 200,
    gpu_windows: Annotated[
        bool, typer.Option("--gpu-windows", help="Batch 0.8 s windows, as a GPU does.")
    ] = False,
    one_core: Annotated[
        bool, typer.Option("--one-core", help="Keep the server on one core, and the client off it.")
    ] = False,
    hold_s: Annotated[int, typer.Option(min=1, max=3600)] = 40,
) -> AsyncIterator[Finding]:
    """Run COUNT listeners at once, with an engine that uses no CPU."""
    shard = tone.shard(tone.GpuTone if gpu_windows else tone.Tone)
    settings = {"shards": {"tone": shard}, "scaling": {"ingress": 1}}
    texts = paragraphs(3)
    heard: list[Measurement] = []

    async def listen(server: DrillServer, place: int) -> None:
        await asyncio.sleep(_RAMP_S * place / count)
        while time.monotonic() < began + _RAMP_S + hold_s:
            text = texts[(place := place + 1) % len(texts)]
            response = await light_client.speak(server.url, text, "tone")
            heard.append(measure(response))
            left_s = response.unplayed_s
            del response
            await asyncio.sleep(min(left_s, began + _RAMP_S + hold_s - time.monotonic()))

    async with running_server(settings, ray=ray) as server:
        if one_core:
            _give_one_core(server)
        parts = (
            {name: server.processes(title) for name, title in _PROCESS_TITLES.items()}
            if ray
            else {}
        )
        parts |= {"whole server": server.processes(), "client": [psutil.Process()]}
        before = {name: _cpu_s(processes) for name, processes in parts.items()}
        began = time.monotonic()
        await asyncio.gather(*(listen(server, place) for place in range(count)))
        audio_s = sum(one.audio_s for one in heard)
        costs = {name: (_cpu_s(parts[name]) - before[name]) / audio_s for name in parts}
    yield outcomes(heard)
    yield stalls(heard)
    yield first_sounds(heard)
    for name, cost in costs.items():
        yield Finding(f"CPU of the {name}", f"{cost * 1000:.2f} ms for a second of audio")
    listeners = _PLANNED_SHARE / costs["whole server"]
    yield Finding(f"Listeners that take {_PLANNED_SHARE:.0%} of a core", f"{listeners:.0f}")


def _give_one_core(server: DrillServer) -> None:
    if sys.platform != "linux" or len(cores := sorted(os.sched_getaffinity(0))) < 2:
        raise LoadtestError("--one-core needs Linux, and a second core for the client.")
    os.sched_setaffinity(0, cores[1:])
    for process in server.processes():
        for thread in process.threads():
            with suppress(ProcessLookupError):
                os.sched_setaffinity(thread.id, cores[:1])


async def _capacity(server: DrillServer) -> float:
    """Measures the seconds of audio that the server makes each second, for a single caller."""
    alone = [measure(await server.speak(text)) for text in paragraphs(5)[::10]]
    return sum(one.audio_s for one in alone) / sum(one.total_s or 0 for one in alone)


def _cpu_s(processes: list[psutil.Process]) -> float:
    return sum(sum(process.cpu_times()[:2]) for process in processes if process.is_running())


async def batch(ray: Ray = False) -> AsyncIterator[Finding]:
    """Time paragraphs as batch jobs and as streams, then run a batch while a listener streams."""
    async with running_server(ENGLISH, ray=ray) as server:
        streamed_s = batched_s = 0.0
        for text in paragraphs(3)[::3]:
            streamed_s += (await server.speak(text)).total_s
            batched_s += await _batch_s(server, [text])
        responses: list[Response] = []
        async with listening(server, 1, read_corpus("en"), responses):
            await asyncio.sleep(1)
            beside_s = await _batch_s(server, paragraphs(3)[:15:3])
    times = f"{batched_s:.1f} s against {streamed_s:.1f} s"
    yield Finding("The corpus as a batch, and streamed", times, batched_s <= streamed_s)
    yield Finding("Half the corpus as a batch, with a listener", f"{beside_s:.1f} s")
    yield outcomes(heard := list(map(measure, responses)))
    yield stalls(heard)
    yield first_sounds(heard)


async def _batch_s(server: DrillServer, texts: Sequence[str]) -> float:
    body = {"items": [{"input": text} for text in texts], "response_format": "pcm"}
    async with httpx.AsyncClient(base_url=server.url, timeout=None, trust_env=False) as client:
        began = time.monotonic()
        answer = await client.post("/v1/audio/speech/batch", json=body)
        taken_s = time.monotonic() - began
    if answer.status_code != 200 or answer.json()["failed"]:
        raise LoadtestError(f"A batch failed: {answer.text[:200]}")
    return taken_s


async def soak(ray: bool, minutes: float, options: Sequence[str]) -> AsyncIterator[Finding]:
    """Run locust, and check memory growth after the first sixth. Other options go to locust."""
    async with running_server({}, ray=ray) as server:
        locust = await asyncio.create_subprocess_exec(
            *(sys.executable, "-m", "locust", "-f", _LOCUSTFILE, "--headless", "--only-summary"),
            *("--host", server.url, "--run-time", f"{minutes * 60:.0f}s", "--stop-timeout", "60"),
            *options,
        )
        memory = []
        while locust.returncode is None:
            memory.append(server.memory_bytes() / 1e6)
            with suppress(TimeoutError):
                await asyncio.wait_for(locust.wait(), minutes * 60 / _MEMORY_SAMPLES)
    yield Finding("Locust's exit code", str(locust.returncode), not locust.returncode)
    if len(settled := memory[round(_MEMORY_SAMPLES * _WARM_UP_SHARE) :]) > 1:
        # Take medians of three samples, since each segment briefly uses extra memory.
        levels = [statistics.median(settled[i : i + 3]) for i in range(len(settled) - 1)]
        growth = max(levels) / levels[0] - 1
        summary = (
            f"{levels[0]:.0f} MB once settled, {levels[-1]:.0f} at the end, {growth:+.1%} at most"
        )
        yield Finding("Memory", summary, growth <= _MAX_MEMORY_GROWTH)
