"""Groups a replica's replies into the messages that carry them to an ingress on Ray."""

import asyncio
import math
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing

from engines.contract import Audio
from serve_app.shards.deadline import Deadline, heartbeat_interval_s
from serve_app.shards.interface import Reply
from serve_app.shards.windows import joined

_SHORT_SLACK_S = 0.5
_SHARE_OF_SLACK = 0.1
_LONGEST_HOLD_S = 0.5


def hold_s(slack_s: float | None) -> float:
    """How long audio may wait for more to travel with, given the slack that its listener has."""
    if slack_s is None or slack_s < _SHORT_SLACK_S:
        return 0
    return min(slack_s * _SHARE_OF_SLACK, _LONGEST_HOLD_S)


async def bundled(
    replies: AsyncGenerator[Reply],
    heartbeat_s: float = 1,
    slack_s: float | None = None,
    sample_rate: float = math.inf,
    *,
    is_watched: Callable[[], bool] = lambda: False,
) -> AsyncGenerator[list[Reply]]:
    """Sends the replies in few messages, since each costs Serve more than its audio does.

    A reply waits for others for `hold_s` of the listener's slack, which starts at `slack_s` and
    grows with the audio that is sent. The end of the replies never waits.

    Messages are at most `heartbeat_s` apart. An empty one is a heartbeat, by which the ingress
    tells a busy replica from a frozen one. While `is_watched`, they are as frequent as the
    listener's slack requires, and the ingress turns to another replica if they are not.
    """
    loop, deadline = asyncio.get_running_loop(), Deadline(slack_s)
    ready: list[Reply] = []
    due = asyncio.Event()
    timers: list[asyncio.TimerHandle] = []

    def send_within(delay_s: float) -> None:
        if delay_s > 0:
            timers.append(loop.call_later(delay_s, due.set))
        else:
            due.set()

    def cancel_timers() -> None:
        while timers:
            timers.pop().cancel()

    async def collect() -> None:
        try:
            async with aclosing(replies):
                async for reply in replies:
                    if not ready:
                        send_within(hold_s(deadline.slack_s))
                    ready.append(reply)
        finally:
            due.set()

    collecting = asyncio.create_task(collect())
    try:
        while ready or not collecting.done():
            send_within(heartbeat_interval_s(deadline.slack_s) if is_watched() else heartbeat_s)
            await due.wait()
            due.clear()
            cancel_timers()
            bundle, ready[:] = joined(ready, sample_rate), ()
            if samples := sum(len(one.samples) for one in bundle if isinstance(one, Audio)):
                deadline.extend(samples / sample_rate)
            yield bundle
        collecting.result()
    finally:
        cancel_timers()
        if collecting.cancel():
            await asyncio.wait([collecting])
