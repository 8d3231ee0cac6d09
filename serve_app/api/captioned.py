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
from serve_app.api.context import NEEDS_KEY
from serve_app.api.kokoro_fastapi.fields import KokoroSpeech
from serve_app.api.kokoro_fastapi.speakers import SpeakerLabels
from serve_app.api.kokoro_fastapi.synthesis import respond_with
from serve_app.api.streaming import LiveResponse
from serve_app.speech.events import AudioChunk, SegmentStarted, Synthesiser, TimedWord
from serve_app.speech.recording import in_turns, record
from serve_app.speech.request import SpeechRequest

router = APIRouter(tags=["speech"], dependencies=[NEEDS_KEY])


class CaptionedSpeech(KokoroSpeech):
    return_timestamps: bool = True


@router.post(
    "/dev/captioned_speech", response_class=Response, openapi_extra=documented(CaptionedSpeech)
)
async def captioned_speech(request: Request) -> Response:
    """A JSON object on each line, with `audio` and `timestamps`. Just one if `stream` is false."""
    request.state.text_field = "input"
    body = validate(CaptionedSpeech, await read_fields(request))

    def respond(pipeline: Synthesiser, speech: SpeechRequest) -> Response:
        answer = _lines if body.stream else _document
        timed = replace(speech, timings=body.return_timestamps)
        return LiveResponse(answer(pipeline, timed), "application/json")

    return await respond_with(request, body, respond)


async def _lines(pipeline: Synthesiser, request: SpeechRequest) -> AsyncGenerator[bytes]:
    words: list[TimedWord] = []
    labels = None
    async with aclosing(pipeline.speak(request)) as events:
        async for event in events:
            if isinstance(event, SegmentStarted):
                words += event.words_in_response()
            elif isinstance(event, AudioChunk):
                labels = labels or await SpeakerLabels.of(request)
                audio = base64.b64encode(event.data).decode()
                line = {**_captions(request, words, labels), "audio": audio}
                yield f"{json.dumps(line)}\n".encode()
                words = []


async def _document(pipeline: Synthesiser, request: SpeechRequest) -> AsyncGenerator[bytes]:
    async with record(pipeline, request) as recording:
        labels = await SpeakerLabels.of(request)
        captions = await asyncio.to_thread(_captions, request, recording.words, labels)
        async for part in in_turns(recording.in_json(captions, "audio")):
            yield part


def _captions(
    request: SpeechRequest, words: list[TimedWord], labels: SpeakerLabels
) -> dict[str, Any]:
    timestamps = [
        {
            "word": request.text[word.start : word.end],
            "start_time": round(word.start_s, 3),
            "end_time": round(word.end_s, 3),
            "text_start": word.start,
            "text_end": word.end,
            **labels.at(word.start),
        }
        for word in words
    ]
    return {"audio_format": request.format.media_type, "timestamps": timestamps}
