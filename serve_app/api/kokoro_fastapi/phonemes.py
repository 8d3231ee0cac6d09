"""`/dev/phonemize` and `/dev/generate_from_phonemes`: text to phonemes, and those to audio."""

from dataclasses import replace
from typing import Any

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, ConfigDict

from serve_app.api.bodies import VoiceName, documented, read_fields, validate
from serve_app.api.context import NEEDS_KEY, caller_for
from serve_app.api.streaming import LiveResponse
from serve_app.audio.formats import AudioFormat
from serve_app.speech.errors import InvalidRequestError
from serve_app.speech.request import SpeechRequest
from serve_app.text.options import ALL_ON, DialectOptions

router = APIRouter(tags=["speech"], dependencies=[NEEDS_KEY])

_ALL_OFF: dict[str, Any] = dict.fromkeys(vars(ALL_ON), False)
_ONLY_PHONEMES = replace(DialectOptions(**_ALL_OFF), phonemes=True)


class TextToPhonemize(BaseModel):
    model_config = ConfigDict(json_schema_extra={"examples": [{"text": "Hello there."}]})

    text: str
    language: str = "a"


class PhonemesToSay(BaseModel):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"phonemes": "həlˈO ðˈɛɹ.", "voice": "af_heart"}]}
    )

    phonemes: str
    voice: VoiceName = None


@router.post("/dev/phonemize", openapi_extra=documented(TextToPhonemize))
async def phonemize(request: Request) -> dict[str, Any]:
    """The phonemes that the language's first voice would say. `tokens` is always empty."""
    body = validate(TextToPhonemize, await read_fields(request))
    segments = await caller_for(request).preview(SpeechRequest(body.text, None, body.language))
    for segment in segments:
        if segment["phonemes"] is None:
            message = f"The voice {segment['voice']} does not report its phonemes."
            raise InvalidRequestError(message, "language")
    phonemes = " ".join(segment["phonemes"] for segment in segments if segment["phonemes"])
    return {"phonemes": phonemes, "tokens": []}


@router.post(
    "/dev/generate_from_phonemes", response_class=Response, openapi_extra=documented(PhonemesToSay)
)
async def generate_from_phonemes(request: Request) -> Response:
    """Streams a WAV of phonemes that are in the model's own alphabet."""
    request.state.text_field = "phonemes"
    body = validate(PhonemesToSay, await read_fields(request))
    speech = SpeechRequest(
        body.phonemes, body.voice, format=AudioFormat.WAV, text_options=_ONLY_PHONEMES
    )
    return LiveResponse(caller_for(request).speak(speech), speech.format.media_type)
