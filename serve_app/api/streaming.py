"""A streaming response that gives an early failure its own status, and stops on a hang-up."""

import asyncio
from collections.abc import AsyncGenerator, Coroutine, Mapping
from contextlib import aclosing
from typing import Any

from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from serve_app.speech.events import AudioChunk, SpeechEvent

_UNBUFFERED = {"X-Accel-Buffering": "no", "Cache-Control": "no-store"}


class LiveResponse(Response):
    """Sends the status with the first bytes. Of a body's events, it sends only the audio."""

    def __init__(
        self,
        body: AsyncGenerator[bytes | SpeechEvent],
        media_type: str,
        headers: Mapping[str, str] | None = None,
    ) -> None:
        self._chunks = body
        self.status_code = 200
        self.media_type = media_type
        self.background = None
        self.init_headers({**_UNBUFFERED, **(headers or {})})

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await until_first_ends(self._send(send), hang_up(receive))

    async def _send(self, send: Send) -> None:
        async with aclosing(self._chunks):
            chunk = await self._next_chunk()
            await send({"type": "http.response.start", "status": 200, "headers": self.raw_headers})
            while chunk is not None:
                await send({"type": "http.response.body", "body": chunk, "more_body": True})
                chunk = await self._next_chunk()
        await send({"type": "http.response.body", "body": b""})

    async def _next_chunk(self) -> bytes | None:
        async for item in self._chunks:
            if isinstance(item, bytes | AudioChunk):
                return item if isinstance(item, bytes) else item.data
        return None


async def hang_up(receive: Receive) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass


async def until_first_ends(*coroutines: Coroutine[Any, Any, None]) -> None:
    """Runs them together until one ends, cancels the others, and raises if that one did."""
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
