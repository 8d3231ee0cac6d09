"""`/v1/audio/speech`, where the name of the text field chooses between two dialects."""

from functools import partial

from fastapi import APIRouter, Request, Response

from serve_app.api import json_speech, openai_speech
from serve_app.api.bodies import documented, read_fields, validate
from serve_app.api.context import NEEDS_KEY, caller_for
from serve_app.api.kokoro_fastapi.fields import KokoroSpeech
from serve_app.api.kokoro_fastapi.synthesis import respond_with

router = APIRouter(tags=["speech"], dependencies=[NEEDS_KEY])


@router.post(
    "/v1/audio/speech",
    response_class=Response,
    openapi_extra=documented(KokoroSpeech, json_speech.TextSpeech),
)
async def speech(request: Request) -> Response:
    """With `input`, streams audio as OpenAI does. With `text`, answers with JSON."""
    fields = await read_fields(request)
    if "text" in fields and "input" not in fields:
        body = validate(json_speech.TextSpeech, fields)
        return json_speech.respond(body, caller_for(request), request.state.request_id)
    request.state.text_field = "input"
    spoken = validate(KokoroSpeech, fields)
    return await respond_with(request, spoken, partial(openai_speech.respond, spoken))
