"""Speaking with no server, for `onset say` and `onset preview`."""

import asyncio
from collections.abc import Callable
from dataclasses import asdict
from typing import Any

from serve_app.settings import Settings
from serve_app.shards.replica import EmbeddedShards
from serve_app.speech.catalogue import Catalogue
from serve_app.speech.events import AudioChunk, SegmentStarted, TimedWord
from serve_app.speech.pipeline import Pipeline
from serve_app.speech.request import SpeechRequest


def speak(
    settings: Settings,
    catalogue: Catalogue,
    request: SpeechRequest,
    write: Callable[[bytes], object],
) -> list[TimedWord]:
    words: list[TimedWord] = []

    async def run() -> None:
        async for event in (await _pipeline(settings, catalogue, request)).speak(request):
            if isinstance(event, AudioChunk):
                write(event.data)
            elif isinstance(event, SegmentStarted):
                words.extend(event.words_in_response())

    asyncio.run(run())
    return words


def preview(
    settings: Settings, catalogue: Catalogue, request: SpeechRequest
) -> list[dict[str, Any]]:
    async def run() -> list[dict[str, Any]]:
        pipeline = await _pipeline(settings, catalogue, request)
        return list(map(asdict, await pipeline.preview(request)))

    return asyncio.run(run())


async def _pipeline(settings: Settings, catalogue: Catalogue, request: SpeechRequest) -> Pipeline:
    """Bad input is refused before anything loads, and then only what the text needs does."""
    speakers = Pipeline(catalogue, {}, settings.limits).director_for(request).speakers
    speakers += tuple(filter(None, map(catalogue.fallback_for, speakers)))
    plans = [speaker.shard.only(speaker.language) for speaker in speakers]
    embedded = EmbeddedShards(plans, settings)
    await embedded.start()
    return Pipeline(catalogue, embedded.shards, settings.limits)
