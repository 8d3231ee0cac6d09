"""Released names whose successors work differently. A function that takes `self` is a method."""

import asyncio
from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import aclosing, closing
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from engines.contract import Done, Segment, Span
from onset_compat.protocols import OldShard
from serve_app.api.connection import WebSocketConnection
from serve_app.api.context import caller_for
from serve_app.api.session import MAX_WAITING_REQUESTS, SocketSession
from serve_app.shards.base_replica import Job, Usage
from serve_app.shards.capacity import Reservation
from serve_app.shards.cost import RtfMeter
from serve_app.shards.deadline import Deadline
from serve_app.shards.interface import Admitted, Claim, Refused
from serve_app.speech.catalogue import Speaker
from serve_app.speech.pipeline import Response


@dataclass(frozen=True)
class Direction:
    speaker: Speaker
    segment: Segment
    spans: tuple[Span, ...]
    speed: float = 1.0

    @property
    def stretch(self) -> float:
        return self.speed / self.segment.speed


def direct(self: Any, cue: Any) -> Direction:
    return direct_as(self, self.choose(cue)[0], cue)


def direct_as(self: Any, speaker: Speaker, cue: Any) -> Direction:
    cue = self.normalise(cue, speaker)
    return Direction(speaker, self.segment(cue, speaker), cue.spans, self.speed(cue))


def speaker_for(self: Any, request: Any) -> Any:
    return self.planner_for(request).speakers[0]


async def outgrows(self: Any, may_grow_into: Callable[[str], bool]) -> None:
    while may_grow_into(self.text) and await self.wait_for_text():
        pass


class Narration(Response):
    def __init__(self, director: Any, line: Any) -> None:
        super().__init__(director, line)

    async def run(self) -> AsyncGenerator[Any]:
        at_s = 0.0
        with closing(self._failover):
            while sentence := await self.next_sentence():
                async with aclosing(self.speak_sentence(sentence, at_s)) as items:
                    async for item in items:
                        at_s += len(item) / self.sample_rate if isinstance(item, np.ndarray) else 0
                        yield item


class Lease:
    def __init__(self, shard: Any) -> None:
        self._shard = shard if hasattr(shard, "synthesise") else OldShard(shard)

    def speak(self, segment: Segment, claim: Claim) -> Any:
        return self._shard.synthesise(segment, claim)

    def release(self, claim: Claim) -> None:
        self._shard.release(claim.lease)


def lease_on(shard: Any) -> Lease:
    return Lease(shard)


async def speak_alone(self: Any, segment: Segment, slack_s: float | None) -> AsyncGenerator[Any]:
    async with aclosing(self.synthesise(segment, Claim(slack_s=slack_s))) as replies:
        async for reply in replies:
            if not isinstance(reply, Admitted | Refused):
                yield reply


async def speak_on_ray(
    self: Any, segment: Segment, slack_s: float | None, claim: Any = None, route: Any = None
) -> Any:
    if claim:
        return await self.synthesise(segment, claim, route)
    return speak_alone(self._replica, segment, slack_s)


async def run(
    self: Any, synthesis: Any, sample_rate: int, slack_s: Any, claim: Any = None, usage: Any = None
) -> AsyncGenerator[Any]:
    reservation, event = Reservation(claim or Claim(), RtfMeter(), Deadline(slack_s), 0), None
    job = Job(self.admission.capacity, reservation, sample_rate, usage or Usage())
    with self.running(synthesis, job):
        while not isinstance(event, Done):
            yield (event := await job.next_reply())


def add_job(self: Any, job: object, slack_s: float | None, *, listener: bool = True) -> None:
    self.enqueue(job, Deadline(slack_s, self._clock), listener=listener)


def job_produced(self: Any, job: object, audio_s: float) -> None:
    if job in self._deadlines:
        self._deadlines[job].extend(audio_s)


def lease_produced(self: Any, lease: str, audio_s: float) -> None:
    if lease in self._reservations:
        self._reservations[lease].produced(audio_s)


@dataclass(eq=False)
class Turn:
    run: Callable[[], Awaitable[None]]
    on_cancel: Callable[[], None]
    made_way: asyncio.Event = field(default_factory=asyncio.Event)
    survives_drain: bool = False
    lets_next_start = property(lambda self: self.made_way)


class Conversation(SocketSession):
    def __init__(self, socket: Any, most_waiting: int = MAX_WAITING_REQUESTS) -> None:
        super().__init__(WebSocketConnection(socket))
        self.socket, self.most_waiting = socket, most_waiting

    async def hold(self, handle: Any, refuse: Any, idle_s: float | None = None) -> None:
        vars(self).update(_handle=handle, on_error=refuse, idle_s=idle_s)
        await self.run()

    async def on_message(self, fields: Any) -> None:
        await vars(self)["_handle"](fields)

    async def send(self, message: Any) -> None:
        await self.post(message).wait()

    def start(self, turn: Any) -> None:  # type: ignore[override]
        super().start(turn)

    async def cancel(self, turns: Any = None) -> bool:
        return await super().cancel(turns)


itself = property(lambda self: self)


def text_limit_of(connection: Any) -> Any:
    limit, key = connection.app.state.settings.limits.text_chars, connection.state.key
    return min(limit, key.limits.chars_per_minute or limit) if key else limit


async def preview_for(connection: Any, request: Any, call: Any = None) -> Any:
    return await caller_for(connection, call).preview(request)
