"""Simulated listeners for the drills, and findings that summarise their responses."""

import asyncio
import itertools
from collections import Counter
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress

import numpy as np

from loadtest.client import Response
from loadtest.drills.server import DrillServer, Finding
from loadtest.errors import LoadtestError
from loadtest.measure import Measurement, measure
from loadtest.texts import read_corpus


def paragraphs(lines: int) -> list[str]:
    corpus = read_corpus("en")
    return [" ".join((corpus * 2)[i : i + lines]) for i in range(len(corpus))]


@asynccontextmanager
async def listening(
    server: DrillServer, count: int, texts: Sequence[str], responses: list[Response]
) -> AsyncIterator[None]:
    """Runs `count` listeners during the block. Each lets a response play before asking again.

    Their responses are appended to `responses`. Leaving the block waits for requests in flight.
    """
    turns, stop = itertools.cycle(texts), asyncio.Event()

    async def listen() -> None:
        while not stop.is_set():
            responses.append(response := await server.speak(next(turns)))
            with suppress(TimeoutError):
                await asyncio.wait_for(stop.wait(), response.unplayed_s)

    async with asyncio.TaskGroup() as group:
        for _ in range(count):
            group.create_task(listen())
        yield
        stop.set()


def outcomes(heard: Sequence[Measurement], *, may_refuse: bool = False) -> Finding:
    counts = Counter("truncated" if one.truncation else one.outcome for one in heard)
    allowed = {"complete", "refused"} if may_refuse else {"complete"}
    summary = ", ".join(f"{count} {outcome}" for outcome, count in counts.most_common())
    return Finding("Requests", summary, set(counts) <= allowed)


def stalls(heard: Sequence[Measurement], most_s: float | None = 0) -> Finding:
    waits_s = [one.stalled_s for one in heard if one.stalled_s]
    worst_s = max(waits_s, default=0)
    summary = f"{len(waits_s)}, the worst for {worst_s * 1000:.0f} ms in all" if waits_s else "0"
    return Finding("Streams that stalled", summary, None if most_s is None else worst_s <= most_s)


def first_sounds(heard: Sequence[Measurement]) -> Finding:
    return Finding("First sound", percentiles_ms([s for one in heard if (s := one.first_sound_s)]))


def require_first_sound_s(response: Response) -> float:
    first_sound_s = measure(response).first_sound_s
    if response.outcome != "complete" or first_sound_s is None:
        raise LoadtestError(f"A request gave no complete, audible speech ({response.outcome}).")
    return first_sound_s


def percentiles_ms(seconds: Sequence[float]) -> str:
    median, p95, most = (
        f"{ms:.1f}" if ms < 10 else f"{ms:,.0f}"
        for ms in np.percentile(seconds, [50, 95, 100]) * 1000
    )
    return f"median {median} ms, p95 {p95}, at most {most}"
