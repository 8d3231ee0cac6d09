"""What every kind of replica does around a segment: admit it, hold its lease, and measure it."""

from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from dataclasses import replace

from engines.contract import Done, Event, Segment
from serve_app.shards.admission import Admission
from serve_app.shards.capacity import RtfMeter
from serve_app.shards.interface import Admitted, Claim, Lease, Refused, Reply
from serve_app.shards.model_runner import Usage
from serve_app.telemetry import metrics
from serve_app.telemetry.traces import recording

UPKEEP_S = 0.25


class BaseReplica(ABC):
    def __init__(self, admission: Admission, meter: RtfMeter, shards: Sequence[str]) -> None:
        """`shards` are the names under which it reports."""
        self._admission = admission
        self._meter = meter
        self._shards = shards
        self.is_loading = False

    @abstractmethod
    async def start(self) -> None: ...

    @abstractmethod
    async def ready(self) -> bool: ...

    @abstractmethod
    async def serve_until_broken(self) -> None:
        """Keep the books and prove the engine alive. Returns when it must be replaced."""

    @abstractmethod
    def _require_ready(self) -> None: ...

    @abstractmethod
    def _run(self, segment: Segment, claim: Claim, usage: Usage) -> AsyncGenerator[Event | Refused]:
        """Tells the ledger of the audio, and of the segment's end."""

    async def speak(self, segment: Segment, slack_s: float | None) -> AsyncGenerator[Event]:
        self._require_ready()
        async with aclosing(self._run(segment, Claim(slack_s=slack_s), Usage())) as events:
            async for event in events:
                if not isinstance(event, Refused):
                    yield event

    def lease(self) -> Lease:
        return _LocalLease(self)

    async def speak_leased(self, segment: Segment, claim: Claim) -> AsyncGenerator[Reply]:
        self._require_ready()
        finished = False
        try:
            if claim.admitted:
                self._admission.capacity.hold(claim, self._meter)
            elif refusal := await self._admission.enter(claim, self._meter):
                yield refusal
                return
            else:
                yield Admitted()
            self._require_ready()
            async with aclosing(self._measured(segment, claim)) as events:
                async for event in events:
                    finished = isinstance(event, Done)
                    yield event
        finally:
            if not finished:
                self.release(claim.lease)

    def release(self, lease: str) -> None:
        self._admission.capacity.release(lease)
        self._admission.review()

    def load(self) -> float:
        return sum(map(self._admission.load, self._shards))

    async def _measured(self, segment: Segment, claim: Claim) -> AsyncGenerator[Event | Refused]:
        usage = Usage()
        span, inside = claim.trace.start("replica")
        with recording(span):
            try:
                run = self._run(segment, replace(claim, trace=inside), usage)
                async with aclosing(run) as events:
                    async for event in events:
                        # A part of a segment bears all of its start-up cost, and would mislead.
                        if isinstance(event, Done) and usage.audio_s and not segment.resume:
                            self._meter.record(usage.load_s, usage.audio_s)
                            metrics.RTF.labels(claim.shard).observe(usage.compute_s / usage.audio_s)
                        yield event
            finally:
                metrics.COMPUTE.labels(claim.shard).inc(usage.compute_s)
                metrics.AUDIO.labels(claim.shard).inc(usage.audio_s)
                facts = {"shard": claim.shard, "resumed": bool(segment.resume), **vars(usage)}
                span.set_attributes({f"onset.{name}": value for name, value in facts.items()})

    def _keep_books(self, *, ready: bool) -> None:
        self._admission.capacity.expire()
        self._admission.review()
        leases = self._admission.capacity.leases()
        for shard in self._shards:
            metrics.REPLICAS.labels(shard).set(ready)
            metrics.LOAD.labels(shard).set(self._admission.load(shard))
            metrics.LEASES.labels(shard).set(leases[shard])
            metrics.QUEUED.labels(shard).set(self._admission.queued(shard))


class _LocalLease:
    def __init__(self, replica: BaseReplica) -> None:
        self._replica = replica

    def speak(self, segment: Segment, claim: Claim) -> AsyncGenerator[Reply]:
        return self._replica.speak_leased(segment, claim)

    def release(self, claim: Claim) -> None:
        self._replica.release(claim.lease)
