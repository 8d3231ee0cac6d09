"""Runs one request in this process, for the commands that are given no `--url`."""

import asyncio
from collections.abc import Callable
from typing import Any

from onset_tts.local import LocalPipeline
from serve_app.settings import Settings
from serve_app.speech.catalogue import Catalogue
from serve_app.speech.events import AudioChunk, SegmentStarted, TimedWord
from serve_app.speech.request import SpeechRequest


def speak(
    settings: Settings,
    catalogue: Catalogue,
    request: SpeechRequest,
    write: Callable[[bytes], object],
) -> list[TimedWord]:
    words: list[TimedWord] = []

    async def run() -> None:
        async for event in LocalPipeline(settings, catalogue, [request]).speak(request):
            if isinstance(event, AudioChunk):
                write(event.data)
            elif isinstance(event, SegmentStarted):
                words.extend(event.words_in_response())

    asyncio.run(run())
    return words


def preview(
    settings: Settings, catalogue: Catalogue, request: SpeechRequest
) -> list[dict[str, Any]]:
    return asyncio.run(LocalPipeline(settings, catalogue, [request]).preview(request))
