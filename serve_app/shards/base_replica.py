"""What every kind of replica does with a segment: admit it, reserve capacity, and measure it."""

import asyncio
import math
import time
from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field, replace

from engines.contract import Audio, Done, Event, OwnVoiceId, Segment
from serve_app.shards.admission import Admission
from serve_app.shards.capacity import CapacityTracker, Reservation
from serve_app.shards.cost import StreamCost
from serve_app.shards.interface import Admitted, Claim, Refused, Remainder, Reply
from serve_app.shards.probe import AUDIBLE
from serve_app.telemetry import metrics
from serve_app.telemetry.traces import recording

UPKEEP_S = 0.25


@dataclass
class Usage:
    compute_s: float = 0
    audio_s: float = 0
    saving_s: float = 0
    """The part of `compute_s` that full batches would have saved."""
    opening_s: float = 0
    """The part of `load_s` that came before the first audio."""

    @property
    def load_s(self) -> float:
        """What the work costs on a busy replica, where batches are full."""
        return self.compute_s - self.saving_s


@dataclass(eq=False)
class Job:
    """One segment while a replica works on it."""

    capacity: CapacityTracker
    reservation: Reservation
    sample_rate: int
    usage: Usage = field(default_factory=Usage)
    audible_at: float = -math.inf
    """When the engine first gave audio that was not silence."""
    _outbox: asyncio.Queue[Event | Refused | Exception] = field(default_factory=asyncio.Queue)
    """Unbounded, so that a slow client never blocks the engine. It holds one segment at most."""

    def post(self, reply: Event | Refused | Exception) -> None:
        if isinstance(reply, Audio):
            audio_s = len(reply.samples) / self.sample_rate
            if not self.usage.audio_s:
                self.usage.opening_s = self.usage.load_s
            self.usage.audio_s += audio_s
            self.reservation.produced(audio_s / self.reservation.claim.stretch)
            if self.audible_at < 0 and (abs(reply.samples) > AUDIBLE).any():
                self.audible_at = time.monotonic()
        elif isinstance(reply, Done):
            self.capacity.segment_done(self.reservation.claim.lease)
        self._outbox.put_nowait(reply)

    async def next_reply(self) -> Event | Refused:
        if isinstance(reply := await self._outbox.get(), Exception):
            raise reply
        return reply


class BaseReplica(ABC):
    """Implements `Shard`. A subclass supplies the audio."""

    def __init__(
        self, admission: Admission, cost: StreamCost, shards: Sequence[str], sample_rate: int = 0
    ) -> None:
        """`shards` are the names under which the replica reports its metrics."""
        self._admission, self._capacity = admission, admission.capacity
        self._cost, self._shards, self._sample_rate = cost, shards, sample_rate
        self.is_loading = False

    @abstractmethod
    async def start(self) -> None: ...

    @abstractmethod
    async def ready(self) -> bool: ...

    @abstractmethod
    async def serve_until_broken(self) -> None:
        """Expires leases and tests the engine. Returns when the replica must be replaced."""

    @abstractmethod
    def _require_ready(self) -> None: ...

    @abstractmethod
    def _running(self, segment: Segment, job: Job) -> AbstractContextManager[None]:
        """Posts the segment's events to the job, until the block ends."""

    def _observe(self, job: Job, *, is_complete: bool) -> None:  # noqa: B027
        """Called for each reply. `is_complete` marks the end of a whole segment with audio."""

    async def calibrate(self, voice: OwnVoiceId) -> None:  # noqa: B027
        """Returns once the engine has adapted to an operator's voice."""

    def needs_heartbeats(self, claim: Claim) -> bool:
        """Whether an admitted listener should stay here, and so must get frequent heartbeats."""
        is_admitted = claim.admitted or self._capacity.held(claim.lease) is not None
        return claim.listener and is_admitted and not self._is_held_up(claim.lease)

    def _is_held_up(self, lease: str) -> bool:
        """Whether this lease waits behind another's step that may have hung.

        The stream whose own step that is stays, since its text might hang the next replica too.
        """
        return False

    def _cost_of(self, segment: Segment, claim: Claim) -> StreamCost:
        return self._cost

    async def synthesise(
        self, segment: Segment, claim: Claim, remainder: Remainder | None = None
    ) -> AsyncGenerator[Reply]:
        self._require_ready()
        reply: Reply | None = None
        reservation, cost = None, self._cost_of(segment, claim)
        try:
            if reply := await self._admission.enter(claim, cost):
                yield reply
                return
            reservation = self._capacity.held(claim.lease) or self._capacity.reserve(claim, cost)
            if not claim.admitted:
                yield Admitted()
            self._require_ready()
            with self._measured_job(segment, reservation) as job, self._running(segment, job):
                while not isinstance(reply, Done | Refused):
                    reply, usage = await job.next_reply(), job.usage
                    # A resumed segment pays the whole start-up cost, and would skew the RTF.
                    is_whole = isinstance(reply, Done) and not segment.resume
                    if is_complete := is_whole and usage.audio_s > 0:
                        metrics.RTF.labels(claim.shard).observe(usage.compute_s / usage.audio_s)
                    self._observe(job, is_complete=is_complete)
                    yield reply
        finally:
            # Two calls that race for one stream share its lease, and the loser must not end it.
            is_own = self._capacity.held(claim.lease) is reservation if reservation else not reply
            if is_own and not isinstance(reply, Done):
                self.release(claim.lease)

    def release(self, lease: str) -> None:
        if self._capacity.held(lease):
            self._capacity.release(lease)
            self._admission.review()

    def load(self) -> float:
        return sum(map(self._admission.load, self._shards))

    @contextmanager
    def _measured_job(self, segment: Segment, reservation: Reservation) -> Iterator[Job]:
        span, inside = (claim := reservation.claim).trace.start("replica")
        reservation.claim = replace(claim, trace=inside)
        job = Job(self._capacity, reservation, self._sample_rate)
        with recording(span):
            try:
                yield job
            finally:
                metrics.COMPUTE.labels(claim.shard).inc(job.usage.compute_s)
                metrics.AUDIO.labels(claim.shard).inc(job.usage.audio_s)
                facts = {"shard": claim.shard, "resumed": bool(segment.resume), **vars(job.usage)}
                span.set_attributes({f"onset.{name}": value for name, value in facts.items()})

    def _upkeep(self, *, ready: bool) -> None:
        self._capacity.expire()
        self._admission.review()
        leases = self._capacity.leases()
        for shard in self._shards:
            metrics.REPLICAS.labels(shard).set(ready)
            metrics.LOAD.labels(shard).set(self._admission.load(shard))
            metrics.LEASES.labels(shard).set(leases[shard])
            metrics.QUEUED.labels(shard).set(self._admission.queued(shard))
