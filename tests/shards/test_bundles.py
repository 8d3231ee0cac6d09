import asyncio
from contextlib import aclosing

import numpy as np
import pytest

from engines.contract import Audio, Done, Started
from serve_app.shards.bundles import bundled, hold_s
from serve_app.shards.interface import Admitted, ReplicaLostError
from serve_app.shards.windows import joined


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


def window(length):
    return Audio(np.zeros(length, np.float32))


def lengths(bundle):
    return [len(reply.samples) if isinstance(reply, Audio) else reply for reply in bundle]


@pytest.mark.parametrize(
    ("slack_s", "first_s", "expected"),
    [
        pytest.param(None, 0.1, [[10], [10], [10], [Done()]], id="short of slack"),
        pytest.param(None, 60, [[6000], [20, Done()]], id="far ahead after the first audio"),
        pytest.param(60, 0.1, [[30, Done()]], id="far ahead from the start"),
    ],
)
def test_audio_waits_for_more_only_while_its_listener_is_far_ahead(slack_s, first_s, expected):
    async def replies():
        for length in (round(first_s * 100), 10, 10):
            yield window(length)
            for _ in range(5):
                await asyncio.sleep(0)
        yield Done()

    async def scenario():
        bundles = bundled(replies(), heartbeat_s=60, slack_s=slack_s, sample_rate=100)
        return [lengths(bundle) async for bundle in bundles if bundle]

    assert asyncio.run(scenario()) == expected


def test_held_audio_is_sent_although_the_engine_gives_no_more():
    async def replies():
        yield window(10)
        await asyncio.Event().wait()

    async def scenario():
        async with aclosing(bundled(replies(), 600, slack_s=1, sample_rate=100)) as bundles:
            return lengths(await asyncio.wait_for(anext(bundles), 30))

    assert asyncio.run(scenario()) == [10]


@pytest.mark.parametrize("slack_s", [0, 0.4, 0.5, 3, 1000])
def test_a_hold_takes_little_of_the_slack(slack_s):
    assert 0 <= hold_s(slack_s) <= min(slack_s / 10, 0.5) + 1e-9


def test_joining_keeps_every_sample_in_order_and_limits_a_windows_length():
    samples = np.arange(1200, dtype=np.float32)
    windows = map(Audio, np.split(samples, [150, 300, 450, 500, 1100]))
    bundle = joined([Started(b""), *windows, Done()], sample_rate=100)
    assert lengths(bundle) == [Started(b""), 300, 200, 600, 100, Done()]
    assert np.array_equal(np.concatenate([audio.samples for audio in bundle[1:-1]]), samples)
