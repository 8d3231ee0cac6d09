"""Runs the model's steps in the scheduler's order, on a thread beside the event loop."""

import asyncio
import math
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial

from engines.contract import Audio, Batcher, Done, EngineError, Event, Synthesis
from serve_app.settings import AdmissionSettings, LivenessSettings
from serve_app.shards.admission import Admission
from serve_app.shards.base_replica import Job
from serve_app.shards.interface import EngineHungError
from serve_app.shards.scheduler import RESERVE_S, ScheduledStep, Scheduler

_ROUND_TRIP_S = 0.1
"""How long to keep the thread free when an urgent listener's next segment is about to arrive."""
_SHORT_STEP_S = 0.5
_SLOWEST_KEPT = 0.98
_TICK_S = 0.5
_REVIEW_S = 0.02
"""The time between reviews of the admission queue. One can cost as much as a quick step."""

_Outcomes = Sequence[Sequence[Event] | Exception]


@dataclass(eq=False)
class _Task:
    synthesis: Synthesis
    job: Job
    since_audio_s: float = 0
    """Compute time since the last step that gave audio."""


class ModelRunner:
    """One thread is enough, because a model's runtime spreads each step over the cores."""

    def __init__(
        self, admission: Admission | None = None, liveness: LivenessSettings | None = None
    ) -> None:
        self.admission = admission or Admission(AdmissionSettings())
        self.liveness = liveness or LivenessSettings()
        self.on_hang: list[Callable[[], None]] = []
        self.has_hung = False
        """Whether a hung step has left a thread behind, which will never end."""
        self._stepping: list[_Task] = []
        self._overdue_at = math.inf
        """When the step under way will have taken far longer than steps have lately taken."""
        self._slowest_s = 0.0
        self._tasks: dict[_Task, None] = {}
        self._scheduler = Scheduler[_Task](time.monotonic)
        self._thread = ThreadPoolExecutor(1, "model")
        self._arrival = asyncio.Event()
        self._loop_task: asyncio.Task[None] | None = None

    @contextmanager
    def running(
        self, synthesis: Synthesis, job: Job, opening_s: float = 0, *, is_brief: bool = False
    ) -> Iterator[None]:
        """Steps the synthesis and posts its events to the job, until it or the block ends.

        `opening_s` and `is_brief` are as in `Scheduler.enqueue`.
        """
        task, reservation = _Task(synthesis, job), job.reservation
        self._tasks[task] = None
        self._scheduler.enqueue(
            task,
            reservation.deadline,
            listener=reservation.claim.listener,
            opening_s=0 if reservation.claim.last else opening_s,
            is_brief=is_brief,
        )
        self._arrival.set()
        if self._loop_task is None or self._loop_task.done():
            self._loop_task = asyncio.create_task(self._work())
        try:
            yield
        finally:
            self._remove(task)

    def is_held_up(self, lease: str) -> bool:
        """Whether a step for other leases is overdue."""
        stepping = (task.job.reservation.claim.lease for task in self._stepping)
        return time.monotonic() > self._overdue_at and lease not in stepping

    async def idle(self) -> None:
        if self._loop_task:
            await asyncio.wait([self._loop_task])

    def close(self) -> None:
        """Lets the thread end. No job may be started afterwards."""
        self._thread.shutdown(wait=False)

    async def _work(self) -> None:
        # A step's cost includes the time to schedule it, which matters with hundreds of streams.
        began = reviewed_at = time.monotonic()
        while self._tasks:
            step = self._scheduler.next_step(self.admission.has_spare_time, self._longest_step_s())
            if step is None:
                await self._wait_for_arrival()
            elif batcher := _batcher(step.job):
                # Batched steps are so short that they never wait for an urgent segment.
                tasks = self._scheduler.batch(step.job, batcher.limit, _batcher)
                work = partial(batcher.step, [task.synthesis for task in tasks], step.budget_s)
                await self._step(tasks, work, began)
            elif self._scheduler.slack_s(step.job) > RESERVE_S and self._expects_urgent_segment():
                await self._wait_for_arrival()
            else:
                await self._step([step.job], partial(_step_alone, step), began)
            began = time.monotonic()
            if began > reviewed_at + _REVIEW_S:
                reviewed_at = began
                self.admission.review()
        self.admission.review()

    def _longest_step_s(self) -> float:
        """The scheduler cannot see listeners between segments, whose text may come at any time."""
        if self._scheduler.longest_next_step_s() <= _SHORT_STEP_S:
            return _SHORT_STEP_S
        return max(self.admission.capacity.least_paused_slack_s() - RESERVE_S, _SHORT_STEP_S)

    def _expects_urgent_segment(self) -> bool:
        return self.admission.capacity.expects_segment(_ROUND_TRIP_S, 2 * RESERVE_S)

    async def _wait_for_arrival(self) -> None:
        self._arrival.clear()
        with suppress(TimeoutError):
            async with asyncio.timeout(_ROUND_TRIP_S):
                await self._arrival.wait()

    async def _step(self, tasks: list[_Task], work: Callable[[], _Outcomes], began: float) -> None:
        take_saving_s = getattr(_batcher(tasks[0]), "take_saving_s", lambda: 0.0)
        expected_s = _next_step_s(tasks[0].synthesis)
        self._stepping = tasks
        self._overdue_at = began + _ROUND_TRIP_S + 2 * max(expected_s, self._slowest_s)
        try:
            outcomes = await self._on_thread(work, self.liveness.hang_s + 3 * expected_s)
        except Exception as error:
            outcomes = [error] * len(tasks)
        self._stepping, self._overdue_at, step_s = [], math.inf, time.monotonic() - began
        if not expected_s:
            self._slowest_s = max(step_s, _SLOWEST_KEPT * self._slowest_s)
        compute_s = step_s / len(tasks)
        saving_s = min(take_saving_s() / len(tasks), compute_s)
        for task, outcome in zip(tasks, outcomes, strict=False):
            try:
                if isinstance(outcome, Exception):
                    raise outcome
                self._deliver(task, outcome, compute_s, saving_s)
            except Exception as error:
                self._fail(task, error)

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
        for task in list(self._tasks):
            self._fail(task, EngineHungError("Its engine hung."))
        for callback in self.on_hang:
            callback()
        return []

    def _deliver(
        self, task: _Task, events: Sequence[Event], compute_s: float, saving_s: float
    ) -> None:
        if task not in self._tasks:
            return
        task.job.usage.compute_s += compute_s
        task.job.usage.saving_s += saving_s
        task.since_audio_s += min(compute_s, _TICK_S)
        self._scheduler.expect(task, _next_step_s(task.synthesis))
        for event in events:
            if isinstance(event, Audio):
                task.since_audio_s = 0
            elif isinstance(event, Done):
                self._remove(task)
            task.job.post(event)
        if task.since_audio_s > self.liveness.hang_s:
            raise EngineError(f"A segment gave no audio in {self.liveness.hang_s:g} s of steps.")

    def _fail(self, task: _Task, error: Exception) -> None:
        self._remove(task)
        task.job.post(error)

    def _remove(self, task: _Task) -> None:
        self._tasks.pop(task, None)
        self._scheduler.remove(task)


def _step_alone(step: ScheduledStep[_Task]) -> _Outcomes:
    return [step.job.synthesis.step(step.budget_s)]


def _batcher(task: _Task) -> Batcher | None:
    batcher: Batcher | None = getattr(task.synthesis, "batcher", None)
    return batcher if batcher and batcher.limit > 1 else None


def _next_step_s(synthesis: Synthesis) -> float:
    return getattr(synthesis, "next_step_s", 0)
