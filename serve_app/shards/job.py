"""One segment while a replica works on it."""

import asyncio
import math
import time
from dataclasses import dataclass, field

from engines.contract import Audio, Done, Event
from serve_app.shards.capacity import CapacityTracker, Reservation
from serve_app.shards.interface import Refused
from serve_app.shards.probe import AUDIBLE


@dataclass
class Usage:
    compute_s: float = 0
    audio_s: float = 0
    saving_s: float = 0
    """The part of `compute_s` that full batches would have saved."""

    @property
    def load_s(self) -> float:
        """What the work costs on a busy replica, where batches are full."""
        return self.compute_s - self.saving_s


@dataclass(eq=False)
class Job:
    capacity: CapacityTracker
    reservation: Reservation
    sample_rate: int
    usage: Usage = field(default_factory=Usage)
    audible_at: float = -math.inf
    """When the engine first gave audio that was not silence."""
    _outbox: asyncio.Queue[Event | Refused | Exception] = field(default_factory=asyncio.Queue)
    """Holds at most the whole segment, so a client that reads slowly never blocks the engine."""

    def post(self, reply: Event | Refused | Exception) -> None:
        if isinstance(reply, Audio):
            audio_s = len(reply.samples) / self.sample_rate
            self.usage.audio_s += audio_s
            self.reservation.produced(audio_s)
            if self.audible_at < 0 and (abs(reply.samples) > AUDIBLE).any():
                self.audible_at = time.monotonic()
        elif isinstance(reply, Done):
            self.capacity.segment_done(self.reservation.claim.lease)
        self._outbox.put_nowait(reply)

    async def next_reply(self) -> Event | Refused:
        if isinstance(reply := await self._outbox.get(), Exception):
            raise reply
        return reply
