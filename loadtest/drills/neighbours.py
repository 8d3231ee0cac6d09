"""A drill in which awkward callers share a server with ordinary listeners."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, suppress
from dataclasses import replace

from loadtest.client import Response, connect, speak
from loadtest.drills.listeners import (
    listening,
    paragraphs,
    percentiles_ms,
    require_first_sound_s,
    stalls,
)
from loadtest.drills.server import ENGLISH, DrillServer, Finding, Ray, running_server
from loadtest.measure import measure
from onset_client import Audio, Client

_UNBROKEN = "and the courier waits at the gate with a parcel for the neighbour " * 14 + "today."
_IDLE_CLIENTS, _RESUMING_CLIENTS, _ARRIVAL_S, _IDLE_S = 30, 14, 0.3, 7
_DEAF_CLIENTS = 10
_PREVIEW_CHARS = 9000


async def neighbours(ray: Ray = False) -> AsyncIterator[Finding]:
    """Stream beside odd speeds, idle sockets, clients that never read, and a long preview."""
    async with running_server(ENGLISH, ray=ray) as server:
        for trial in (_odd_speeds, _idle_sockets, _deaf_clients, _long_preview):
            async for finding in trial(server):
                yield finding


def _no_stall(beside: str, responses: list[Response]) -> Finding:
    title = f"Of {len(responses)} listeners beside {beside}, those that stalled"
    return replace(stalls(list(map(measure, responses))), title=title)


async def _odd_speeds(server: DrillServer) -> AsyncIterator[Finding]:
    responses = []
    async with connect(server.target()) as client:
        for speed, text in zip((4, 0.25) * 3, paragraphs(5)[::5], strict=True):
            listener = asyncio.create_task(server.speak(text))
            await asyncio.sleep(0.4)
            awkward = speak(client, replace(server.target(), speed=speed), _UNBROKEN)
            with suppress(TimeoutError):
                await asyncio.wait_for(awkward, 3)
            responses.append(await listener)
    yield _no_stall("a long text at speed 4 or 0.25", responses)


async def _idle_sockets(server: DrillServer) -> AsyncIterator[Finding]:
    """Each says "Hi." and waits. Then some go on, all at once, and the others end."""
    resume_at = time.monotonic() + _IDLE_CLIENTS * _ARRIVAL_S + _IDLE_S
    resumed_s: list[float] = []

    async def text(place: int) -> AsyncIterator[str]:
        yield "Hi. "
        await asyncio.sleep(resume_at - time.monotonic())
        if place < _RESUMING_CLIENTS:
            yield paragraphs(1)[place]

    async def converse(place: int) -> None:
        await asyncio.sleep(place * _ARRIVAL_S)
        async with Client(server.url) as client:
            events = client.speak(text(place))
            heard_at = [time.monotonic() async for event in events if isinstance(event, Audio)]
        if place < _RESUMING_CLIENTS:
            resumed_s.append(min(at for at in heard_at if at > resume_at) - resume_at)

    sockets = asyncio.gather(*map(converse, range(_IDLE_CLIENTS)))
    await asyncio.sleep(resume_at - time.monotonic() - 0.3)
    listener = await server.speak(paragraphs(5)[0])
    await sockets
    # The client retries a refusal, so the server's own count is used.
    refused = server.metric("refusals_total")
    yield Finding(f"Refusals beside {_IDLE_CLIENTS} idle sockets", f"{refused:.0f}", not refused)
    yield Finding("First sound beside them", f"{require_first_sound_s(listener) * 1000:.0f} ms")
    yield Finding(f"{_RESUMING_CLIENTS} that resume together sound in", percentiles_ms(resumed_s))
    yield _no_stall("them", [listener])


async def _deaf_clients(server: DrillServer) -> AsyncIterator[Finding]:
    body = {"input": " ".join(paragraphs(5)), "response_format": "pcm"}

    async def never_read() -> None:
        client = connect(server.target())
        async with client, client.stream("POST", "audio/speech", json=body):
            await asyncio.Event().wait()

    async with AsyncExitStack() as stack:
        for _ in range(_DEAF_CLIENTS):
            stack.callback(asyncio.create_task(never_read()).cancel)
        responses = []
        for text in paragraphs(1)[:5]:
            await asyncio.sleep(3)
            responses.append(await server.speak(text))
    first_sounds_s = list(map(require_first_sound_s, responses))
    yield Finding(
        f"First sound beside {_DEAF_CLIENTS} that never read", percentiles_ms(first_sounds_s)
    )
    yield _no_stall("them", responses)


async def _long_preview(server: DrillServer) -> AsyncIterator[Finding]:
    text, responses = " ".join(paragraphs(5))[:_PREVIEW_CHARS], list[Response]()
    async with listening(server, 3, paragraphs(15), responses), connect(server.target()) as client:
        await asyncio.sleep(0.5)
        began = time.monotonic()
        answer = await client.post("text/preview", json={"input": text})
        took = f"{time.monotonic() - began:.1f} s"
    yield Finding(f"A preview of {len(text):,} characters", took, answer.is_success)
    yield _no_stall("it", responses)
