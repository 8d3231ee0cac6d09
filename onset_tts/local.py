"""The pipeline with its shards in this process. The library and the commands both run on it."""

import asyncio
from collections.abc import AsyncGenerator, Mapping, Sequence
from contextlib import aclosing, suppress
from dataclasses import asdict
from typing import Any

from serve_app.settings import Settings
from serve_app.shards.base_replica import BaseReplica
from serve_app.shards.embedded import EmbeddedShards
from serve_app.speech.catalogue import Catalogue, Speaker
from serve_app.speech.errors import SpeechError
from serve_app.speech.events import SpeechEvent
from serve_app.speech.pipeline import Pipeline
from serve_app.speech.request import SpeechRequest


class LocalPipeline:
    """Loads the models on first use, so bad input is refused before anything loads."""

    def __init__(
        self,
        settings: Settings,
        catalogue: Catalogue,
        requests: Sequence[SpeechRequest] | None = None,
        *,
        may_fall_back: bool = True,
    ) -> None:
        """If all the `requests` are known, only the languages that they need are loaded."""
        self._settings, self._requests, self._may_fall_back = settings, requests, may_fall_back
        self.pipeline = Pipeline(catalogue, {}, settings.limits, loudness=settings.loudness)
        """Has no shards until `load` has finished."""
        self._replicas: Mapping[str, BaseReplica] = {}
        self._loading: asyncio.Task[None] | None = None
        self._serving: asyncio.Task[None] | None = None

    async def speak(self, request: SpeechRequest) -> AsyncGenerator[SpeechEvent]:
        await self.load(request)
        if self.pipeline.catalogue.own and (self._requests or not request.listener):
            await self._calibrate(request)
        events = self.pipeline.speak(request, may_fall_back=self._may_fall_back)
        async with aclosing(events):
            async for event in events:
                yield event

    async def preview(self, request: SpeechRequest) -> list[dict[str, Any]]:
        await self.load(request)
        return list(map(asdict, await self.pipeline.preview(request)))

    async def voices(self) -> list[dict[str, Any]]:
        return self.pipeline.catalogue.listing()

    async def load(self, request: SpeechRequest | None = None) -> None:
        """Checks `request` first. After a failure, the next call tries again."""
        if self._serving and not self._serving.done():
            return
        if request:
            self.pipeline.planner_for(request)
        if self._loading is None or self._loading.done():
            self._loading = asyncio.create_task(self._load())
        await asyncio.shield(self._loading)

    async def close(self) -> None:
        """Frees the models."""
        tasks = [task for task in (self._loading, self._serving) if task and task.cancel()]
        await asyncio.gather(*tasks, return_exceptions=True)
        self._loading = self._serving = None
        self.pipeline.shards = self._replicas = {}

    async def _calibrate(self, request: SpeechRequest) -> None:
        """A command or a script may end before a calibration in the background would."""
        for speaker in self.pipeline.planner_for(request).speakers:
            for voice in speaker.own_voices:
                await self._replicas[speaker.shard.name].calibrate(voice)

    async def _load(self) -> None:
        catalogue = self.pipeline.catalogue
        speakers: dict[Speaker, None] = {}
        for request in self._requests or ():
            with suppress(SpeechError):
                speakers |= dict.fromkeys(self.pipeline.planner_for(request).all_speakers)
        if self._may_fall_back:
            speakers |= dict.fromkeys(filter(None, map(catalogue.fallback_for, list(speakers))))
        plans = [speaker.shard.only(speaker.language) for speaker in speakers] or catalogue.plans
        embedded = EmbeddedShards(plans, self._settings)
        await embedded.start()
        if not speakers:
            await asyncio.to_thread(catalogue.warm_up)
        self.pipeline.shards = self._replicas = embedded.shards
        self._serving = asyncio.create_task(_serve(embedded))


async def _serve(embedded: EmbeddedShards) -> None:
    try:
        await embedded.keep_alive()
    finally:
        embedded.runner.close()
