"""Runs the benchmark's rounds. In each, the servers speak the corpus one server at a time."""

import asyncio
import time
from collections.abc import Callable, Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass
from math import ceil

import httpx

from loadtest.client import Response, Target, connect, open_connection, speak
from loadtest.measure import Measurement, measure

_SETTLE_S = 0.2
"""A pause between servers. Idle inference threads spin briefly on cores the next server needs."""


@dataclass(frozen=True)
class RoundResult:
    """The measurements of one server's pass through the corpus."""

    target: str
    concurrency: int
    round: int
    wall_s: float
    requests: tuple[Measurement, ...]


async def run_rounds(
    targets: Sequence[Target],
    texts: Sequence[str],
    concurrencies: Sequence[int],
    rounds: int,
    on_result: Callable[[RoundResult], None],
    on_responses: Callable[[Target, Sequence[Response]], None] | None = None,
    *,
    paced: bool = False,
) -> list[RoundResult]:
    """The results hold no audio. To inspect it, give `on_responses`, which runs between rounds."""
    results = []
    for concurrency in concurrencies:
        for index in range(rounds):
            # Rotate the order, so that drift in the machine's speed affects all servers equally.
            first = index % len(targets)
            for target in (*targets[first:], *targets[:first]):
                if len(targets) > 1:
                    await asyncio.sleep(_SETTLE_S)
                wall_s, responses = await _speak_all(target, texts, concurrency, paced)
                # Analyse only after the round, so that analysis cannot distort arrival times.
                requests = tuple(map(measure, responses))
                results.append(RoundResult(target.name, concurrency, index + 1, wall_s, requests))
                on_result(results[-1])
                if on_responses:
                    on_responses(target, responses)
    return results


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
                await asyncio.sleep(response.unplayed_s)

    async with AsyncExitStack() as stack:
        clients = [await stack.enter_async_context(connect(target)) for _ in range(concurrency)]
        await asyncio.gather(*map(open_connection, clients))
        start_s = time.perf_counter()
        await asyncio.gather(*map(listen, clients))
        return time.perf_counter() - start_s, responses
