import asyncio
from contextlib import aclosing

from engines.contract import Audio
from serve_app.shards.worker import Worker
from tests.support.synthetic import RATE, WINDOWS, Humming


def test_windows_of_two_listeners_alternate():
    order = []

    async def listen(worker, name):
        async for event in worker.run(Humming(name), RATE, slack_s=0.5):
            if isinstance(event, Audio):
                order.append(name)

    async def both():
        worker = Worker()
        await asyncio.gather(listen(worker, "a"), listen(worker, "b"))

    asyncio.run(both())
    assert order == ["a", "b"] * WINDOWS


def test_a_cancelled_segment_gets_no_step_beyond_the_one_in_progress():
    steps = []

    class Counted(Humming):
        def step(self, budget_s):
            steps.append(budget_s)
            return super().step(budget_s)

    async def hang_up():
        async with aclosing(Worker().run(Counted("hang"), RATE, None)) as events:
            await anext(events)
        taken = len(steps)
        await asyncio.sleep(0.2)
        return taken

    assert asyncio.run(hang_up()) >= len(steps) - 1
