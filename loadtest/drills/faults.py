"""Drills of replicas that die, and of callers who leave."""

import asyncio
import random
import statistics
from collections.abc import AsyncIterator
from contextlib import suppress

import numpy as np
import psutil

from loadtest.client import Response
from loadtest.drills.listeners import outcomes, paragraphs, spread_ms, stalls
from loadtest.drills.stage import Finding, Stage, staged
from loadtest.measure import measure
from loadtest.player import to_samples

_LONGEST_STALL_S = 0.5
_SAME = 0.01
"""The largest difference of a sample. One that was lost or repeated would shift all the rest."""
_WINDOW_S = 0.4
_TRIALS, _AT_ONCE = 40, 10


async def kills(count: int, listeners: int) -> AsyncIterator[Finding]:
    """Paragraphs begin on two replicas, and at a random moment the busier one is killed."""
    chance, texts = random.Random(0), paragraphs(2)[::5]
    responses: list[Response] = []
    async with staged({"languages": "en", "replicas": 2}, ray=True) as stage:
        whole = {text: await stage.speak(text) for text in texts}
        for _ in range(count):
            chosen = chance.sample(texts, listeners)
            speaking = asyncio.gather(*map(stage.speak, chosen))
            busy_s = min(whole[text].total_s for text in chosen)
            victim = await _busiest(stage.processes("onset:shard-"), chance.uniform(0.1, busy_s))
            victim.kill()
            responses += await speaking
            await asyncio.to_thread(victim.wait)
            await stage.reaches("replicas", 2)
            # Until Serve routes to the newcomer.
            await asyncio.sleep(3)
        failovers = stage.metric("failovers_total")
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
    return bool(np.abs(to_samples(one.pcm) - to_samples(other.pcm)).max() < _SAME)


async def hang_ups(ray: bool, count: int) -> AsyncIterator[Finding]:
    """How much later the next caller is heard after a hang-up, and whether slots leak."""
    chance, texts = random.Random(0), paragraphs(5)

    async with staged({"languages": "en"}, ray=ray) as stage:

        async def hang_up(after_s: float) -> None:
            with suppress(TimeoutError):
                await asyncio.wait_for(stage.speak(chance.choice(texts)), after_s)

        async def first_byte_s() -> float:
            return (await stage.speak("Yes.")).arrivals[0].at_s

        alone = measure(await stage.speak(texts[0]))
        window_s = _WINDOW_S * (alone.rtf or 0)
        idle_s = statistics.median([await first_byte_s() for _ in range(_TRIALS)])
        delays_s = []
        for _ in range(_TRIALS):
            await hang_up(chance.uniform(0.5, 3))
            delays_s.append(max(await first_byte_s() - idle_s, 0))
        yield Finding("One window takes", f"{window_s * 1000:.0f} ms")
        met = statistics.median(delays_s) <= window_s
        yield Finding("The next caller's delay", spread_ms(delays_s), met)

        for _ in range(count // _AT_ONCE):
            await asyncio.gather(*(hang_up(chance.uniform(0, 1)) for _ in range(_AT_ONCE)))
        # Well before a lease would lapse by itself.
        await asyncio.sleep(1)
        held = _held(stage)
        yield Finding(f"Slots held after {count} hang-ups", f"{held:.0f}", not held)
        yield outcomes([measure(await stage.speak(texts[0]))])


def _held(stage: Stage) -> float:
    return sum(map(stage.metric, ("leases", "queued_streams", "live_streams")))
