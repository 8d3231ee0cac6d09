"""Text to encoded audio: check, look in the cache, narrate, encode."""

import asyncio
from collections.abc import AsyncGenerator, Mapping
from contextlib import aclosing, closing
from dataclasses import replace
from functools import partial

import numpy as np

from serve_app.audio.encoder import Encoder
from serve_app.settings import Limits
from serve_app.shards.interface import Shard
from serve_app.speech.cache.entries import key_for
from serve_app.speech.cache.prompt_cache import LONGEST_PROMPT_S, PromptCache
from serve_app.speech.catalogue import Catalogue, Speaker
from serve_app.speech.errors import NothingToSayError, TooLargeError
from serve_app.speech.events import AudioChunk, Finished, SpeechEvent
from serve_app.speech.failover import FailoverStream, Quarantine
from serve_app.speech.narration import Narration
from serve_app.speech.planner import SegmentPlanner, awaits_language
from serve_app.speech.preview import MAX_PREVIEW_CHARS, Previewed, preview
from serve_app.speech.request import SpeechRequest
from serve_app.speech.text_stream import TextStream
from serve_app.telemetry.request_record import RequestRecord

_SHORT_CHARS = 500
"""A longer text is checked on a thread, so as not to hold up the event loop."""


class Pipeline:
    def __init__(
        self,
        catalogue: Catalogue,
        shards: Mapping[str, Shard],
        limits: Limits,
        cache: PromptCache | None = None,
    ) -> None:
        self.catalogue = catalogue
        self.shards = shards
        self.cache = cache
        self._limits = limits
        self._quarantine = Quarantine()

    def speaker_for(self, request: SpeechRequest) -> Speaker:
        """The first. Raises whatever can be known to be wrong without a model."""
        return self.planner_for(request).speakers[0]

    def planner_for(
        self, request: SpeechRequest, expected_language: str | None = None
    ) -> SegmentPlanner:
        check_length(request.text, self._limits.text_chars)
        return SegmentPlanner(request, self.catalogue, self._limits, expected_language)

    async def speak(
        self,
        request: SpeechRequest,
        record: RequestRecord | None = None,
        *,
        may_fall_back: bool = True,
        expected_language: str | None = None,
    ) -> AsyncGenerator[SpeechEvent]:
        """Ends with `Finished` or raises. Closing the generator stops the work.

        A text that does not show its language is taken to be in `expected_language`.
        """
        planner = await self._prepare(
            request, record := record or RequestRecord(), expected_language
        )
        planner.may_fall_back = may_fall_back
        is_fixed = (
            not request.text_stream
            and planner.text_stream.parsed.marks[-1].paused_s < LONGEST_PROMPT_S
        )
        if self.cache and is_fixed and self.cache.wants(request):
            key = key_for(request, *planner.all_speakers, lexicon=self.catalogue.lexicon.version)
            plans = [speaker.shard for speaker in planner.all_speakers]
            seamless = all(plan.capabilities.repeatable and not plan.fallback for plan in plans)
            synthesise = partial(self._synthesise, planner, record)
            events = self.cache.speak(key, request.listener, record, synthesise, seamless=seamless)
        else:
            record.log_fields.cache = "miss"
            events = self._synthesise(planner, record)
        async with aclosing(events):
            async for event in events:
                yield event

    async def preview(
        self, request: SpeechRequest, record: RequestRecord | None = None
    ) -> list[Previewed]:
        check_length(request.text, MAX_PREVIEW_CHARS)
        planner = await self._prepare(request, record := record or RequestRecord())
        return await preview(planner, self._line(planner, record))

    async def opening_of(
        self, text_stream: TextStream, fields: SpeechRequest
    ) -> SpeechRequest | None:
        """Waits until there is something to say, and gives the request for it, with these fields.

        None if the script ends with nothing. A fixed prompt is awaited whole, for the cache's sake.
        """
        if fields.cache:
            await text_stream.finished()
        elif fields.cache is None and self.cache and await text_stream.peek():
            await text_stream.outgrows(self.cache.may_become_listed)
        if (sentence := await text_stream.peek()) is None:
            return None
        await text_stream.outgrows(
            lambda _: awaits_language(self.catalogue, fields, text_stream, sentence)
        )
        whole = replace(fields, text=text_stream.text)
        if text_stream.is_whole and self.cache and self.cache.wants(whole):
            return whole
        return replace(
            fields,
            text=text_stream.parsed.plain[sentence.start : sentence.end],
            text_stream=text_stream,
        )

    async def _prepare(
        self, request: SpeechRequest, record: RequestRecord, expected_language: str | None = None
    ) -> SegmentPlanner:
        if len(request.text) <= _SHORT_CHARS:
            planner = self.planner_for(request, expected_language)
        else:
            planner = await asyncio.to_thread(self.planner_for, request, expected_language)
        first = planner.speakers[0]
        record.log_fields.shard, record.log_fields.voice = first.shard.name, first.name
        record.log_fields.language = first.language
        return planner

    def _line(self, planner: SegmentPlanner, record: RequestRecord) -> FailoverStream:
        plan = planner.speakers[0].shard
        return FailoverStream(self.shards, plan, self._limits.wait_s, self._quarantine, record)

    async def _synthesise(
        self, planner: SegmentPlanner, record: RequestRecord
    ) -> AsyncGenerator[SpeechEvent]:
        narration, request = Narration(planner, self._line(planner, record)), planner.request
        encoder = Encoder(request.format, narration.sample_rate, request.sample_rate)
        with closing(encoder):
            async with aclosing(narration.run()) as items:
                async for item in items:
                    if not isinstance(item, np.ndarray):
                        yield item
                    elif data := encoder.write(item):
                        yield AudioChunk(data)
            if not encoder.duration_s:
                raise NothingToSayError
            if data := encoder.finish():
                yield AudioChunk(data)
            yield Finished(encoder.duration_s, tuple(narration.skipped))


def check_length(text: str, limit_chars: int) -> None:
    if len(text) > limit_chars:
        message = f"The text has {len(text):,} characters, and the limit is {limit_chars:,}."
        raise TooLargeError(message, "text")
