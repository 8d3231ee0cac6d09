"""Drills in which replicas are killed or callers hang up."""

import asyncio
import random
import statistics
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Annotated

import numpy as np
import psutil
import typer

from loadtest.client import Response
from loadtest.drills.listeners import outcomes, paragraphs, percentiles_ms, stalls
from loadtest.drills.server import ENGLISH, Count, Finding, Ray, running_server
from loadtest.measure import measure
from loadtest.player import to_samples

_LONGEST_STALL_S = 0.1
_MAX_SAMPLE_ERROR = 0.01
"""A lost or repeated sample would shift all the rest, and so differ by more than this."""
_ROUTING_S = 1.5
_WINDOW_S = 0.4
_TRIALS, _AT_ONCE = 40, 10


async def kills(
    count: Count = 20,
    listeners: Annotated[int, typer.Option(min=1, max=6)] = 1,
    freeze: Annotated[bool, typer.Option("--freeze", help="Send SIGSTOP instead.")] = False,
) -> AsyncIterator[Finding]:
    """Start paragraphs on two replicas, and kill the busier replica at a random moment."""
    rng, texts = random.Random(0), paragraphs(2)[::5]
    responses: list[Response] = []
    async with running_server({"languages": "en", "replicas": 2}, ray=True) as server:
        whole = {text: await server.speak(text) for text in texts}
        for _ in range(count):
            chosen = rng.sample(texts, listeners)
            speaking = asyncio.gather(*map(server.speak, chosen))
            busy_s = min(whole[text].total_s for text in chosen)
            victim = await _busiest(server.processes("onset:shard-"), rng.uniform(0.1, busy_s))
            if freeze:
                victim.suspend()
            else:
                victim.kill()
            responses += await speaking
            # Serve would end a frozen replica too, after `liveness.hang_s`.
            with suppress(psutil.NoSuchProcess):
                victim.kill()
            await asyncio.to_thread(victim.wait)
            await server.wait_for_metric("replicas", 2)
            # Wait for Serve to start routing to the replacement replica.
            await asyncio.sleep(_ROUTING_S)
        failovers = server.metric("failovers_total")
    same = sum(_is_same(response, whole[response.text]) for response in responses)
    heard = list(map(measure, responses))
    yield Finding("Kills", f"{count}, with {failovers:.0f} failovers", failovers > 0)
    yield outcomes(heard)
    yield Finding("The same audio as with no kill", str(same), same == len(responses))
    yield stalls(heard, _LONGEST_STALL_S)


async def _busiest(processes: list[psutil.Process], over_s: float) -> psutil.Process:
    before = {process: process.cpu_times().user for process in processes}
    await asyncio.sleep(over_s)
    return max(processes, key=lambda process: process.cpu_times().user - before[process])


def _is_same(one: Response, other: Response) -> bool:
    if len(one.pcm) != len(other.pcm):
        return False
    return bool(np.abs(to_samples(one.pcm) - to_samples(other.pcm)).max() < _MAX_SAMPLE_ERROR)


async def hang_ups(ray: Ray = False, count: Count = 1000) -> AsyncIterator[Finding]:
    """Measure how much a hang-up delays the next caller, and check that no slots leak."""
    rng, texts = random.Random(0), paragraphs(5)

    async with running_server(ENGLISH, ray=ray) as server:

        async def hang_up(after_s: float) -> None:
            with suppress(TimeoutError):
                await asyncio.wait_for(server.speak(rng.choice(texts)), after_s)

        async def first_byte_s() -> float:
            return (await server.speak("Yes.")).arrivals[0].at_s

        alone = measure(await server.speak(texts[0]))
        window_s = _WINDOW_S * (alone.rtf or 0)
        idle_s = statistics.median([await first_byte_s() for _ in range(_TRIALS)])
        delays_s = []
        for _ in range(_TRIALS):
            await hang_up(rng.uniform(0.5, 3))
            delays_s.append(max(await first_byte_s() - idle_s, 0))
        yield Finding("One window takes", f"{window_s * 1000:.0f} ms")
        met = statistics.median(delays_s) <= window_s
        yield Finding("The next caller's delay", percentiles_ms(delays_s), met)

        for _ in range(count // _AT_ONCE):
            await asyncio.gather(*(hang_up(rng.uniform(0, 1)) for _ in range(_AT_ONCE)))
        # Check well before a leaked lease would expire by itself.
        await asyncio.sleep(1)
        held = sum(map(server.metric, ("leases", "queued_streams", "live_streams")))
        yield Finding(f"Slots held after {count} hang-ups", f"{held:.0f}", not held)
        yield outcomes([measure(await server.speak(texts[0]))])
