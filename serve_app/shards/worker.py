"""Steps syntheses in the scheduler's order, on one thread that is not the event loop's."""

import asyncio
import time
from collections.abc import AsyncGenerator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

from engines.contract import Audio, Done, Event, Synthesis
from serve_app.shards.scheduler import Scheduler


@dataclass(eq=False)
class _Job:
    synthesis: Synthesis
    sample_rate: int
    outbox: asyncio.Queue[Event | Exception] = field(default_factory=asyncio.Queue)
    """Holds one segment at most, since a response asks for the next only once it has this one."""


class Worker:
    """A model's runtime spreads each step over the cores, so more threads would only contend."""

    def __init__(self) -> None:
        self._scheduler = Scheduler[_Job](time.monotonic)
        self._thread = ThreadPoolExecutor(1, "model")
        self._loop_task: asyncio.Task[None] | None = None

    async def run(
        self, synthesis: Synthesis, sample_rate: int, slack_s: float | None
    ) -> AsyncGenerator[Event]:
        job = _Job(synthesis, sample_rate)
        self._scheduler.add(job, slack_s)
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
            self._scheduler.remove(job)

    async def _work(self) -> None:
        while turn := self._scheduler.next_turn():
            job = turn.job
            try:
                step = self._thread.submit(job.synthesis.step, turn.budget_s)
                for event in await asyncio.wrap_future(step):
                    if isinstance(event, Audio):
                        self._scheduler.produced(job, len(event.samples) / job.sample_rate)
                    elif isinstance(event, Done):
                        self._scheduler.remove(job)
                    job.outbox.put_nowait(event)
            except Exception as error:
                self._scheduler.remove(job)
                job.outbox.put_nowait(error)
