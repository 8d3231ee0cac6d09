"""Kokoro-FastAPI's `/dev/captioned_speech`: audio in JSON, with the times of its words."""

import asyncio
import base64
import json
from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import replace
from typing import Any

from fastapi import APIRouter, Request, Response

from serve_app.api.bodies import documented, read_fields, validate
from serve_app.api.context import NEEDS_KEY, caller_for
from serve_app.api.openai_speech import OpenAiSpeech
from serve_app.api.streaming import LiveResponse
from serve_app.speech.events import AudioChunk, SegmentStarted, Synthesiser, TimedWord
from serve_app.speech.recording import in_turns, record
from serve_app.speech.request import SpeechRequest

router = APIRouter(tags=["speech"], dependencies=[NEEDS_KEY])


class CaptionedSpeech(OpenAiSpeech):
    return_timestamps: bool = True


@router.post(
    "/dev/captioned_speech", response_class=Response, openapi_extra=documented(CaptionedSpeech)
)
async def captioned_speech(request: Request) -> Response:
    """A JSON object on each line, with `audio` and `timestamps`. Just one if `stream` is false."""
    request.state.text_field = "input"
    body = validate(CaptionedSpeech, await read_fields(request))
    speech = replace(body.request(body.input), timings=body.return_timestamps)
    answer = _lines if body.stream else _document
    return LiveResponse(answer(caller_for(request), speech), "application/json")


async def _lines(pipeline: Synthesiser, request: SpeechRequest) -> AsyncGenerator[bytes]:
    words: list[TimedWord] = []
    async with aclosing(pipeline.speak(request)) as events:
        async for event in events:
            if isinstance(event, SegmentStarted):
                words += event.words_in_response()
            elif isinstance(event, AudioChunk):
                audio = base64.b64encode(event.data).decode()
                yield f"{json.dumps({**_captions(request, words), 'audio': audio})}\n".encode()
                words = []


async def _document(pipeline: Synthesiser, request: SpeechRequest) -> AsyncGenerator[bytes]:
    async with record(pipeline, request) as recording:
        captions = await asyncio.to_thread(_captions, request, recording.words)
        async for part in in_turns(recording.in_json(captions, "audio")):
            yield part


def _captions(request: SpeechRequest, words: list[TimedWord]) -> dict[str, Any]:
    timestamps = [
        {
            "word": request.text[word.start : word.end],
            "start_time": round(word.start_s, 3),
            "end_time": round(word.end_s, 3),
            "text_start": word.start,
            "text_end": word.end,
        }
        for word in words
    ]
    return {"audio_format": request.format.media_type, "timestamps": timestamps}
