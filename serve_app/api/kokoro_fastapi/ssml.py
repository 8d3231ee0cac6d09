"""`/dev/ssml`: which SSML is obeyed, and a check of a document."""

from typing import Any

from fastapi import APIRouter, Request
from pydantic import BaseModel, ConfigDict

from serve_app.api.bodies import VoiceName, documented, read_fields, validate
from serve_app.api.context import NEEDS_KEY, caller_for
from serve_app.audio.formats import MAX_SPEED, MIN_SPEED
from serve_app.speech.request import SpeechRequest
from serve_app.text.markup.controls import RATES, STRENGTHS_S

router = APIRouter(tags=["speech"])

_ELEMENTS = {
    "speak": "Holds the document",
    "break": "Inserts silence, by `time` or `strength`",
    "voice": "Switches to the voice with this `name` or `gender`",
    "lang": "Switches to a voice of the language `xml:lang`",
    "prosody": "Multiplies the speed by `rate`",
    "phoneme": "Says `ph`, in IPA, ARPAbet or pinyin",
    "sub": "Says `alias`",
    "say-as": "Reads its text as `interpret-as` names",
    "p": "Adds the pause of a paragraph",
    "s": "Adds the pause of a sentence",
}
_IGNORED = ("audio", "bookmark", "emphasis", "mark", "token", "w")


class SsmlDocument(BaseModel):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"text": '<speak>One. <break time="1s"/> Two.</speak>'}]}
    )

    text: str
    voice: VoiceName = None


@router.get("/dev/ssml")
async def capabilities() -> dict[str, Any]:
    """The elements that the speech routes obey, and those whose text they only read."""
    return {
        "elements": _ELEMENTS,
        "ignored": _IGNORED,
        "break_strengths": STRENGTHS_S,
        "prosody_rates": RATES,
        "rate_range": (MIN_SPEED, MAX_SPEED),
    }


@router.post("/dev/ssml", dependencies=[NEEDS_KEY], openapi_extra=documented(SsmlDocument))
async def check(request: Request) -> dict[str, str]:
    """Returns the document as it is, since the speech routes read SSML, or else its first error."""
    body = validate(SsmlDocument, await read_fields(request))
    await caller_for(request).preview(SpeechRequest(body.text, body.voice))
    return {"text": body.text}
