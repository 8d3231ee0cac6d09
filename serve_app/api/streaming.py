"""A response that streams, yet reports an early failure properly and stops on a hang-up."""

import asyncio
from collections.abc import AsyncGenerator, Coroutine, Mapping
from contextlib import aclosing
from typing import Any

from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from serve_app.speech.events import AudioChunk, SpeechEvent

_UNBUFFERED = {"X-Accel-Buffering": "no", "Cache-Control": "no-store"}


class LiveResponse(Response):
    """The status waits for the first bytes, so that an error before them can still have its own."""

    def __init__(
        self, body: AsyncGenerator[bytes], media_type: str, headers: Mapping[str, str] | None = None
    ) -> None:
        self._chunks = body
        self.status_code = 200
        self.media_type = media_type
        self.background = None
        self.init_headers({**_UNBUFFERED, **(headers or {})})

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await until_first_ends(self._send(send), hang_up(receive))

    async def _send(self, send: Send) -> None:
        async with aclosing(self._chunks) as chunks:
            chunk = await anext(chunks, None)
            await send({"type": "http.response.start", "status": 200, "headers": self.raw_headers})
            while chunk is not None:
                await send({"type": "http.response.body", "body": chunk, "more_body": True})
                chunk = await anext(chunks, None)
        await send({"type": "http.response.body", "body": b""})


async def hang_up(receive: Receive) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass


async def until_first_ends(*coroutines: Coroutine[Any, Any, None]) -> None:
    """Run them together. When one returns or raises, cancel the others and do the same."""
    tasks = [asyncio.create_task(coroutine) for coroutine in coroutines]
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
    for task in done:
        task.result()


async def audio_of(events: AsyncGenerator[SpeechEvent]) -> AsyncGenerator[bytes]:
    async with aclosing(events):
        async for event in events:
            if isinstance(event, AudioChunk):
                yield event.data
