"""One loaded engine. It is the in-process form of a shard, and the core of the Ray form."""

import asyncio
import logging
import math
import time
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from dataclasses import replace

import anyio.to_thread

from engines.contract import Audio, Engine, EngineError, EngineOptions, Event, Segment, Voice
from engines.registry import create_engine
from engines.upstream import UpstreamEngine
from serve_app.settings import Settings
from serve_app.shards.admission import Admission
from serve_app.shards.base_replica import UPKEEP_S, BaseReplica
from serve_app.shards.capacity import RtfMeter
from serve_app.shards.interface import Claim, ReplicaLostError, ShardUnavailableError
from serve_app.shards.model_runner import ModelRunner, Usage
from serve_app.shards.plan import ShardPlan
from serve_app.shards.probe import AUDIBLE, probe_for
from serve_app.shards.upstream_replica import UpstreamReplica
from serve_app.telemetry import metrics
from serve_app.text.languages import primary

logger = logging.getLogger(__name__)


class LocalReplica(BaseReplica):
    def __init__(self, engine: Engine, runner: ModelRunner, shards: Sequence[str] = ()) -> None:
        super().__init__(runner.admission, RtfMeter(), shards)
        self._engine = engine
        self._runner = runner
        self._ready = False
        self._heard_at = -math.inf
        runner.on_hang.append(self._give_up)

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
        self._meter.record(usage.load_s, usage.audio_s)
        self._ready = True
        self._report()

    async def ready(self) -> bool:
        return self._ready

    async def serve_until_broken(self) -> None:
        probing = asyncio.create_task(self._probe())
        try:
            while self._ready:
                self._report()
                await asyncio.sleep(UPKEEP_S)
            metrics.REPLACEMENTS.inc()
        finally:
            probing.cancel()
            self._ready = False
            self._report()

    async def _run(self, segment: Segment, claim: Claim, usage: Usage) -> AsyncGenerator[Event]:
        rate, heard = self._engine.capabilities.sample_rate, False
        run = self._runner.run(self._engine.open(segment), rate, claim.slack_s, claim, usage)
        async with aclosing(run) as events:
            async for event in events:
                if not heard and isinstance(event, Audio) and (abs(event.samples) > AUDIBLE).any():
                    heard, self._heard_at = True, time.monotonic()
                yield event

    async def _hear(self, voice: Voice) -> Usage:
        began, usage = time.monotonic(), Usage()
        # With no listener it gets the largest windows, then smaller ones for the tail: all sizes.
        try:
            async for _ in self._run(probe_for(voice), Claim(listener=False), usage):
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
                due_s = self._heard_at + self._runner.liveness.probe_s - time.monotonic()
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
        self._keep_books(ready=self._ready)


def create_replica(
    engine: str,
    options: EngineOptions,
    shards: Sequence[str],
    runner: ModelRunner,
    settings: Settings,
) -> BaseReplica:
    if isinstance(made := create_engine(engine, options), UpstreamEngine):
        return UpstreamReplica(made, shards[0], settings)
    return LocalReplica(made, runner, shards)


class EmbeddedShards:
    """Shards in one process share a scheduler, as they share the cores, and equal models."""

    def __init__(self, plans: Sequence[ShardPlan], settings: Settings | None = None) -> None:
        settings = settings or Settings.model_construct()
        self.runner = ModelRunner(Admission(settings.admission), settings.liveness)
        self.shards: dict[str, BaseReplica] = {}
        for plan in plans:
            if plan.name not in self.shards:
                alike = [other for other in plans if _model_of(other) == _model_of(plan)]
                languages = dict.fromkeys(tag for p in alike for tag in p.options.languages)
                voices = dict.fromkeys(voice.id for p in alike for voice in p.capabilities.voices)
                options = replace(plan.options, languages=tuple(languages), voices=tuple(voices))
                names = [other.name for other in alike]
                replica = create_replica(plan.engine, options, names, self.runner, settings)
                self.shards |= dict.fromkeys(names, replica)

    @property
    def is_loading(self) -> bool:
        return any(replica.is_loading for replica in self.shards.values())

    async def start(self) -> None:
        for replica in dict.fromkeys(self.shards.values()):
            await replica.start()

    async def keep_alive(self) -> None:
        """Reload an engine that breaks. Raises if that does not mend it."""

        async def keep(replica: BaseReplica) -> None:
            while True:
                await replica.serve_until_broken()
                await replica.start()

        await asyncio.gather(*map(keep, dict.fromkeys(self.shards.values())))


def _model_of(plan: ShardPlan) -> tuple[object, ...]:
    options = plan.options
    return plan.engine, options.model_dir, options.own, options.urls and plan.name
