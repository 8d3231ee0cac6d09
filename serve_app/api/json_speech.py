"""The dialect whose requests have `text`: audio inside JSON, over HTTP and on `/v1/tts/stream`."""

import base64
from collections.abc import AsyncGenerator
from typing import Annotated, Any, Literal

from fastapi import APIRouter, WebSocket
from pydantic import ConfigDict

from serve_app.api.bodies import (
    ANY_CASE,
    Cache,
    OutputFields,
    SampleRate,
    Speed,
    TextFields,
    VoiceName,
    validate,
)
from serve_app.api.connection import Fields, WebSocketConnection
from serve_app.api.context import NEEDS_KEY
from serve_app.api.errors import Failure
from serve_app.api.session import SocketSession, SocketUtterance
from serve_app.api.streaming import LiveResponse
from serve_app.audio.formats import AudioFormat, format_name
from serve_app.speech.events import AudioChunk, Finished, SpeechEvent, Synthesiser
from serve_app.speech.recording import in_turns, record
from serve_app.speech.request import SpeechRequest

router = APIRouter(dependencies=[NEEDS_KEY])


class TextSpeech(OutputFields, TextFields):
    model_config = ConfigDict(
        title="JSON form",
        json_schema_extra={"examples": [{"text": "你好。", "language": "zh", "format": "wav"}]},
    )

    text: str
    voice: VoiceName = None
    language: str | None = None
    speed: Speed = 1.0
    format: Annotated[Literal["wav", "ogg", "pcm"], ANY_CASE] = "wav"
    sample_rate: SampleRate = 24_000
    cache: Cache = None

    def request(self) -> SpeechRequest:
        format = AudioFormat(format_name(self.format))
        sound = (self.voice, self.language, self.speed, format, self.sample_rate)
        return self.with_output(self.with_reading(SpeechRequest(self.text, *sound, self.cache)))

    def summary(self, duration_s: float, request_id: str) -> dict[str, Any]:
        return {
            "format": self.format,
            "sample_rate": self.request().format.coded_rate(self.sample_rate),
            "duration_s": round(duration_s, 3),
            "request_id": request_id,
        }


def respond(body: TextSpeech, pipeline: Synthesiser, request_id: str) -> LiveResponse:
    async def document() -> AsyncGenerator[bytes]:
        async with record(pipeline, body.request()) as recording:
            summary = body.summary(recording.duration_s, request_id)
            async for part in in_turns(recording.in_json(summary, "audio_base64")):
                yield part

    return LiveResponse(document(), "application/json")


@router.websocket("/v1/tts/stream")
async def json_socket(socket: WebSocket) -> None:
    await _Session(WebSocketConnection(socket)).run()


class _Session(SocketSession):
    async def on_message(self, fields: Fields) -> None:
        if fields.get("type") == "input.cancel":
            await self.cancel()
        else:
            self.start(_Answer(self, fields))

    def on_error(self, failure: Failure) -> None:
        """The error waits behind earlier answers, since only order ties answers to requests."""
        self.start(_Answer(self, {}, failure))


class _Answer(SocketUtterance):
    def __init__(
        self, session: SocketSession, fields: Fields, failure: Failure | None = None
    ) -> None:
        super().__init__(session)
        self._fields, self._failure = fields, failure

    async def run(self) -> None:
        await (self.on_error(self._failure) if self._failure else super().run())

    async def request(self) -> SpeechRequest:
        self._body = validate(TextSpeech, self._fields)
        return self._body.request()

    async def on_event(self, event: SpeechEvent) -> None:
        if isinstance(event, AudioChunk):
            self.post({"type": "audio", "data": base64.b64encode(event.data).decode()})

    def on_complete(self, finished: Finished) -> None:
        summary = self._body.summary(finished.duration_s, self.session.connection.trace.request_id)
        summary |= finished.report | self.log_fields.origin
        self.post({"type": "end", **summary, "finish_reason": "complete"})

    def on_cancel(self) -> None:
        self.post({"type": "end", "finish_reason": "cancelled"})
