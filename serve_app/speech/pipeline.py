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
from serve_app.speech.director import Director, awaits_language
from serve_app.speech.errors import NothingToSayError, TooLargeError
from serve_app.speech.events import AudioChunk, Finished, SpeechEvent
from serve_app.speech.line import Line, Quarantine
from serve_app.speech.narration import Narration
from serve_app.speech.preview import MAX_PREVIEW_CHARS, Previewed, preview
from serve_app.speech.request import SpeechRequest
from serve_app.speech.script import Script
from serve_app.telemetry.call import Call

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
        return self.director_for(request).speakers[0]

    def director_for(
        self, request: SpeechRequest, expected_language: str | None = None
    ) -> Director:
        check_length(request.text, self._limits.text_chars)
        return Director(request, self.catalogue, self._limits, expected_language)

    async def speak(
        self,
        request: SpeechRequest,
        call: Call | None = None,
        *,
        may_fall_back: bool = True,
        expected_language: str | None = None,
    ) -> AsyncGenerator[SpeechEvent]:
        """Ends with `Finished` or raises. Closing the generator stops the work.

        A text that does not show its language is taken to be in `expected_language`.
        """
        director = await self._prepare(request, call := call or Call(), expected_language)
        director.may_fall_back = may_fall_back
        is_fixed = (
            not request.script and director.script.draft.marks[-1].paused_s < LONGEST_PROMPT_S
        )
        if self.cache and is_fixed and self.cache.wants(request):
            key = key_for(request, *director.all_speakers, lexicon=self.catalogue.lexicon.version)
            plans = [speaker.shard for speaker in director.all_speakers]
            seamless = all(plan.capabilities.repeatable and not plan.fallback for plan in plans)
            synthesise = partial(self._synthesise, director, call)
            events = self.cache.speak(key, request.listener, call, synthesise, seamless=seamless)
        else:
            call.facts.cache = "miss"
            events = self._synthesise(director, call)
        async with aclosing(events):
            async for event in events:
                yield event

    async def preview(self, request: SpeechRequest, call: Call | None = None) -> list[Previewed]:
        check_length(request.text, MAX_PREVIEW_CHARS)
        director = await self._prepare(request, call := call or Call())
        return await preview(director, self._line(director, call))

    async def opening_of(self, script: Script, fields: SpeechRequest) -> SpeechRequest | None:
        """Waits until there is something to say, and gives the request for it, with these fields.

        None if the script ends with nothing. A fixed prompt is awaited whole, for the cache's sake.
        """
        if fields.cache:
            await script.finished()
        elif fields.cache is None and self.cache and await script.peek():
            await script.outgrows(self.cache.may_become_listed)
        if (cue := await script.peek()) is None:
            return None
        await script.outgrows(lambda _: awaits_language(self.catalogue, fields, script, cue))
        whole = replace(fields, text=script.text)
        if script.is_whole and self.cache and self.cache.wants(whole):
            return whole
        return replace(fields, text=script.draft.plain[cue.start : cue.end], script=script)

    async def _prepare(
        self, request: SpeechRequest, call: Call, expected_language: str | None = None
    ) -> Director:
        if len(request.text) <= _SHORT_CHARS:
            director = self.director_for(request, expected_language)
        else:
            director = await asyncio.to_thread(self.director_for, request, expected_language)
        first = director.speakers[0]
        call.facts.shard, call.facts.voice = first.shard.name, first.name
        call.facts.language = first.language
        return director

    def _line(self, director: Director, call: Call) -> Line:
        plan = director.speakers[0].shard
        return Line(self.shards, plan, self._limits.wait_s, self._quarantine, call)

    async def _synthesise(self, director: Director, call: Call) -> AsyncGenerator[SpeechEvent]:
        narration, request = Narration(director, self._line(director, call)), director.request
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
