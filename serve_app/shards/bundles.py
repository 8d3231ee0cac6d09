"""Groups a replica's replies into the messages that carry them to an ingress on Ray."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import aclosing, suppress

from serve_app.shards.interface import Reply


async def bundled(
    replies: AsyncGenerator[Reply], heartbeat_s: float = 1
) -> AsyncGenerator[list[Reply]]:
    """Sends all ready replies as one message, since each costs Serve about a millisecond.

    An empty message is a heartbeat, by which the ingress tells a busy replica from a frozen one.
    """
    ready: list[Reply] = []
    changed = asyncio.Event()

    async def collect() -> None:
        async with aclosing(replies):
            async for reply in replies:
                ready.append(reply)
                changed.set()

    collecting = asyncio.create_task(collect())
    collecting.add_done_callback(lambda _: changed.set())
    try:
        while ready or not collecting.done():
            with suppress(TimeoutError):
                async with asyncio.timeout(heartbeat_s):
                    await changed.wait()
            changed.clear()
            bundle, ready[:] = ready.copy(), ()
            yield bundle
        collecting.result()
    finally:
        if collecting.cancel():
            await asyncio.wait([collecting])
