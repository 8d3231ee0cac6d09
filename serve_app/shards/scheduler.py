"""Decides which job takes the next step: earliest deadline first, with no I/O."""

import heapq
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

from serve_app.shards.deadline import JITTER_BUFFER_S, Deadline

Job = TypeVar("Job")

RESERVE_S = 1.0
"""A new stream is worked on only while the listeners could all wait this long.

A late start is better than a gap. The reserve pays for the new stream's first windows and its
second segment's opening, and for errors in the estimates.
"""
AMPLE_S = 5.0
"""Work with no listener may run once the listeners could all wait this long."""
_OVERRUN = 1.5
"""A step may take this many times as long as was expected."""
_NEARLY_DRY_S, _TIGHT_OVERRUN = 0.6, 1.3
"""Once two listeners have this little slack, a window is given a smaller margin."""
_NEGLIGIBLE_S = 0.02
_LONGEST_DEFERRAL_S = 5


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
        """Every job, oldest first, and the length of its next step if that is known."""
        self._deadlines: dict[Job, Deadline] = {}
        """The deadline of each job that has a listener."""
        self._opening_s: dict[Job, float] = {}
        self._brief: dict[Job, None] = {}
        self._stepped_at: dict[Job, float] = {}

    def enqueue(
        self,
        job: Job,
        deadline: Deadline,
        *,
        listener: bool = True,
        opening_s: float = 0,
        is_brief: bool = False,
    ) -> None:
        """The caller extends the deadline as the job produces audio.

        `opening_s` is the work that a listener may need before it gets more audio, as when its
        next segment begins. A brief job has no listener, but need not wait for ample time.
        """
        self._step_s[job], self._stepped_at[job] = 0, self._clock()
        if listener:
            self._deadlines[job], self._opening_s[job] = deadline, opening_s
        elif is_brief:
            self._brief[job] = None

    def remove(self, job: Job) -> None:
        for jobs in (self._step_s, self._deadlines, self._opening_s, self._brief, self._stepped_at):
            jobs.pop(job, None)

    def expect(self, job: Job, step_s: float) -> None:
        if job in self._step_s:
            self._step_s[job], self._stepped_at[job] = step_s, self._clock()

    def longest_next_step_s(self) -> float:
        return max(self._step_s.values(), default=0)

    def slack_s(self, job: Job) -> float:
        """How long the job's next step can be put off."""
        return self._due_at(job, if_new=math.inf) - self._step_s[job] - self._clock()

    def next_step(
        self, has_spare_time: Callable[[], bool] = lambda: True, longest_s: float = math.inf
    ) -> ScheduledStep[Job] | None:
        """Returns None if no job may take a step now.

        A step that is longer than `longest_s` is put off for a while, if its listener can wait.
        """
        now, step_s = self._clock(), self._step_s
        slack_s = {job: d.at - now for job, d in self._deadlines.items() if d.at is not None}
        playing = sorted(slack_s, key=slack_s.__getitem__)
        free_s = self._free_s(playing, slack_s)

        def is_allowed(job: Job) -> bool:
            return (
                step_s[job] <= longest_s
                or now > self._stepped_at[job] + _LONGEST_DEFERRAL_S
                or self.slack_s(job) < self._reserve_s
            )

        def can_spare(job: Job, margin_s: float) -> bool:
            return step_s[job] <= free_s - margin_s and is_allowed(job)

        new = [job for job in self._deadlines if job not in slack_s]
        for job in new:
            if can_spare(job, self._reserve_s):
                # No budget at all, since the smallest window is heard soonest.
                return ScheduledStep(job, 0)
        for job in self._brief:
            if can_spare(job, self._reserve_s) and (not playing or has_spare_time()):
                return ScheduledStep(job, 0)

        urgent = self._most_urgent(playing, slack_s, is_allowed)
        least_s = math.inf if urgent is None else min(self.slack_s(urgent), slack_s[playing[0]])
        # Half, because a step's cost is an estimate and others may be due soon after.
        budget_s = max(least_s, 0) / 2
        if free_s >= AMPLE_S and not new:
            # A job is one segment, so taking the oldest first alternates between long texts.
            for job in step_s:
                if job is urgent:
                    break
                if can_spare(job, AMPLE_S) and (urgent is None or has_spare_time()):
                    return ScheduledStep(job, budget_s)
        if len(playing) > 1 and slack_s[playing[1]] < _NEARLY_DRY_S:
            # Small windows cost more for their audio, so several such streams would never catch up.
            budget_s = max((least_s + JITTER_BUFFER_S) / _TIGHT_OVERRUN, -least_s / 2)
        return None if urgent is None else ScheduledStep(urgent, budget_s)

    def batch(self, job: Job, limit: int, kind: Callable[[Job], object]) -> list[Job]:
        """`job`, and others whose next step is of its kind: new streams first, then by deadline."""
        wanted = kind(job)
        alike = [other for other in self._step_s if other is not job and kind(other) is wanted]
        return [job, *heapq.nsmallest(limit - 1, alike, key=self._due_at)]

    def _free_s(self, playing: list[Job], slack_s: dict[Job, float]) -> float:
        """How long all these listeners can wait, if each then needs an opening in its turn."""
        free_s, work_s = math.inf, 0.0
        for job in playing:
            work_s += max(self._opening_s[job], self._step_s[job])
            free_s = min(free_s, slack_s[job] - work_s)
        return free_s

    def _most_urgent(
        self, playing: list[Job], slack_s: dict[Job, float], is_allowed: Callable[[Job], bool]
    ) -> Job | None:
        """A step cannot be interrupted, so a long one waits until the other listeners can bear it.

        If anyone then runs dry, it is the listener who asked for that step.
        """
        by_urgency = sorted(playing, key=lambda job: slack_s[job] - self._step_s[job])
        for job in filter(is_allowed, by_urgency):
            if (step_s := self._step_s[job]) < _NEGLIGIBLE_S:
                return job
            quicker = [other for other in playing if self._step_s[other] < step_s]
            if _OVERRUN * step_s <= self._free_s(quicker, slack_s):
                return job
        return None

    def _due_at(self, job: Job, if_new: float = -math.inf) -> float:
        if (deadline := self._deadlines.get(job)) is None:
            return math.inf
        return if_new if deadline.at is None else deadline.at
