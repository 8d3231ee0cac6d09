"""Wyoming, Home Assistant's protocol, on a TCP port of its own. It has no keys.

An event is a line of JSON, then more JSON and a payload, of the lengths that the line states.
"""

import asyncio
import json
import uuid
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from importlib.metadata import version
from typing import Any, cast

from fastapi import status
from pydantic import BaseModel, NonNegativeInt
from starlette.datastructures import State

from serve_app.api.bodies import check_size, parse_fields, validate
from serve_app.api.connection import Connection, Fields, Message
from serve_app.api.connection_limits import ConnectionPool, LimitedTransport
from serve_app.api.errors import Failure, report
from serve_app.api.session import SocketSession, SocketUtterance
from serve_app.settings import Settings
from serve_app.speech.catalogue import Catalogue
from serve_app.speech.errors import InvalidRequestError, SpeechError, TimedOutError, TooLargeError
from serve_app.speech.events import AudioChunk, Finished, SpeechEvent
from serve_app.speech.request import SpeechRequest
from serve_app.speech.text_stream import TextStream
from serve_app.telemetry.traces import Trace

_SOUND = {"rate": 24_000, "width": 2, "channels": 1}
_PROTOCOL_VERSION = "1.7.0"
"""The first with streamed text."""
_VERSION = version("onset-tts")
_ERROR_CODES = {
    status.WS_1001_GOING_AWAY: TimedOutError.code,
    status.WS_1008_POLICY_VIOLATION: InvalidRequestError.code,
    status.WS_1009_MESSAGE_TOO_BIG: TooLargeError.code,
    status.WS_1011_INTERNAL_ERROR: SpeechError.code,
}
"""TCP has no close codes, so an `error` event says why the connection ends."""


class _Header(BaseModel):
    type: str
    data: Fields = {}
    data_length: NonNegativeInt = 0
    payload_length: NonNegativeInt = 0


class _Voice(BaseModel):
    name: str | None = None
    language: str | None = None


class _Start(BaseModel):
    voice: _Voice | None = None


class _Text(_Start):
    text: str


@asynccontextmanager
async def listening(state: State) -> AsyncIterator[None]:
    """Serves Wyoming during the block. `state` is the application's."""
    settings: Settings = state.settings
    pool = ConnectionPool(settings.limits)

    async def serve(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        assert isinstance(reader, _Reader)
        connection = _TcpConnection(state, reader, writer)
        with closing(writer):
            try:
                state.drain.refuse_if_closed()
                async with state.drain.waits_for():
                    await _Session(connection, reader.transport).run()
            except Exception as error:
                failure = report(error, connection.trace.request_id)
                writer.write(_error(failure.message, failure.code))

    def accept() -> LimitedTransport:
        reader = _Reader(settings.limits.body_bytes)
        return LimitedTransport(pool, asyncio.StreamReaderProtocol(reader, serve))

    # Ingress replicas on one machine share the port.
    server = await asyncio.get_running_loop().create_server(
        accept, settings.host, settings.wyoming_port or 0, reuse_port=settings.ray
    )
    with closing(server):
        yield


class _Reader(asyncio.StreamReader):
    """Reports to its transport how much of an unfinished event it holds."""

    _buffer: bytearray
    _held_bytes = 0

    def set_transport(self, transport: asyncio.BaseTransport) -> None:
        super().set_transport(transport)
        self.transport = cast(LimitedTransport, transport)
        self.transport.explain = lambda error: self.transport.write(_error(str(error), error.code))

    def feed_data(self, data: Any) -> None:
        super().feed_data(data)
        self._held_bytes += len(data)
        self.transport.hold(self._held_bytes)

    def end_event(self) -> None:
        self.transport.end_message()
        self._held_bytes = len(self._buffer)
        if self._held_bytes:
            self.transport.hold(self._held_bytes)


class _TcpConnection(Connection):
    def __init__(self, app: State, reader: _Reader, writer: asyncio.StreamWriter) -> None:
        super().__init__(app, Trace(uuid.uuid4().hex), None, "TCP", "wyoming")
        self._reader, self._writer = reader, writer

    async def receive(self) -> Fields:
        try:
            kind, data = await read(self._reader, self.app.settings.limits.body_bytes)
        except asyncio.IncompleteReadError:
            raise ConnectionResetError from None
        self._reader.end_event()
        return {"type": kind, "data": data}

    async def send(self, message: Message) -> None:
        assert isinstance(message, bytes)
        self._writer.write(message)
        await self._writer.drain()

    async def close(self, code: int, reason: str) -> None:
        if code in _ERROR_CODES:
            self._writer.write(_error(reason, _ERROR_CODES[code]))


class _Session(SocketSession):
    limits_message_rate = False

    def __init__(self, connection: Connection, transport: LimitedTransport) -> None:
        super().__init__(connection)
        self._transport = transport
        self.idle_s = self.limits.idle_s
        self._open: TextStream | None = None

    async def on_message(self, fields: Fields) -> None:
        kind, data = fields["type"], fields["data"]
        match kind, self._open:
            case "describe", _:
                self.post(packed("info", {"tts": [_program(self.pipeline.catalogue)]}))
            case "ping", _:
                self.post(packed("pong", {"text": data.get("text")}))
            case "synthesize", None:
                stream = self._begin(body := validate(_Text, data), is_streamed=False)
                stream.add(body.text)
                stream.finish()
            case "synthesize-start", None:
                self._open = self._begin(validate(_Start, data), is_streamed=True)
            case "synthesize-chunk", TextStream() as stream:
                stream.add(validate(_Text, data).text)
            case "synthesize-stop", TextStream() as stream:
                stream.finish()
                self._open = None
            case "synthesize-start" | "synthesize-chunk" | "synthesize-stop", _:
                raise InvalidRequestError(f"{kind} is out of order.")
        # The protocol says to ignore other events, and a `synthesize` that repeats a streamed text.

    def on_error(self, failure: Failure) -> None:
        """Closes the connection, since the start of the next event cannot be found."""
        if failure.code == TooLargeError.code:
            self.close(failure.message, status.WS_1009_MESSAGE_TOO_BIG)
        else:
            self.close(failure.message)

    async def on_idle(self) -> None:
        if self._open is None:
            await self.until_done()
        await super().on_idle()

    def _begin(self, body: _Start, *, is_streamed: bool) -> TextStream:
        stream = TextStream(self.limits, by_clause=is_streamed)
        self.start(utterance := _Utterance(self, stream, body.voice or _Voice(), is_streamed))
        self._transport.set_busy(True)
        self.utterances[utterance].add_done_callback(
            lambda _: self._transport.set_busy(bool(self.utterances))
        )
        return stream


class _Utterance(SocketUtterance):
    survives_drain = True

    def __init__(
        self, session: SocketSession, stream: TextStream, voice: _Voice, is_streamed: bool
    ) -> None:
        super().__init__(session)
        self._stream, self._is_streamed = stream, is_streamed
        # A voice has one language, but Home Assistant sends its pipeline's with any voice.
        self._fields = SpeechRequest("", voice.name, None if voice.name else voice.language)

    async def request(self) -> SpeechRequest | None:
        request = await self.session.pipeline.request_for(self._stream, self._fields)
        self.post(packed("audio-start", _SOUND))
        return request

    async def on_event(self, event: SpeechEvent) -> None:
        if isinstance(event, AudioChunk):
            self.post(packed("audio-chunk", _SOUND, event.data))

    def on_complete(self, finished: Finished) -> None:
        self.post(packed("audio-stop", {}))
        if self._is_streamed:
            self.post(packed("synthesize-stopped", {}))

    async def on_error(self, failure: Failure) -> None:
        """Closes the connection, since Home Assistant ignores the event and waits for audio."""
        await self.session.post(_error(failure.message, failure.code)).wait()
        self.session.close(failure.message, status.WS_1000_NORMAL_CLOSURE)


def _error(text: str, code: str | None) -> bytes:
    return packed("error", {"text": text, "code": code})


def _program(catalogue: Catalogue) -> Fields:
    def about(name: str, description: str) -> Fields:
        credit = {"attribution": {"name": "Onset", "url": ""}, "version": _VERSION}
        return {"name": name, "description": description, "installed": True, **credit}

    voices = [
        about(v["id"], v["name"]) | {"languages": v["languages"]} for v in catalogue.listing()
    ]
    return about("onset", "Onset") | {"voices": voices, "supports_synthesize_streaming": True}


async def read(reader: asyncio.StreamReader, limit_bytes: int) -> tuple[str, Fields]:
    """An event's type and data. Raises `IncompleteReadError` once the client has left."""
    try:
        header = validate(_Header, parse_fields(await reader.readuntil()))
    except asyncio.LimitOverrunError:
        raise TooLargeError(f"A line is over the limit of {limit_bytes:,} bytes.") from None
    check_size(header.data_length + header.payload_length, limit_bytes)
    more = parse_fields(await reader.readexactly(header.data_length) or b"{}")
    await reader.readexactly(header.payload_length)
    return header.type, header.data | more


def packed(kind: str, data: Fields, payload: bytes = b"") -> bytes:
    body = json.dumps(data).encode()
    header = {"type": kind, "version": _PROTOCOL_VERSION, "data_length": len(body)}
    return f"{json.dumps(header | {'payload_length': len(payload)})}\n".encode() + body + payload
