"""The client. It keeps one socket open between utterances, and reconnects if that is lost."""

import asyncio
import json
import random
import time
from collections.abc import AsyncGenerator, AsyncIterable, AsyncIterator
from contextlib import aclosing, suppress
from typing import Any, Self

from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import ConnectionClosed, InvalidMessage, InvalidStatus

from onset_client.checker import Checker
from onset_client.events import Discard, Event, SentenceDone, ServerError
from onset_client.timeline import Timeline

_PASSING_STATUSES = (429, 502, 503, 504)
_LOST = (ConnectionClosed, InvalidMessage, OSError)
_FIRST_WAIT_S, _LONGEST_WAIT_S = 0.05, 2
_CANCEL_S = 1


class Client:
    def __init__(
        self,
        url: str = "http://127.0.0.1:8000",
        api_key: str | None = None,
        *,
        patience_s: float = 30,
        ping_s: float = 3,
        **config: Any,
    ) -> None:
        """`config` holds fields of `session.config`. By default, audio is streamed PCM.

        The client reconnects if a ping has no answer for `ping_s`. After a failure it retries the
        utterance, and raises if no sentence has finished within `patience_s`.
        """
        base = url.replace("http", "ws", 1).rstrip("/").removesuffix("/v1")
        self._url = f"{base}/v1/audio/speech/stream"
        self._headers = {"Authorization": f"Bearer {api_key}"} if api_key else {}
        self._config = {"response_format": "pcm", "stream_audio": True, **config}
        self._patience_s, self._ping_s = patience_s, ping_s
        self._socket: ClientConnection | None = None
        self._speaking = asyncio.Lock()

    async def __aenter__(self) -> Self:
        await self._connected()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        socket, self._socket = self._socket, None
        if socket:
            await socket.close()

    async def speak(
        self, text: str | AsyncIterable[str], timeline: Timeline | None = None
    ) -> AsyncGenerator[Event]:
        """Yields the events of one utterance. Close the generator (see `aclosing`) to interrupt.

        A `timeline` records the events, and can then tell what had been heard at any point.
        """
        if timeline:
            timeline._begin()
        async with self._speaking, aclosing(_Text(text)) as source:
            async with aclosing(self._attempts(source)) as events:
                async for event in events:
                    if timeline:
                        timeline._record(event, source.text)
                    yield event
            await source.reading
            if timeline:
                timeline._end(source.text)

    async def report(self, first_playback_s: float | None, underruns: int = 0) -> None:
        """Sends the last utterance's playback figures to the server. Call once, after `speak`."""
        first_ms = None if first_playback_s is None else first_playback_s * 1000
        async with self._speaking:
            with suppress(*_LOST, ServerError):
                if self._socket:
                    await _confirmed(
                        self._socket,
                        "playback.report",
                        first_playback_ms=first_ms,
                        underruns=underruns,
                    )

    async def _attempts(self, source: "_Text") -> AsyncGenerator[Event]:
        """Speaks the text, and after a failure resumes at the first unfinished sentence."""
        offset, wait_s, give_up_at = 0, _FIRST_WAIT_S, None
        while True:
            checker = Checker(offset)
            try:
                async with aclosing(self._attempt(source, checker)) as events:
                    async for event in events:
                        if isinstance(event, SentenceDone):
                            wait_s, give_up_at = _FIRST_WAIT_S, None
                        yield event
                return
            except (*_LOST, ServerError) as error:
                if checker.sentence:
                    yield Discard()
                refused = isinstance(error, ServerError) and error
                pause_s = (refused and refused.retry_after_s) or random.uniform(0, wait_s)
                give_up_at = give_up_at or time.monotonic() + self._patience_s
                is_final = refused and refused.status not in _PASSING_STATUSES
                if is_final or time.monotonic() + pause_s > give_up_at:
                    raise
            await asyncio.sleep(pause_s)
            offset, wait_s = checker.finished_chars, min(2 * wait_s, _LONGEST_WAIT_S)

    async def _attempt(self, source: "_Text", checker: Checker) -> AsyncGenerator[Event]:
        socket = await self._connected()
        sending = asyncio.create_task(_write(socket, source, checker.finished_chars))
        try:
            while not checker.is_done:
                for event in checker.read(await _receive(socket)):
                    yield event
        finally:
            sending.cancel()
            if not checker.is_done:
                await self._abandon(socket)

    async def _abandon(self, socket: ClientConnection) -> None:
        """Cancels the utterance so that the socket can be reused, or drops it if that fails."""
        self._socket = None
        try:
            with suppress(*_LOST):
                async with asyncio.timeout(_CANCEL_S):
                    await _confirmed(socket, "input.cancel", strictly=False)
                self._socket = socket
        finally:
            if self._socket is None:
                socket.transport.abort()

    async def _connected(self) -> ClientConnection:
        if self._socket is None:
            pings = {"ping_interval": self._ping_s, "ping_timeout": self._ping_s}
            try:
                socket = await connect(
                    self._url,
                    additional_headers=self._headers,
                    compression=None,
                    max_size=None,
                    # A full queue would stop the answers to pings from being read.
                    max_queue=None,
                    close_timeout=_CANCEL_S,
                    **pings,  # type: ignore[arg-type]
                )
            except InvalidStatus as error:
                raise ServerError(str(error), error.response.status_code) from None
            try:
                await _confirmed(socket, "session.config", **self._config)
            except BaseException:
                socket.transport.abort()
                raise
            self._socket = socket
        return self._socket


class _Text:
    """Buffers the whole input text, since any of it may have to be sent again on a retry."""

    def __init__(self, source: str | AsyncIterable[str]) -> None:
        self.text = ""
        self._changed = asyncio.Event()
        self.reading = asyncio.create_task(self._read(source))
        self.reading.add_done_callback(lambda _: self._changed.set())

    async def after(self, offset: int) -> AsyncIterator[str]:
        while offset < len(self.text) or not self.reading.done():
            if more := self.text[offset:]:
                offset += len(more)
                yield more
            else:
                self._changed.clear()
                await self._changed.wait()

    async def aclose(self) -> None:
        self.reading.cancel()

    async def _read(self, source: str | AsyncIterable[str]) -> None:
        if isinstance(source, str):
            self.text = source
            return
        async for token in source:
            self.text += token
            self._changed.set()


async def _write(socket: ClientConnection, source: _Text, offset: int) -> None:
    with suppress(ConnectionClosed):
        async for text in source.after(offset):
            await _send(socket, "input.text", text=text)
        await _send(socket, "input.done")


async def _confirmed(
    socket: ClientConnection, kind: str, *, strictly: bool = True, **fields: Any
) -> None:
    """Sends a message and a ping. Replies come in order, so reading to the pong consumes them."""
    await _send(socket, kind, **fields)
    await _send(socket, "ping")
    errors = []
    while (message := await _receive(socket)) != {"type": "pong"}:
        if isinstance(message, dict) and message["type"] == "error":
            errors.append(ServerError(message["message"], message["status"]))
    if errors and strictly:
        raise errors[0]


async def _send(socket: ClientConnection, kind: str, **fields: Any) -> None:
    await socket.send(json.dumps({"type": kind, **fields}))


async def _receive(socket: ClientConnection) -> bytes | dict[str, Any]:
    message = await socket.recv()
    return message if isinstance(message, bytes) else dict(json.loads(message))
