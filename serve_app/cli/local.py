"""Runs one request in this process, for the commands that are given no `--url`."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterable, Callable
from contextlib import aclosing
from typing import Any

from engines.contract import Segment
from onset_tts.local import LocalPipeline
from serve_app.cli.event_loop import write_audio
from serve_app.settings import Settings
from serve_app.shards.embedded import EmbeddedShards
from serve_app.shards.interface import Claim, Remainder, Reply
from serve_app.shards.plan import ShardPlan
from serve_app.speech.catalogue import Catalogue
from serve_app.speech.errors import NothingToSayError
from serve_app.speech.events import SpeechEvent, TimedWord
from serve_app.speech.request import SpeechRequest
from serve_app.speech.text_stream import TextStream


def speak(
    settings: Settings,
    catalogue: Catalogue,
    request: SpeechRequest,
    write: Callable[[bytes], object],
) -> list[TimedWord]:
    return write_audio(LocalPipeline(settings, catalogue, [request]).speak(request), write)


def preview(
    settings: Settings, catalogue: Catalogue, request: SpeechRequest
) -> list[dict[str, Any]]:
    return asyncio.run(LocalPipeline(settings, catalogue, [request]).preview(request))


async def speak_pieces(
    settings: Settings,
    catalogue: Catalogue,
    fields: SpeechRequest,
    pieces: AsyncIterable[str],
    *,
    by_clause: bool,
    pause_s: float,
) -> AsyncGenerator[SpeechEvent]:
    """Speaks a text as it arrives. The model loads meanwhile, for the likeliest language."""
    pipeline = LocalPipeline(settings, catalogue).pipeline
    shards = _LazyShards(settings, catalogue)
    pipeline.shards = dict.fromkeys(shards.plans, shards)
    stream = TextStream(settings.limits, fields.text_options, by_clause=by_clause, pause_s=pause_s)
    likely = catalogue.choose(fields.voice, fields.language, "")
    loading = asyncio.create_task(shards.load(likely.shard.name, likely.language))
    feeding = asyncio.create_task(_feed(pieces, stream))
    try:
        # Until the model is ready, a pause in the text is no reason to end a sentence.
        await asyncio.wait([loading, feeding], return_when=asyncio.FIRST_COMPLETED)
        if (request := await pipeline.request_for(stream, fields)) is None:
            raise NothingToSayError
        await loading
        async with aclosing(pipeline.speak(request)) as events:
            async for event in events:
                yield event
    finally:
        feeding.cancel()
        loading.cancel()


async def _feed(pieces: AsyncIterable[str], stream: TextStream) -> None:
    try:
        async for piece in pieces:
            stream.add(piece)
    except Exception as error:
        stream.fail(error)
    else:
        stream.finish()


class _LazyShards:
    """Stands for every shard, and loads a language when a segment first needs it.

    Loading every language at the start would double the wait for the first sound.
    """

    def __init__(self, settings: Settings, catalogue: Catalogue) -> None:
        self.plans = {plan.name: plan for plan in catalogue.plans}
        self._settings = settings
        self._loaded: list[ShardPlan] = []
        self._embedded: EmbeddedShards | None = None
        self._serving: asyncio.Task[None] | None = None

    async def load(self, shard: str, language: str) -> EmbeddedShards:
        plan = self.plans[shard].only(language)
        if self._embedded is None or plan not in self._loaded:
            # An engine takes its languages only as it loads, so a new one replaces it.
            if self._embedded and self._serving:
                self._serving.cancel()
                self._embedded.runner.close()
            self._loaded.append(plan)
            self._embedded = EmbeddedShards(self._loaded, self._settings)
            await self._embedded.start()
            self._serving = asyncio.create_task(self._embedded.keep_alive())
        return self._embedded

    async def ready(self) -> bool:
        return True

    async def synthesise(
        self, segment: Segment, claim: Claim, remainder: Remainder | None = None
    ) -> AsyncGenerator[Reply]:
        shard = (await self.load(claim.shard, segment.language)).shards[claim.shard]
        async with aclosing(shard.synthesise(segment, claim, remainder)) as replies:
            async for reply in replies:
                yield reply

    def release(self, lease: str) -> None:
        for shard in self._embedded.shards.values() if self._embedded else ():
            shard.release(lease)
