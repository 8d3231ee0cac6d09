"""Decides whose window is computed next: the listener's that will run dry first."""

import heapq
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

Job = TypeVar("Job")

RESERVE_S = 1.0
"""A new stream is worked on only while every listener has this much left to play.

A late start is better than a gap. The reserve outlasts the longest ordinary step, which is a long
sentence's decoder.
"""
AMPLE_S = 5.0
"""Time is spare once every listener has this much left to play."""


@dataclass(frozen=True)
class ScheduledStep(Generic[Job]):
    job: Job
    budget_s: float


class Scheduler(Generic[Job]):
    """In order: listeners short of the reserve, new streams, other listeners, and spare work."""

    def __init__(self, clock: Callable[[], float], reserve_s: float = RESERVE_S) -> None:
        self._clock = clock
        self._reserve_s = reserve_s
        self._step_s: dict[Job, float] = {}
        """Every job, oldest first, and the length of its next step if that is long."""
        self._dry_at: dict[Job, float] = {}
        self._unheard: list[Job] = []

    def add(self, job: Job, slack_s: float | None, *, listener: bool = True) -> None:
        """`slack_s` is the audio that the listener has left, or None if it has had none."""
        self._step_s[job] = 0
        if listener and slack_s is None:
            self._unheard.append(job)
        elif listener and slack_s is not None:
            self._dry_at[job] = self._clock() + slack_s

    def remove(self, job: Job) -> None:
        self._step_s.pop(job, None)
        self._dry_at.pop(job, None)
        if job in self._unheard:
            self._unheard.remove(job)

    def produced(self, job: Job, audio_s: float) -> None:
        now = self._clock()
        if job in self._unheard:
            self._unheard.remove(job)
            self._dry_at[job] = now
        if job in self._dry_at:
            # A listener that has run dry starts again from now: it does not skip ahead.
            self._dry_at[job] = max(self._dry_at[job], now) + audio_s

    def expect(self, job: Job, step_s: float) -> None:
        if job in self._step_s:
            self._step_s[job] = step_s

    def slack_s(self, job: Job) -> float:
        """How long its next step can be put off."""
        return self._dry_at.get(job, math.inf) - self._step_s[job] - self._clock()

    def next_step(
        self, has_spare_time: Callable[[], bool] = lambda: True
    ) -> ScheduledStep[Job] | None:
        urgent = min(self._dry_at, key=lambda j: self._dry_at[j] - self._step_s[j], default=None)
        slack_s = math.inf if urgent is None else self.slack_s(urgent)
        # Half, because a step's cost is an estimate and others may be due soon after.
        budget_s = max(slack_s, 0) / 2
        for job in self._unheard:
            if slack_s >= self._reserve_s + self._step_s[job]:
                # No budget at all, since the smallest window is heard soonest.
                return ScheduledStep(job, 0)
        if slack_s >= AMPLE_S and not self._unheard:
            # A job is one segment, so oldest first has long texts take turns.
            for job, step_s in self._step_s.items():
                if job is urgent:
                    break
                if slack_s >= AMPLE_S + step_s and (urgent is None or has_spare_time()):
                    return ScheduledStep(job, budget_s)
        if slack_s < 0 and self._several_are_dry():
            # Small windows cost more for their audio, and would keep a crowd behind for good.
            budget_s = -slack_s / 2
        return None if urgent is None else ScheduledStep(urgent, budget_s)

    def batch(self, job: Job, limit: int, kind: Callable[[Job], object]) -> list[Job]:
        """With `job`, others whose next step is of its kind: new streams, then by deadline."""
        wanted, due = kind(job), self._dry_at | dict.fromkeys(self._unheard, -math.inf)
        alike = [other for other in self._step_s if other is not job and kind(other) is wanted]
        return [job, *heapq.nsmallest(limit - 1, alike, key=lambda j: due.get(j, math.inf))]

    def _several_are_dry(self) -> bool:
        now = self._clock()
        return sum(dry_at < now for dry_at in self._dry_at.values()) > 1
