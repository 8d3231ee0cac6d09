"""`/api/tts/stream`: small WAV files, for players that can decode only whole ones."""

from collections.abc import AsyncGenerator
from contextlib import aclosing

from fastapi import APIRouter, Request, Response
from pydantic import ConfigDict

from serve_app.api.bodies import (
    Cache,
    Speed,
    TextFields,
    VoiceName,
    documented,
    read_fields,
    validate,
)
from serve_app.api.context import NEEDS_KEY, caller_for
from serve_app.api.streaming import LiveResponse, audio_of
from serve_app.audio.wav import wav_file
from serve_app.speech.request import SpeechRequest

router = APIRouter(tags=["speech"], dependencies=[NEEDS_KEY])


class FramedWavSpeech(TextFields):
    model_config = ConfigDict(json_schema_extra={"examples": [{"text": "Hello there."}]})

    text: str
    voice: VoiceName = None
    language: str | None = None
    speed: Speed = 1.0
    cache: Cache = None


@router.post("/api/tts/stream", response_class=Response, openapi_extra=documented(FramedWavSpeech))
async def framed_wav(request: Request) -> Response:
    """Repeats a 4-byte little-endian length, then a complete WAV of that length."""
    body = validate(FramedWavSpeech, await read_fields(request))
    speech = SpeechRequest(body.text, body.voice, body.language, body.speed, cache=body.cache)
    speech = body.with_reading(speech)

    async def frames() -> AsyncGenerator[bytes]:
        async with aclosing(audio_of(caller_for(request).speak(speech))) as chunks:
            async for pcm in chunks:
                wav = wav_file(pcm, speech.sample_rate)
                yield len(wav).to_bytes(4, "little") + wav

    return LiveResponse(frames(), "application/octet-stream")
