"""A replica whose model is loaded in this process."""

import asyncio
import logging
import math
import time
from collections.abc import Sequence
from contextlib import AbstractContextManager

import anyio.to_thread

from engines.contract import Done, Engine, EngineError, OwnVoiceId, Segment, Voice, VoiceCalibrator
from serve_app.shards.base_replica import UPKEEP_S, BaseReplica, Job, Usage
from serve_app.shards.capacity import Reservation
from serve_app.shards.cost import CostAtSpeed, RtfMeter
from serve_app.shards.deadline import Deadline
from serve_app.shards.interface import Claim, ReplicaLostError, ShardUnavailableError
from serve_app.shards.model_runner import ModelRunner
from serve_app.shards.probe import probe_for
from serve_app.telemetry import metrics
from serve_app.text.languages import primary

logger = logging.getLogger(__name__)


class LocalReplica(BaseReplica):
    def __init__(self, engine: Engine, runner: ModelRunner, shards: Sequence[str] = ()) -> None:
        self._engine, self._runner, self._meter = engine, runner, RtfMeter()
        super().__init__(runner.admission, self._meter, shards, engine.capabilities.sample_rate)
        self._ready = False
        self._audible_at = -math.inf
        runner.on_hang.append(self._mark_hung)

    async def start(self) -> None:
        """Loads the engine, and tests it in each of its languages."""
        self.is_loading = True
        await anyio.to_thread.run_sync(self._engine.load, abandon_on_cancel=True)
        self.is_loading = False
        defaults = {primary(v.language): v for v in reversed(self._engine.capabilities.voices)}
        for voice in defaults.values():
            await self._test(voice)
        # The RTF is taken from one more run, because every first run is slow.
        usage = await self._test(self._engine.capabilities.voices[0])
        self._meter.record(usage.load_s, usage.audio_s, usage.opening_s)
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

    async def calibrate(self, voice: OwnVoiceId) -> None:
        if isinstance(engine := self._engine, VoiceCalibrator):
            await anyio.to_thread.run_sync(engine.calibrate_voice, voice, abandon_on_cancel=True)

    def _is_held_up(self, lease: str) -> bool:
        return self._runner.is_held_up(lease)

    def _running(self, segment: Segment, job: Job) -> AbstractContextManager[None]:
        synthesis, opening_s = self._engine.open(segment), self._meter.opening_s
        return self._runner.running(synthesis, job, opening_s, is_brief=segment.preview)

    def _cost_of(self, segment: Segment, claim: Claim) -> CostAtSpeed:
        return CostAtSpeed(self._meter, segment.speed, claim.stretch)

    def _observe(self, job: Job, *, is_complete: bool) -> None:
        self._audible_at = max(self._audible_at, job.audible_at)
        if is_complete:
            self._meter.record(job.usage.load_s, job.usage.audio_s, job.usage.opening_s)

    async def _test(self, voice: Voice) -> Usage:
        # Work with no listener gets large windows and then smaller ones, which warms up every size.
        reservation = Reservation(Claim(listener=False), self._meter, Deadline(), 0)
        job, began = Job(self._capacity, reservation, self._sample_rate), time.monotonic()
        try:
            with self._running(probe_for(voice), job):
                while not isinstance(await job.next_reply(), Done):
                    self._observe(job, is_complete=False)
        except ReplicaLostError:
            raise EngineError(f"The test synthesis in the voice {voice.id} hung.") from None
        if self._audible_at < began:
            raise EngineError(f"The test synthesis in the voice {voice.id} was silent.")
        return job.usage

    async def _probe(self) -> None:
        """Tests the engine whenever it has made no sound for `probe_s`."""
        try:
            while True:
                due_s = self._audible_at + self._runner.liveness.probe_s - time.monotonic()
                if due_s > 0:
                    await asyncio.sleep(due_s)
                else:
                    await self._test(self._engine.capabilities.voices[0])
        except Exception as error:
            logger.error("The engine failed its liveness test, and is replaced: %r", error)
            self._ready = False

    def _mark_hung(self) -> None:
        if self._ready:
            logger.error("An engine hung, and is replaced")
        self._ready = False

    def _require_ready(self) -> None:
        if not self._ready:
            raise ShardUnavailableError("The model is still loading.")

    def _report(self) -> None:
        metrics.PEAK_LOAD.set(self._admission.load())
        self._upkeep(ready=self._ready)
