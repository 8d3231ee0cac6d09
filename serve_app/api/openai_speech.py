"""OpenAI's speech API: `/v1/audio/speech` with `input`."""

import base64
import json
from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import Annotated, Any, Literal

from pydantic import AliasChoices, ConfigDict, Field, WithJsonSchema, field_validator

from engines.contract import Delivery
from serve_app.api.bodies import (
    ANY_CASE,
    Cache,
    Instructions,
    OutputFields,
    SampleRate,
    Speed,
    TextFields,
    VoiceName,
)
from serve_app.api.streaming import LiveResponse, audio_of
from serve_app.audio.formats import AudioFormat, format_name
from serve_app.speech.events import Synthesiser
from serve_app.speech.recording import whole_file
from serve_app.speech.request import SpeechRequest, default_sample_rate


class SpeechFields(OutputFields, TextFields):
    """How a text is to be said."""

    # The second names are vLLM-Omni's and Kokoro-FastAPI's.
    voice: VoiceName = Field(None, validation_alias=AliasChoices("voice", "speaker"))
    language: str | None = Field(None, validation_alias=AliasChoices("language", "lang_code"))
    speed: Speed = 1.0
    response_format: Annotated[AudioFormat, WithJsonSchema({"enum": list(AudioFormat)})] = (
        AudioFormat.MP3
    )
    sample_rate: SampleRate | None = None
    cache: Cache = None
    instructions: Instructions = None

    @field_validator("response_format", mode="before")
    @classmethod
    def _usual_name(cls, value: Any) -> Any:
        return format_name(value) if isinstance(value, str) else value

    @property
    def rate(self) -> int:
        return self.sample_rate or default_sample_rate(self.response_format)

    def request(self, text: str) -> SpeechRequest:
        sound = (self.voice, self.language, self.speed, self.response_format, self.rate)
        request = SpeechRequest(text, *sound, self.cache, delivery=Delivery(self.instructions))
        return self.with_output(self.with_reading(request))


class OpenAiSpeech(SpeechFields):
    """Other fields, `model` among them, are accepted and have no effect."""

    model_config = ConfigDict(
        title="OpenAI's form",
        json_schema_extra={"examples": [{"input": "Hello there.", "voice": "af_heart"}]},
    )

    input: str
    stream_format: Annotated[Literal["audio", "sse"], ANY_CASE] = "audio"
    stream: bool = Field(True, description="If false, a file waits until it can state its length.")


def respond(
    body: OpenAiSpeech, pipeline: Synthesiser, request: SpeechRequest | None = None
) -> LiveResponse:
    """`request` replaces the body's own, for a dialect that has further fields."""
    format, request = body.response_format, request or body.request(body.input)
    headers = {"X-Sample-Rate": str(format.coded_rate(body.rate))}
    if body.stream_format == "sse":
        return LiveResponse(_server_sent(pipeline, request), "text/event-stream", headers)
    if format.states_length and not body.stream:
        return LiveResponse(whole_file(pipeline, request), format.media_type, headers)
    return LiveResponse(pipeline.speak(request), format.media_type, headers)


async def _server_sent(pipeline: Synthesiser, request: SpeechRequest) -> AsyncGenerator[bytes]:
    async with aclosing(audio_of(pipeline.speak(request))) as chunks:
        async for chunk in chunks:
            yield _event("speech.audio.delta", audio=base64.b64encode(chunk).decode())
    # Characters stand in for tokens, because LiveKit fails on a null usage.
    characters = len(request.text)
    usage = {"input_tokens": characters, "output_tokens": 0, "total_tokens": characters}
    yield _event("speech.audio.done", usage=usage)


def _event(kind: str, **fields: Any) -> bytes:
    return f"event: {kind}\ndata: {json.dumps({'type': kind, **fields})}\n\n".encode()
