"""Decides which job takes the next step: earliest deadline first, with no I/O."""

import heapq
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

from serve_app.shards.deadline import Deadline

Job = TypeVar("Job")

RESERVE_S = 1.0
"""A new stream is worked on only while every listener has this much left to play.

A late start is better than a gap. The reserve outlasts the longest ordinary step, which is a long
sentence's decoder.
"""
AMPLE_S = 5.0
"""Work with no listener may run once every listener has this much left to play."""


@dataclass(frozen=True)
class ScheduledStep(Generic[Job]):
    job: Job
    budget_s: float


class Scheduler(Generic[Job]):
    """Serves listeners short of the reserve, then new streams, other listeners, and the rest."""

    def __init__(self, clock: Callable[[], float], reserve_s: float = RESERVE_S) -> None:
        self._clock = clock
        self._reserve_s = reserve_s
        self._step_s: dict[Job, float] = {}
        """Every job, oldest first, and the length of its next step if that is long."""
        self._deadlines: dict[Job, Deadline] = {}
        """The deadline of each job that has a listener."""

    def enqueue(self, job: Job, deadline: Deadline, *, listener: bool = True) -> None:
        """The caller extends the deadline as the job produces audio."""
        self._step_s[job] = 0
        if listener:
            self._deadlines[job] = deadline

    def remove(self, job: Job) -> None:
        self._step_s.pop(job, None)
        self._deadlines.pop(job, None)

    def expect(self, job: Job, step_s: float) -> None:
        if job in self._step_s:
            self._step_s[job] = step_s

    def slack_s(self, job: Job) -> float:
        """How long the job's next step can be put off."""
        return self._due_at(job, if_new=math.inf) - self._step_s[job] - self._clock()

    def next_step(
        self, has_spare_time: Callable[[], bool] = lambda: True
    ) -> ScheduledStep[Job] | None:
        new = [job for job, deadline in self._deadlines.items() if deadline.at is None]
        dry_at = {job: at for job, one in self._deadlines.items() if (at := one.at) is not None}
        urgent = min(dry_at, key=lambda job: dry_at[job] - self._step_s[job], default=None)
        slack_s = math.inf if urgent is None else self.slack_s(urgent)
        # Half, because a step's cost is an estimate and others may be due soon after.
        budget_s = max(slack_s, 0) / 2
        for job in new:
            if slack_s >= self._reserve_s + self._step_s[job]:
                # No budget at all, since the smallest window is heard soonest.
                return ScheduledStep(job, 0)
        if slack_s >= AMPLE_S and not new:
            # A job is one segment, so taking the oldest first alternates between long texts.
            for job, step_s in self._step_s.items():
                if job is urgent:
                    break
                if slack_s >= AMPLE_S + step_s and (urgent is None or has_spare_time()):
                    return ScheduledStep(job, budget_s)
        now = self._clock()
        if slack_s < 0 and sum(at < now for at in dry_at.values()) > 1:
            # Small windows cost more for their audio, so several late streams would never catch up.
            budget_s = -slack_s / 2
        return None if urgent is None else ScheduledStep(urgent, budget_s)

    def batch(self, job: Job, limit: int, kind: Callable[[Job], object]) -> list[Job]:
        """`job`, and others whose next step is of its kind: new streams first, then by deadline."""
        wanted = kind(job)
        alike = [other for other in self._step_s if other is not job and kind(other) is wanted]
        return [job, *heapq.nsmallest(limit - 1, alike, key=self._due_at)]

    def _due_at(self, job: Job, if_new: float = -math.inf) -> float:
        if (deadline := self._deadlines.get(job)) is None:
            return math.inf
        return if_new if deadline.at is None else deadline.at
