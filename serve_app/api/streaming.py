"""A streaming response that gives an early failure its own status, and stops on a hang-up."""

import asyncio
from collections.abc import AsyncGenerator, Coroutine, Mapping
from contextlib import aclosing
from typing import Any, Self

from starlette.responses import Response
from starlette.types import Message, Receive, Scope, Send

from serve_app.speech.events import AudioChunk, SpeechEvent

_UNBUFFERED = {"X-Accel-Buffering": "no", "Cache-Control": "no-store"}
_JOINED_BYTES = 1 << 18
"""A response makes no more audio while this much is waiting to be sent."""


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
            first = await self._next_chunk()
            await send({"type": "http.response.start", "status": 200, "headers": self.raw_headers})
            if first is not None:
                await send(_body(first))
            async with _BodyWriter(send) as writer:
                while (chunk := await self._next_chunk()) is not None:
                    await writer.write(chunk)

    async def _next_chunk(self) -> bytes | None:
        async for item in self._chunks:
            if isinstance(item, bytes | AudioChunk):
                return item if isinstance(item, bytes) else item.data
        return None


class _BodyWriter:
    """Joins the chunks that are ready at the same moment, since a write costs more than a copy.

    Leaving the block sends what is left, and ends the body unless the block raised.
    """

    def __init__(self, send: Send) -> None:
        self._send = send
        self._waiting: list[bytes] = []
        self._waiting_bytes = 0
        self._is_complete = False
        self._sending: asyncio.Task[None] | None = None

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, _: object, error: BaseException | None, __: object) -> None:
        if error is None or isinstance(error, Exception):
            self._is_complete = error is None
            await self._start_sending()
        elif self._sending and self._sending.cancel():
            await asyncio.wait([self._sending])

    async def write(self, chunk: bytes) -> None:
        self._waiting.append(chunk)
        self._waiting_bytes += len(chunk)
        # The task runs when the caller next waits for audio, so nothing is held back.
        sending = self._start_sending()
        if self._waiting_bytes >= _JOINED_BYTES:
            await sending

    def _start_sending(self) -> asyncio.Task[None]:
        if self._sending and not self._sending.done():
            return self._sending
        if self._sending:
            self._sending.result()
        self._sending = asyncio.create_task(self._send_waiting())
        return self._sending

    async def _send_waiting(self) -> None:
        while self._waiting:
            chunks, self._waiting, self._waiting_bytes = self._waiting, [], 0
            await self._send(_body(b"".join(chunks)))
        if self._is_complete:
            await self._send({"type": "http.response.body", "body": b""})


def _body(data: bytes) -> Message:
    return {"type": "http.response.body", "body": data, "more_body": True}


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
