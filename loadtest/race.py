"""Takes each server through the corpus, one server at a time."""

import asyncio
import time
from collections.abc import Callable, Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass
from math import ceil

import httpx

from loadtest.client import Response, Target, connect, open_connection, speak
from loadtest.measure import Measurement, measure
from loadtest.player import SAMPLE_RATE

_SETTLE_S = 0.2
"""Inference threads spin for a while after their last job, on the cores the next server needs."""


@dataclass(frozen=True)
class Lap:
    """One server's pass through the corpus."""

    target: str
    concurrency: int
    round: int
    wall_s: float
    requests: tuple[Measurement, ...]


async def race(
    targets: Sequence[Target],
    texts: Sequence[str],
    concurrencies: Sequence[int],
    rounds: int,
    on_lap: Callable[[Lap], None],
    on_responses: Callable[[Target, Sequence[Response]], None] | None = None,
    *,
    paced: bool = False,
) -> list[Lap]:
    """A lap keeps no audio. `on_responses` is given that, between laps."""
    laps = []
    for concurrency in concurrencies:
        for index in range(rounds):
            # Taking turns to go first spreads any drift in the machine's speed over all of them.
            first = index % len(targets)
            for target in (*targets[first:], *targets[:first]):
                if len(targets) > 1:
                    await asyncio.sleep(_SETTLE_S)
                wall_s, responses = await _speak_all(target, texts, concurrency, paced)
                # Analysis waits until now, so that it cannot delay the noting of an arrival.
                requests = tuple(map(measure, responses))
                laps.append(Lap(target.name, concurrency, index + 1, wall_s, requests))
                on_lap(laps[-1])
                if on_responses:
                    on_responses(target, responses)
    return laps


async def _speak_all(
    target: Target, texts: Sequence[str], concurrency: int, paced: bool
) -> tuple[float, list[Response]]:
    # A corpus with fewer lines than there are listeners is repeated, so that each has one.
    queue = iter(list(texts) * ceil(concurrency / len(texts)))
    responses: list[Response] = []

    async def listen(client: httpx.AsyncClient) -> None:
        for text in queue:
            responses.append(response := await speak(client, target, text))
            if paced and response.arrivals:
                heard_s = response.arrivals[0].at_s + len(response.pcm) / 2 / SAMPLE_RATE
                await asyncio.sleep(heard_s - response.total_s)

    async with AsyncExitStack() as stack:
        clients = [await stack.enter_async_context(connect(target)) for _ in range(concurrency)]
        await asyncio.gather(*map(open_connection, clients))
        start_s = time.perf_counter()
        await asyncio.gather(*map(listen, clients))
        return time.perf_counter() - start_s, responses
