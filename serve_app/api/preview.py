"""`/v1/text/preview`: why a text is said as it is."""

from fastapi import APIRouter, Request
from fastapi.responses import JSONResponse

from serve_app.api.bodies import documented, read_fields, validate
from serve_app.api.context import NEEDS_KEY, preview_for
from serve_app.api.openai_speech import OpenAiSpeech

router = APIRouter(tags=["speech"], dependencies=[NEEDS_KEY])


@router.post("/v1/text/preview", openapi_extra=documented(OpenAiSpeech))
async def preview(request: Request) -> JSONResponse:
    """Each segment as it was written, as it is spoken, and in phonemes. No audio is made."""
    request.state.text_field = "input"
    body = validate(OpenAiSpeech, await read_fields(request))
    return JSONResponse({"segments": await preview_for(request, body.request(body.input))})
