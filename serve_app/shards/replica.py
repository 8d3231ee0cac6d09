"""One loaded engine. It is the in-process form of a shard, and the core of the Ray form."""

import asyncio
import logging
import math
import time
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from dataclasses import replace

import anyio.to_thread

from engines.contract import Audio, Done, Engine, EngineError, Event, Segment, Span, Voice
from engines.registry import create_engine
from serve_app.settings import Settings
from serve_app.shards.admission import Admission
from serve_app.shards.interface import (
    Admitted,
    Claim,
    Lease,
    ReplicaLostError,
    Reply,
    ShardUnavailableError,
)
from serve_app.shards.ledger import Meter
from serve_app.shards.plan import ShardPlan
from serve_app.shards.worker import Usage, Worker
from serve_app.telemetry import metrics
from serve_app.text.languages import primary

logger = logging.getLogger(__name__)

_WARM_UP_TEXT = {
    "zh": "准备好了。",
    "ja": "準備ができました。",
    "es": "Ya está listo.",
    "fr": "Tout est prêt.",
    "hi": "सब तैयार है।",
    "it": "Tutto è pronto.",
    "pt": "Está tudo pronto.",
}
_AUDIBLE = 0.01
_UPKEEP_S = 0.25


class Replica:
    def __init__(self, engine: Engine, worker: Worker, shards: Sequence[str] = ()) -> None:
        """`shards` are the names under which it reports."""
        self._engine = engine
        self._worker = worker
        self._admission = worker.admission
        self._shards = shards
        self._meter = Meter()
        self.is_loading = False
        self._ready = False
        self._heard_at = -math.inf
        worker.on_hang.append(self._give_up)

    async def start(self) -> None:
        """Load the engine, and hear it speak each of its languages."""
        self.is_loading = True
        await anyio.to_thread.run_sync(self._engine.load, abandon_on_cancel=True)
        self.is_loading = False
        defaults = {primary(v.language): v for v in reversed(self._engine.capabilities.voices)}
        for voice in defaults.values():
            await self._hear(voice)
        # The first run of anything is slow, and would make the engine seem so.
        usage = await self._hear(self._engine.capabilities.voices[0])
        self._meter.record(usage.compute_s, usage.audio_s)
        self._ready = True
        self._report()

    async def ready(self) -> bool:
        return self._ready

    async def serve_until_broken(self) -> None:
        """Keep the books and prove the engine alive. Returns when it must be replaced."""
        probing = asyncio.create_task(self._probe())
        try:
            while self._ready:
                self._admission.ledger.expire()
                self._admission.review()
                self._report()
                await asyncio.sleep(_UPKEEP_S)
            metrics.REPLACEMENTS.inc()
        finally:
            probing.cancel()
            self._ready = False
            self._report()

    def speak(self, segment: Segment, slack_s: float | None) -> AsyncGenerator[Event]:
        self._require_ready()
        return self._run(segment, Claim(slack_s=slack_s), Usage())

    def lease(self) -> Lease:
        return _LocalLease(self)

    async def speak_leased(self, segment: Segment, claim: Claim) -> AsyncGenerator[Reply]:
        self._require_ready()
        finished = False
        try:
            if claim.admitted:
                self._admission.ledger.hold(claim, self._meter)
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
        self._admission.ledger.release(lease)
        self._admission.review()

    def load(self) -> float:
        return sum(map(self._admission.load, self._shards))

    async def _measured(self, segment: Segment, claim: Claim) -> AsyncGenerator[Event]:
        usage = Usage()
        with claim.trace.span("replica") as span:
            try:
                async with aclosing(self._run(segment, claim, usage)) as events:
                    async for event in events:
                        # A part of a segment bears all of its start-up cost, and would mislead.
                        if isinstance(event, Done) and usage.audio_s and not segment.resume:
                            self._meter.record(usage.compute_s, usage.audio_s)
                            metrics.RTF.labels(claim.shard).observe(usage.compute_s / usage.audio_s)
                        yield event
            finally:
                metrics.COMPUTE.labels(claim.shard).inc(usage.compute_s)
                metrics.AUDIO.labels(claim.shard).inc(usage.audio_s)
                facts = {"shard": claim.shard, "resumed": bool(segment.resume), **vars(usage)}
                span.set_attributes({f"onset.{name}": value for name, value in facts.items()})

    async def _run(self, segment: Segment, claim: Claim, usage: Usage) -> AsyncGenerator[Event]:
        rate, heard = self._engine.capabilities.sample_rate, False
        run = self._worker.run(self._engine.open(segment), rate, claim.slack_s, claim, usage)
        async with aclosing(run) as events:
            async for event in events:
                if not heard and isinstance(event, Audio) and (abs(event.samples) > _AUDIBLE).any():
                    heard, self._heard_at = True, time.monotonic()
                yield event

    async def _hear(self, voice: Voice) -> Usage:
        text = _WARM_UP_TEXT.get(primary(voice.language), "Ready now.")
        segment = Segment((Span(text, voice.language, 0, len(text)),), ((voice.id, 1.0),))
        began, usage = time.monotonic(), Usage()
        # With no listener it gets the largest windows, then smaller ones for the tail: all sizes.
        try:
            async for _ in self._run(segment, Claim(listener=False), usage):
                pass
        except ReplicaLostError:
            raise EngineError(f"The test synthesis in the voice {voice.id} hung.") from None
        if self._heard_at < began:
            raise EngineError(f"The test synthesis in the voice {voice.id} was silent.")
        return usage

    async def _probe(self) -> None:
        """Callers' own audio is proof enough, so a busy engine is neither probed nor doubted."""
        try:
            while True:
                due_s = self._heard_at + self._worker.liveness.probe_s - time.monotonic()
                if due_s > 0:
                    await asyncio.sleep(due_s)
                else:
                    await self._hear(self._engine.capabilities.voices[0])
        except Exception as error:
            logger.error("The engine failed its liveness test, and is replaced: %r", error)
            self._ready = False

    def _give_up(self) -> None:
        if self._ready:
            logger.error("An engine hung, and is replaced")
        self._ready = False

    def _require_ready(self) -> None:
        if not self._ready:
            raise ShardUnavailableError("The model is still loading.")

    def _report(self) -> None:
        metrics.PEAK_LOAD.set(self._admission.load())
        leases = self._admission.ledger.leases()
        for shard in self._shards:
            metrics.REPLICAS.labels(shard).set(self._ready)
            metrics.LOAD.labels(shard).set(self._admission.load(shard))
            metrics.LEASES.labels(shard).set(leases[shard])
            metrics.QUEUED.labels(shard).set(self._admission.queued(shard))


class _LocalLease:
    def __init__(self, replica: Replica) -> None:
        self._replica = replica

    def speak(self, segment: Segment, claim: Claim) -> AsyncGenerator[Reply]:
        return self._replica.speak_leased(segment, claim)

    def release(self, claim: Claim) -> None:
        self._replica.release(claim.lease)


class EmbeddedShards:
    """Shards in one process share a scheduler, as they share the cores, and equal models."""

    def __init__(self, plans: Sequence[ShardPlan], settings: Settings | None = None) -> None:
        settings = settings or Settings.model_construct()
        self.worker = Worker(Admission(settings.admission), settings.liveness)
        self.shards: dict[str, Replica] = {}
        for plan in plans:
            if plan.name not in self.shards:
                alike = [other for other in plans if other.engine == plan.engine]
                languages = dict.fromkeys(tag for p in alike for tag in p.options.languages)
                options = replace(plan.options, languages=tuple(languages))
                names = [other.name for other in alike]
                replica = Replica(create_engine(plan.engine, options), self.worker, names)
                self.shards |= dict.fromkeys(names, replica)

    @property
    def is_loading(self) -> bool:
        return any(replica.is_loading for replica in self.shards.values())

    async def start(self) -> None:
        for replica in dict.fromkeys(self.shards.values()):
            await replica.start()

    async def keep_alive(self) -> None:
        """Reload an engine that breaks. Raises if that does not mend it."""

        async def keep(replica: Replica) -> None:
            while True:
                await replica.serve_until_broken()
                await replica.start()

        await asyncio.gather(*map(keep, dict.fromkeys(self.shards.values())))
