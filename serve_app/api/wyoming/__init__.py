"""Wyoming, Home Assistant's protocol, on a TCP port of its own. It has no keys."""

import asyncio
import uuid
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager, closing, suppress
from importlib.metadata import version
from typing import Any

from pydantic import BaseModel
from starlette.datastructures import State

from serve_app.api.bodies import validate
from serve_app.api.errors import Failure, report
from serve_app.api.outcome import accounted
from serve_app.api.quota_guard import History
from serve_app.api.session import MAX_WAITING_REQUESTS
from serve_app.api.streaming import audio_of, until_first_ends
from serve_app.api.wyoming import wire
from serve_app.settings import Settings
from serve_app.speech.catalogue import Catalogue
from serve_app.speech.errors import InvalidRequestError, TimedOutError
from serve_app.speech.request import SpeechRequest
from serve_app.speech.text_stream import TextStream
from serve_app.telemetry.traces import Trace

_RATE = 24_000
_SOUND = {"rate": _RATE, "width": 2, "channels": 1}
_VERSION = version("onset-tts")


class _Voice(BaseModel):
    name: str | None = None
    language: str | None = None


class _Start(BaseModel):
    voice: _Voice | None = None


class _Text(_Start):
    text: str


@asynccontextmanager
async def listening(state: State) -> AsyncIterator[None]:
    """`state` is the application's."""
    settings: Settings = state.settings

    async def serve(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with closing(writer):
            await _Connection(state, reader, writer).run()

    # Ingress replicas on one machine share the port.
    host, port, limit = settings.host, settings.wyoming_port, settings.limits.body_bytes
    server = await asyncio.start_server(serve, host, port, limit=limit, reuse_port=settings.ray)
    with closing(server):
        yield


class _Connection:
    def __init__(
        self, state: State, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
    ) -> None:
        self._state, self._reader, self._writer = state, reader, writer
        self._limits = state.settings.limits
        self._trace = Trace(uuid.uuid4().hex)
        self._waiting: asyncio.Queue[tuple[TextStream, _Voice, bool]] = asyncio.Queue()
        self._open: TextStream | None = None
        self._history = History()

    async def run(self) -> None:
        try:
            self._state.drain.refuse_if_closed()
            async with self._state.drain.waits_for():
                await until_first_ends(self._listen(), self._answer(), self._leave_on_drain())
        except (asyncio.IncompleteReadError, ConnectionError):
            pass
        except Exception as error:
            # The stream has no way to find the start of the next event.
            self._complain(report(error, self._trace.request_id))

    async def _listen(self) -> None:
        while True:
            try:
                async with asyncio.timeout(self._limits.idle_s):
                    kind, data = await wire.read(self._reader, self._limits.body_bytes)
            except TimeoutError:
                if self._open is None:
                    await self._waiting.join()
                raise TimedOutError(f"No event came for {self._limits.idle_s:g} s.") from None
            self._handle(kind, data)
            await self._writer.drain()
            await asyncio.sleep(0)

    def _handle(self, kind: str, data: dict[str, Any]) -> None:
        match kind, self._open:
            case "describe", _:
                self._write("info", {"tts": [_program(self._state.pipeline.catalogue)]})
            case "ping", _:
                self._write("pong", {"text": data.get("text")})
            case "synthesize", None:
                body = validate(_Text, data)
                text_stream = self._begin(body, is_streamed=False)
                text_stream.add(body.text)
                text_stream.finish()
            case "synthesize-start", None:
                self._open = self._begin(validate(_Start, data), is_streamed=True)
            case "synthesize-chunk", TextStream() as text_stream:
                text_stream.add(validate(_Text, data).text)
            case "synthesize-stop", TextStream() as text_stream:
                text_stream.finish()
                self._open = None
            case "synthesize-start" | "synthesize-chunk" | "synthesize-stop", _:
                raise InvalidRequestError(f"{kind} is out of order.")
        # The protocol has others ignored, as is the `synthesize` that repeats a streamed text.

    def _begin(self, body: _Start, *, is_streamed: bool) -> TextStream:
        if self._waiting.qsize() >= MAX_WAITING_REQUESTS:
            raise InvalidRequestError(f"More than {MAX_WAITING_REQUESTS} requests were waiting.")
        text_stream = TextStream(self._limits, by_clause=is_streamed)
        self._waiting.put_nowait((text_stream, body.voice or _Voice(), is_streamed))
        return text_stream

    async def _answer(self) -> None:
        while True:
            await self._speak(*await self._waiting.get())
            self._waiting.task_done()

    async def _speak(self, text_stream: TextStream, voice: _Voice, is_streamed: bool) -> None:
        # A voice has one language, and Home Assistant sends its pipeline's with any.
        fields = SpeechRequest("", voice.name, None if voice.name else voice.language)
        with accounted(self._trace, "TCP", "wyoming", self._state.drain) as (record, ending):
            request = await self._state.pipeline.opening_of(text_stream, fields)
            record.start_clock()
            self._write("audio-start", _SOUND)
            if request:
                events = self._state.desk.serving(None, record, self._history).speak(request)
                async with aclosing(audio_of(events)) as chunks:
                    async for pcm in chunks:
                        ending.status = 200
                        self._write("audio-chunk", _SOUND, pcm)
                        with suppress(ConnectionError):
                            await self._writer.drain()
            ending.complete = True
            self._write("audio-stop", {})
            if is_streamed:
                self._write("synthesize-stopped", {})
        if ending.failure:
            self._complain(ending.failure)

    async def _leave_on_drain(self) -> None:
        await self._state.drain.closed.wait()
        await self._waiting.join()

    def _complain(self, failure: Failure) -> None:
        self._write("error", {"text": failure.message, "code": failure.code})

    def _write(self, kind: str, data: dict[str, Any], payload: bytes = b"") -> None:
        self._writer.write(wire.packed(kind, data, payload))


def _program(catalogue: Catalogue) -> dict[str, Any]:
    def about(name: str, description: str) -> dict[str, Any]:
        credit = {"attribution": {"name": "Onset", "url": ""}, "version": _VERSION}
        return {"name": name, "description": description, "installed": True, **credit}

    voices = [
        about(v["id"], v["name"]) | {"languages": v["languages"]} for v in catalogue.listing()
    ]
    return about("onset", "Onset") | {"voices": voices, "supports_synthesize_streaming": True}
