"""Steps syntheses in the scheduler's order, on one thread that is not the event loop's."""

import asyncio
import math
import time
from collections.abc import AsyncGenerator, Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

from engines.contract import Audio, Batcher, Done, EngineError, Event, Synthesis
from serve_app.settings import AdmissionSettings, LivenessSettings
from serve_app.shards.admission import Admission
from serve_app.shards.interface import Claim, ReplicaLostError
from serve_app.shards.scheduler import RESERVE_S, ScheduledStep, Scheduler

_ROUND_TRIP_S = 0.1
"""How long to keep the thread free for a needy listener whose next segment is on its way."""
_TICK_S = 0.5
_REVIEW_S = 0.02
"""Between looks at the queue. A look at a full ledger costs as much as a quick engine's step."""

_Outcomes = Sequence[Sequence[Event] | Exception]


@dataclass
class Usage:
    compute_s: float = 0
    audio_s: float = 0
    saving_s: float = 0
    """The part of `compute_s` that full batches would have saved."""

    @property
    def load_s(self) -> float:
        """What the work costs on a busy replica, whose batches fill by themselves."""
        return self.compute_s - self.saving_s


@dataclass(eq=False)
class _Job:
    synthesis: Synthesis
    sample_rate: int
    lease: str
    usage: Usage
    fruitless_s: float = 0
    outbox: asyncio.Queue[Event | Exception] = field(default_factory=asyncio.Queue)
    """Holds one segment at most, since a response asks for the next only once it has this one."""


class ModelRunner:
    """A model's runtime spreads each step over the cores, so more threads would only contend."""

    def __init__(
        self, admission: Admission | None = None, liveness: LivenessSettings | None = None
    ) -> None:
        self.admission = admission or Admission(AdmissionSettings())
        self.liveness = liveness or LivenessSettings()
        self.on_hang: list[Callable[[], None]] = []
        self.has_hung = False
        """If so, a thread is left that will never end."""
        self._jobs: set[_Job] = set()
        self._scheduler = Scheduler[_Job](time.monotonic)
        self._thread = ThreadPoolExecutor(1, "model")
        self._arrival = asyncio.Event()
        self._loop_task: asyncio.Task[None] | None = None

    async def run(
        self,
        synthesis: Synthesis,
        sample_rate: int,
        slack_s: float | None,
        claim: Claim | None = None,
        usage: Usage | None = None,
    ) -> AsyncGenerator[Event]:
        claim = claim or Claim()
        job = _Job(synthesis, sample_rate, claim.lease, usage or Usage())
        self._jobs.add(job)
        self._scheduler.add(job, slack_s, listener=claim.listener)
        self._arrival.set()
        if self._loop_task is None or self._loop_task.done():
            self._loop_task = asyncio.create_task(self._work())
        try:
            event = None
            while not isinstance(event, Done):
                event = await job.outbox.get()
                if isinstance(event, Exception):
                    raise event
                yield event
        finally:
            self._remove(job)

    async def idle(self) -> None:
        if self._loop_task:
            await asyncio.wait([self._loop_task])

    async def _work(self) -> None:
        # A step is charged for the time taken to choose it, which counts among hundreds of streams.
        began = reviewed_at = time.monotonic()
        while turn := self._scheduler.next_step(self.admission.has_spare_time):
            if batcher := _batcher(turn.job):
                # Its steps are too short to be worth holding back.
                jobs = self._scheduler.batch(turn.job, batcher.limit, _batcher)
                work = partial(batcher.step, [job.synthesis for job in jobs], turn.budget_s)
                await self._step(jobs, work, began)
            elif (
                self._scheduler.slack_s(turn.job) <= RESERVE_S or not await self._held_for_another()
            ):
                await self._step([turn.job], partial(_step_alone, turn), began)
            began = time.monotonic()
            if began > reviewed_at + _REVIEW_S:
                reviewed_at = began
                self.admission.review()
        self.admission.review()

    async def _held_for_another(self) -> bool:
        if not self.admission.capacity.someone_is_about_to_ask(_ROUND_TRIP_S, 2 * RESERVE_S):
            return False
        self._arrival.clear()
        with suppress(TimeoutError):
            async with asyncio.timeout(_ROUND_TRIP_S):
                await self._arrival.wait()
        return True

    async def _step(self, jobs: list[_Job], work: Callable[[], _Outcomes], began: float) -> None:
        take_saving_s = getattr(_batcher(jobs[0]), "take_saving_s", lambda: 0.0)
        limit_s = self.liveness.hang_s + 3 * _next_step_s(jobs[0].synthesis)
        try:
            outcomes = await self._on_thread(work, limit_s)
        except Exception as error:
            outcomes = [error] * len(jobs)
        compute_s = (time.monotonic() - began) / len(jobs)
        saving_s = min(take_saving_s() / len(jobs), compute_s)
        for job, outcome in zip(jobs, outcomes, strict=False):
            try:
                if isinstance(outcome, Exception):
                    raise outcome
                self._hand_out(job, outcome, compute_s, saving_s)
            except Exception as error:
                self._fail(job, error)

    async def _on_thread(self, work: Callable[[], _Outcomes], limit_s: float) -> _Outcomes:
        step = asyncio.wrap_future(self._thread.submit(work))
        # Counted in ticks, so that a process that was suspended is not taken for hung.
        for _ in range(math.ceil(limit_s / _TICK_S)):
            await asyncio.wait([step], timeout=_TICK_S)
            if step.done():
                return step.result()
        step.cancel()
        self.has_hung = True
        self._thread = ThreadPoolExecutor(1, "model")
        for job in list(self._jobs):
            self._fail(job, ReplicaLostError("Its engine hung."))
        for callback in self.on_hang:
            callback()
        return []

    def _hand_out(
        self, job: _Job, events: Sequence[Event], compute_s: float, saving_s: float
    ) -> None:
        if job not in self._jobs:
            return
        job.usage.compute_s += compute_s
        job.usage.saving_s += saving_s
        job.fruitless_s += min(compute_s, _TICK_S)
        self._scheduler.expect(job, _next_step_s(job.synthesis))
        for event in events:
            if isinstance(event, Audio):
                audio_s = len(event.samples) / job.sample_rate
                job.usage.audio_s += audio_s
                job.fruitless_s = 0
                self._scheduler.produced(job, audio_s)
                self.admission.capacity.produced(job.lease, audio_s)
            elif isinstance(event, Done):
                self._remove(job)
                self.admission.capacity.segment_done(job.lease)
            job.outbox.put_nowait(event)
        if job.fruitless_s > self.liveness.hang_s:
            raise EngineError(f"A segment gave no audio in {self.liveness.hang_s:g} s of steps.")

    def _fail(self, job: _Job, error: Exception) -> None:
        self._remove(job)
        job.outbox.put_nowait(error)

    def _remove(self, job: _Job) -> None:
        self._jobs.discard(job)
        self._scheduler.remove(job)


def _step_alone(turn: ScheduledStep[_Job]) -> _Outcomes:
    return [turn.job.synthesis.step(turn.budget_s)]


def _batcher(job: _Job) -> Batcher | None:
    batcher: Batcher | None = getattr(job.synthesis, "batcher", None)
    return batcher if batcher and batcher.limit > 1 else None


def _next_step_s(synthesis: Synthesis) -> float:
    return getattr(synthesis, "next_step_s", 0)
