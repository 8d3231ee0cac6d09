"""`/dev/dialogue`: several speakers in one response."""

import asyncio
from functools import partial
from typing import Annotated

from fastapi import APIRouter, Request, Response
from pydantic import AliasChoices, BaseModel, ConfigDict, Field, StringConstraints

from serve_app.api import openai_speech
from serve_app.api.bodies import documented, read_fields, validate
from serve_app.api.context import NEEDS_KEY, pipeline_of
from serve_app.api.kokoro_fastapi.fields import MAX_TAG_VOICES, KokoroSpeech, VoiceNames
from serve_app.api.kokoro_fastapi.synthesis import respond_with
from serve_app.speech.catalogue import Catalogue
from serve_app.speech.errors import InvalidRequestError
from serve_app.text.markup.voice_tags import VOICE_NAME, names_in

router = APIRouter(tags=["speech"], dependencies=[NEEDS_KEY])

MAX_TURNS = 5000


class Turn(BaseModel):
    voice: Annotated[
        str,
        StringConstraints(strip_whitespace=True, pattern=f"^{VOICE_NAME}$"),
        Field(validation_alias=AliasChoices("voice", "voice_id")),
    ]
    text: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class Dialogue(BaseModel):
    """It also takes the fields of `/v1/audio/speech`, except `input` and `voice`."""

    model_config = ConfigDict(
        json_schema_extra={
            "examples": [
                {
                    "turns": [
                        {"voice": "af_heart", "text": "Ready?"},
                        {"voice": "am_michael", "text": "Yes."},
                    ]
                }
            ]
        }
    )

    turns: list[Turn] = Field(
        min_length=1, max_length=MAX_TURNS, validation_alias=AliasChoices("turns", "inputs")
    )
    pause_between_turns: float = Field(0, ge=0, le=10, description="In seconds.")

    def tagged_text(self) -> str:
        pause = f" [pause:{self.pause_between_turns:.3f}s] " if self.pause_between_turns else " "
        return pause.join(f"[voice:{turn.voice}] {turn.text}" for turn in self.turns)


@router.post("/dev/dialogue", response_class=Response, openapi_extra=documented(Dialogue))
async def dialogue(request: Request) -> Response:
    """Says each turn in its own voice, as one stream."""
    request.state.text_field = "turns"
    fields = await read_fields(request)
    script = validate(Dialogue, fields)
    as_speech = {"input": script.tagged_text(), "voice": script.turns[0].voice}
    body = validate(KokoroSpeech, fields | as_speech | {"allow_voice_tags": True})
    await asyncio.to_thread(_check_voices, body, pipeline_of(request).catalogue)
    return await respond_with(request, body, partial(openai_speech.respond, body))


def _check_voices(body: KokoroSpeech, catalogue: Catalogue) -> None:
    """Refuses a voice whose tag would be read aloud."""
    if len(names := names_in(body.input)) > MAX_TAG_VOICES:
        raise InvalidRequestError(f"A dialogue has at most {MAX_TAG_VOICES} voices.", "turns")
    voices = VoiceNames(body.voice_aliases, catalogue)
    for name in names:
        catalogue.speaker(voices.resolve(name).voice, None, None)
