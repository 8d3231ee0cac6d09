"""Lets an engine write its `Synthesis` as a generator, and batches the model calls of many.

Wrap each expensive function in a `Stage`. In the generator, yield events, and call a stage with
`result = yield from stage(item)`. `SteppedSynthesis` pauses the generator at each such call, so
that the scheduler can serve other streams, and batch the calls that wait for the same stage.
"""

import math
import time
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from engines.contract import Done, EngineError, Event

Item = TypeVar("Item")
Result = TypeVar("Result")


class _Timer:
    """The time that a stage has lately taken for each unit of an item's size."""

    _KEPT = 0.8
    _elapsed_s = _size = 0.0

    def record(self, elapsed_s: float, size: float) -> None:
        if size:
            self._elapsed_s = self._KEPT * self._elapsed_s + elapsed_s
            self._size = self._KEPT * self._size + size

    def expected_s(self, size: float) -> float:
        return size * self._elapsed_s / self._size if self._size else 0


@dataclass(frozen=True, eq=False)
class Stage(Generic[Item, Result]):
    """One expensive function of a model. It is the `Batcher` of the syntheses that wait for it."""

    run: Callable[[Sequence[Item], float], Sequence[Result | EngineError]]
    """Takes a batch of items and a time budget in seconds, and returns a result or an error for
    each. It may return fewer results, and the remaining items then wait for another step."""
    limit: int = 1
    """The largest batch size."""
    take_saving_s: Callable[[], float] = lambda: 0.0
    """Returns the seconds that full batches would have saved since it was last called."""
    _timer: _Timer = field(default_factory=_Timer, init=False, repr=False)

    @staticmethod
    def singly(function: Callable[[Item], Result]) -> "Stage[Item, Result]":
        """Make a stage from a function that takes one item at a time."""
        return Stage(lambda items, _: [function(item) for item in items])

    def __call__(self, item: Item, expected_s: float = 0, *, size: float = 0) -> "Steps[Result]":
        """Use with `yield from`, which ends the current step.

        If a call can be slow, give its `expected_s`, or a `size` that its time is proportional to.
        """
        result: Result = yield _Call(self, item, expected_s or self._timer.expected_s(size), size)
        return result

    def step(
        self, syntheses: Sequence["SteppedSynthesis"], budget_s: float
    ) -> list[Sequence[Event] | Exception]:
        began, calls = time.monotonic(), [synthesis.call for synthesis in syntheses]
        results = self.run([call.item for call in calls], budget_s)
        self._timer.record(time.monotonic() - began, sum(c.size for c in calls[: len(results)]))
        outcomes: list[Sequence[Event] | Exception] = [[] for _ in syntheses]
        for i, result in enumerate(results):
            try:
                outcomes[i] = syntheses[i].resume(_unless_failed(result))
            except Exception as error:
                outcomes[i] = error
        return outcomes

    def complete(self, items: Sequence[Item]) -> list[Result]:
        """Run all the items to completion at once, without a scheduler."""
        results: list[Result] = []
        while rest := items[len(results) :]:
            if not (done := self.run(rest[: self.limit], math.inf)):
                raise EngineError("There is too little memory for even one stream.")
            results += map(_unless_failed, done)
        return results


@dataclass(frozen=True)
class _Call:
    stage: Stage[Any, Any]
    item: Any
    expected_s: float = 0
    size: float = 0


Steps = Generator[Event | _Call, Any, Result]


class SteppedSynthesis:
    """A `Synthesis` whose step runs one stage call, and then its generator up to the next call."""

    def __init__(self, steps: Steps[None], opening: Stage[None, None] | None = None) -> None:
        """Syntheses that are given the same `opening` stage take their first step in one batch."""
        self._steps = steps
        self.call = _Call(opening or opening_stage(), None)

    @property
    def batcher(self) -> Stage[Any, Any]:
        return self.call.stage

    @property
    def next_step_s(self) -> float:
        return self.call.expected_s

    def step(self, budget_s: float) -> Sequence[Event]:
        (outcome,) = self.batcher.step([self], budget_s)
        if isinstance(outcome, Exception):
            raise outcome
        return outcome

    def resume(self, result: Any) -> list[Event]:
        """Send a stage's result to the generator, and return its events up to the next call."""
        events = []
        try:
            while not isinstance(given := self._steps.send(result), _Call):
                events.append(given)
                result = None
        except StopIteration:
            return [*events, Done()]
        self.call = given
        return events


def opening_stage(limit: int = 1) -> Stage[None, None]:
    """Make a first stage that does nothing but group new streams, so that they batch later too."""
    return Stage(lambda items, _: items, limit)


def _unless_failed(result: Result | EngineError) -> Result:
    if isinstance(result, EngineError):
        raise result
    return result
