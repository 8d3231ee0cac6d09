"""A synthesis written as a generator, whose heavy calls can be batched with those of others."""

import math
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from engines.contract import Done, EngineError, Event

Item = TypeVar("Item")
Result = TypeVar("Result")


@dataclass(frozen=True, eq=False)
class Stage(Generic[Item, Result]):
    """One kind of step. It is the `Batcher` of every synthesis that is waiting for it."""

    run: Callable[[Sequence[Item], float], Sequence[Result | EngineError]]
    """Takes items and a budget. It may fail an item, and leave the last ones for another step."""
    limit: int = 1
    take_saving_s: Callable[[], float] = lambda: 0.0
    """How much less its runs since the last call would have cost as parts of full batches."""

    @staticmethod
    def singly(function: Callable[[Item], Result]) -> "Stage[Item, Result]":
        return Stage(lambda items, _: [function(item) for item in items])

    def __call__(self, item: Item, expected_s: float = 0) -> "Steps[Result]":
        """To `yield from`, which ends the present step. Give `expected_s` if the call is long."""
        result: Result = yield _Call(self, item, expected_s)
        return result

    def step(
        self, syntheses: Sequence["SteppedSynthesis"], budget_s: float
    ) -> list[Sequence[Event] | Exception]:
        results = self.run([synthesis.call.item for synthesis in syntheses], budget_s)
        outcomes: list[Sequence[Event] | Exception] = [[] for _ in syntheses]
        for i, result in enumerate(results):
            try:
                outcomes[i] = syntheses[i].resume(_unless_failed(result))
            except Exception as error:
                outcomes[i] = error
        return outcomes

    def complete(self, items: Sequence[Item]) -> list[Result]:
        """Every item, with no scheduler."""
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


Steps = Generator[Event | _Call, Any, Result]


class SteppedSynthesis:
    """A step is one call to a stage, and then the generator as far as its next call."""

    def __init__(self, steps: Steps[None], opening: Stage[None, None] | None = None) -> None:
        """Syntheses that share an `opening` take their first step together."""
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
    """It does nothing itself. Streams that open together reach the later stages together."""
    return Stage(lambda items, _: items, limit)


def _unless_failed(result: Result | EngineError) -> Result:
    if isinstance(result, EngineError):
        raise result
    return result
