import asyncio
import time
from contextlib import aclosing

import numpy as np
import pytest

from engines.contract import Audio, UnspeakableError
from engines.stepping import Stage, SteppedSynthesis, opening_stage
from serve_app.shards.base_replica import Usage
from serve_app.shards.model_runner import ModelRunner
from tests.support.clock import Clock
from tests.support.runner import events_of
from tests.support.synthetic import RATE, WINDOWS, Humming


def test_windows_of_two_listeners_alternate():
    order = []

    async def listen(runner, name):
        async for event in events_of(runner, Humming(name), RATE, slack_s=0.5):
            if isinstance(event, Audio):
                order.append(name)

    async def both():
        runner = ModelRunner()
        await asyncio.gather(listen(runner, "a"), listen(runner, "b"))

    asyncio.run(both())
    assert order == ["a", "b"] * WINDOWS


def test_a_cancelled_segment_gets_no_step_beyond_the_one_in_progress():
    steps = []

    class Counted(Humming):
        def step(self, budget_s):
            steps.append(budget_s)
            return super().step(budget_s)

    async def hang_up():
        async with aclosing(events_of(ModelRunner(), Counted("hang"), RATE)) as events:
            await anext(events)
        taken = len(steps)
        await asyncio.sleep(0.2)
        return taken

    assert asyncio.run(hang_up()) >= len(steps) - 1


def test_a_batch_shares_its_cost_and_not_its_failures():
    sizes, opening, usages = [], opening_stage(8), [Usage(), Usage(), Usage()]

    def double(items, _budget_s):
        sizes.append(len(items))
        return [2 * item for item in items]

    def steps(number):
        if (doubled := (yield from doubling(number))) == 2:
            raise UnspeakableError
        yield Audio(np.zeros(doubled))

    async def listen(runner, number):
        synthesis = SteppedSynthesis(steps(number), opening)
        audio, _done = [
            e async for e in events_of(runner, synthesis, RATE, usage=usages[number - 1])
        ]
        return len(audio.samples)

    async def three(runner):
        return await asyncio.gather(*(listen(runner, n) for n in (1, 2, 3)), return_exceptions=True)

    doubling = Stage(double, limit=8)
    failure, *lengths = asyncio.run(three(ModelRunner()))
    assert isinstance(failure, UnspeakableError) and lengths == [4, 6] and sizes == [3]
    assert usages[1].compute_s == usages[2].compute_s > 0


def test_a_stage_learns_how_long_an_item_of_any_size_will_take(monkeypatch):
    monkeypatch.setattr(time, "monotonic", clock := Clock())
    stage = Stage.singly(lambda size: setattr(clock, "now", clock.now + size / 100))

    def steps():
        for size in (10, 500):
            yield from stage(size, size=size)

    synthesis, expected_s = SteppedSynthesis(steps()), []
    for _ in range(2):
        synthesis.step(0)
        expected_s.append(synthesis.next_step_s)
    assert expected_s == pytest.approx([0, 5])
