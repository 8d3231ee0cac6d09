"""`/v1/text/preview`: how a text would be read."""

from fastapi import APIRouter, Request
from fastapi.responses import JSONResponse

from serve_app.api.bodies import documented, read_fields, validate
from serve_app.api.context import NEEDS_KEY, caller_for
from serve_app.api.openai_speech import OpenAiSpeech

router = APIRouter(tags=["speech"], dependencies=[NEEDS_KEY])


@router.post("/v1/text/preview", openapi_extra=documented(OpenAiSpeech))
async def preview(request: Request) -> JSONResponse:
    """Each segment as it was written, as it is spoken, and in phonemes. No audio is made."""
    request.state.text_field = "input"
    body = validate(OpenAiSpeech, await read_fields(request))
    return JSONResponse({"segments": await caller_for(request).preview(body.request(body.input))})
