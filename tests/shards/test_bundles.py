import asyncio

import pytest

from engines.contract import Done, Started
from serve_app.shards.bundles import bundled
from serve_app.shards.interface import Admitted, ReplicaLostError


def test_what_is_ready_goes_together_and_a_wait_is_filled_with_heartbeats():
    async def scenario():
        go_on = asyncio.Event()

        async def replies():
            yield Admitted()
            await go_on.wait()
            yield Started(b"")
            yield Done()

        bundles = bundled(replies(), heartbeat_s=0.01)
        assert [await anext(bundles) for _ in range(3)] == [[Admitted()], [], []]
        go_on.set()
        assert [bundle async for bundle in bundles if bundle] == [[Started(b""), Done()]]

    asyncio.run(scenario())


def test_a_failure_comes_after_the_replies_before_it():
    async def replies():
        yield Started(b"")
        raise ReplicaLostError

    async def scenario():
        bundles = bundled(replies())
        assert await anext(bundles) == [Started(b"")]
        with pytest.raises(ReplicaLostError):
            await anext(bundles)

    asyncio.run(scenario())


def test_closing_has_stopped_the_work_when_it_returns():
    stopped = []

    async def replies():
        try:
            yield Admitted()
            await asyncio.Event().wait()
        finally:
            stopped.append(True)

    async def scenario():
        bundles = bundled(replies())
        await anext(bundles)
        await bundles.aclose()
        assert stopped

    asyncio.run(scenario())
