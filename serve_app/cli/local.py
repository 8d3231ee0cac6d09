"""Speaking with no server."""

import asyncio
from collections.abc import AsyncGenerator, Callable, Sequence
from contextlib import aclosing, suppress
from dataclasses import asdict
from typing import Any

from serve_app.settings import Settings
from serve_app.shards.local_replica import EmbeddedShards
from serve_app.speech.catalogue import Catalogue, Speaker
from serve_app.speech.errors import SpeechError
from serve_app.speech.events import AudioChunk, SegmentStarted, SpeechEvent, TimedWord
from serve_app.speech.pipeline import Pipeline
from serve_app.speech.request import SpeechRequest


class Local:
    """The pipeline in this process. Bad input is refused before anything loads."""

    def __init__(
        self,
        settings: Settings,
        catalogue: Catalogue,
        requests: Sequence[SpeechRequest] | None = None,
        *,
        may_fall_back: bool = True,
    ) -> None:
        """If the `requests` are known, only what they need is loaded."""
        self._settings, self._requests, self._may_fall_back = settings, requests, may_fall_back
        self._checker = Pipeline(catalogue, {}, settings.limits)
        self._loading: asyncio.Task[Pipeline] | None = None

    async def speak(self, request: SpeechRequest) -> AsyncGenerator[SpeechEvent]:
        pipeline = await self._pipeline_for(request)
        async with aclosing(pipeline.speak(request, may_fall_back=self._may_fall_back)) as events:
            async for event in events:
                yield event

    async def preview(self, request: SpeechRequest) -> list[dict[str, Any]]:
        return list(map(asdict, await (await self._pipeline_for(request)).preview(request)))

    async def voices(self) -> list[dict[str, Any]]:
        return self._checker.catalogue.listing()

    async def _pipeline_for(self, request: SpeechRequest) -> Pipeline:
        self._checker.planner_for(request)
        if self._loading is None or (self._loading.done() and self._loading.exception()):
            self._loading = asyncio.create_task(self._load())
        return await asyncio.shield(self._loading)

    async def _load(self) -> Pipeline:
        catalogue = self._checker.catalogue
        speakers: dict[Speaker, None] = {}
        for request in self._requests or ():
            with suppress(SpeechError):
                speakers |= dict.fromkeys(self._checker.planner_for(request).all_speakers)
        if self._may_fall_back:
            speakers |= dict.fromkeys(filter(None, map(catalogue.fallback_for, list(speakers))))
        plans = [speaker.shard.only(speaker.language) for speaker in speakers] or catalogue.plans
        embedded = EmbeddedShards(plans, self._settings)
        await embedded.start()
        self._keeping = asyncio.create_task(embedded.keep_alive())
        return Pipeline(catalogue, embedded.shards, self._settings.limits)


def speak(
    settings: Settings,
    catalogue: Catalogue,
    request: SpeechRequest,
    write: Callable[[bytes], object],
) -> list[TimedWord]:
    words: list[TimedWord] = []

    async def run() -> None:
        async for event in Local(settings, catalogue, [request]).speak(request):
            if isinstance(event, AudioChunk):
                write(event.data)
            elif isinstance(event, SegmentStarted):
                words.extend(event.words_in_response())

    asyncio.run(run())
    return words


def preview(
    settings: Settings, catalogue: Catalogue, request: SpeechRequest
) -> list[dict[str, Any]]:
    return asyncio.run(Local(settings, catalogue, [request]).preview(request))
