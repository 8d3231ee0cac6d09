"""`/v1/audio/voices/combine`: a blend of voices as a `.pt` file."""

import asyncio
import re
from typing import Annotated

from fastapi import APIRouter, Request, Response
from pydantic import ConfigDict, Field, RootModel, ValidationError

from serve_app.api.bodies import check_value_count, documented, read_body
from serve_app.api.context import NEEDS_KEY, caller_for, pipeline_of
from serve_app.speech.catalogue import MAX_BLEND_VOICES
from serve_app.speech.errors import InvalidRequestError
from serve_app.speech.request import SpeechRequest
from serve_app.speech.voice_export import export_voice

router = APIRouter(tags=["speech"], dependencies=[NEEDS_KEY])

_Name = Annotated[str, Field(pattern=r"\S")]


class VoicesToCombine(
    RootModel[_Name | Annotated[list[_Name], Field(min_length=1, max_length=MAX_BLEND_VOICES)]]
):
    model_config = ConfigDict(json_schema_extra={"examples": ["af_bella(2)+af_sky(1)"]})


@router.post(
    "/v1/audio/voices/combine", response_class=Response, openapi_extra=documented(VoicesToCombine)
)
async def combine(request: Request) -> Response:
    """A tensor for `torch.load`, in the form of Kokoro's published voices. Nothing is stored."""
    voice = _blend_in(await read_body(request))
    # A text with no words reaches no shard, but applies the key's limits and fills in the log.
    await caller_for(request).preview(SpeechRequest(".", voice))
    speaker = pipeline_of(request).catalogue.speaker(voice, None, None)
    content = await asyncio.to_thread(export_voice, speaker)
    name = re.sub(r"[^A-Za-z0-9_+-]", "_", speaker.name)
    headers = {"Content-Disposition": f'attachment; filename="{name}.pt"'}
    return Response(content, headers=headers, media_type="application/octet-stream")


def _blend_in(body: bytes) -> str:
    check_value_count(body)
    try:
        voices = VoicesToCombine.model_validate_json(body).root
    except ValidationError:
        raise InvalidRequestError(
            'The request must be a JSON string such as "af_bella(2)+af_sky(1)", '
            f"or a list of 1 to {MAX_BLEND_VOICES} voices.",
            "voice",
        ) from None
    return voices if isinstance(voices, str) else "+".join(voices)
