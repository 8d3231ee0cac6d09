"""Speaking with no server, for `onset say`."""

import asyncio
from collections.abc import Callable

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
    # Bad input is refused before anything loads, and then only the one shard does.
    speaker = Pipeline(catalogue, {}, settings.limits).speaker_for(request)
    embedded = EmbeddedShards([speaker.shard], settings)

    words: list[TimedWord] = []

    async def run() -> None:
        await embedded.start()
        async for event in Pipeline(catalogue, embedded.shards, settings.limits).speak(request):
            if isinstance(event, AudioChunk):
                write(event.data)
            elif isinstance(event, SegmentStarted):
                words.extend(event.words_in_response())

    asyncio.run(run())
    return words
