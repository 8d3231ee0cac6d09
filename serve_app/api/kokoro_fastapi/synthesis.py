"""Speaks a request with Kokoro-FastAPI's fields, for each of the routes that take them."""

import asyncio
from collections.abc import Callable

from fastapi import Request, Response

from serve_app.api.context import caller_for, pipeline_of, settings_of
from serve_app.api.kokoro_fastapi.downloads import with_download
from serve_app.api.kokoro_fastapi.fields import KokoroSpeech
from serve_app.speech.errors import check_length
from serve_app.speech.events import Synthesiser
from serve_app.speech.request import SpeechRequest


async def respond_with(
    request: Request, body: KokoroSpeech, respond: Callable[[Synthesiser, SpeechRequest], Response]
) -> Response:
    """`respond` puts the speech in the route's own form."""
    speech, catalogue = body.request(body.input), pipeline_of(request).catalogue
    if body.allow_voice_tags:
        check_length(speech.text, settings_of(request).limits.text_chars)
        speech = await asyncio.to_thread(body.adjust, speech, catalogue)
    else:
        speech = body.adjust(speech, catalogue)
    pipeline, headers = with_download(request, body, caller_for(request))
    response = respond(pipeline, speech)
    response.headers.update(headers)
    return response
