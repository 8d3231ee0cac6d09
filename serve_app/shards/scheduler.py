"""Decides whose window is computed next: the listener's that will run dry first."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

Job = TypeVar("Job")

RESERVE_S = 1.0
"""A new stream is worked on only while every listener has this much left to play.

A late start is better than a gap. The reserve outlasts the longest step that cannot be
interrupted, which is a long sentence's decoder.
"""


@dataclass(frozen=True)
class Turn(Generic[Job]):
    job: Job
    budget_s: float


class Scheduler(Generic[Job]):
    def __init__(self, clock: Callable[[], float], reserve_s: float = RESERVE_S) -> None:
        self._clock = clock
        self._reserve_s = reserve_s
        self._dry_at: dict[Job, float] = {}
        self._unheard: list[Job] = []

    def add(self, job: Job, slack_s: float | None) -> None:
        """`slack_s` is the audio that the listener has left, or None if it has had none."""
        if slack_s is None:
            self._unheard.append(job)
        else:
            self._dry_at[job] = self._clock() + slack_s

    def remove(self, job: Job) -> None:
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

    def next_turn(self) -> Turn[Job] | None:
        if self._dry_at:
            job = min(self._dry_at, key=self._dry_at.__getitem__)
            slack_s = self._dry_at[job] - self._clock()
            if slack_s < self._reserve_s or not self._unheard:
                # Half, because a step's cost is an estimate and others may be due soon after.
                return Turn(job, max(slack_s, 0) / 2)
        # No budget at all, since the smallest window is heard soonest.
        return Turn(self._unheard[0], 0) if self._unheard else None
