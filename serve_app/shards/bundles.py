"""A replica's replies, as the messages that carry them to an ingress on Ray."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import aclosing, suppress

from serve_app.shards.interface import Reply


async def bundled(
    replies: AsyncGenerator[Reply], pulse_s: float = 1
) -> AsyncGenerator[list[Reply]]:
    """All that is ready goes as one message, since each costs Serve about a millisecond.

    An empty one is a pulse. Without those, busy and frozen would look alike.
    """
    ready: list[Reply] = []
    news = asyncio.Event()

    async def collect() -> None:
        async with aclosing(replies):
            async for reply in replies:
                ready.append(reply)
                news.set()

    collecting = asyncio.create_task(collect())
    collecting.add_done_callback(lambda _: news.set())
    try:
        while ready or not collecting.done():
            with suppress(TimeoutError):
                async with asyncio.timeout(pulse_s):
                    await news.wait()
            news.clear()
            bundle, ready[:] = ready.copy(), ()
            yield bundle
        collecting.result()
    finally:
        if collecting.cancel():
            await asyncio.wait([collecting])
