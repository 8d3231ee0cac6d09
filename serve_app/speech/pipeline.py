"""Text to encoded audio: check, look in the cache, narrate, encode."""

from collections.abc import AsyncGenerator, Mapping
from contextlib import aclosing, closing
from dataclasses import replace

import numpy as np

from serve_app.audio.encoder import Encoder
from serve_app.settings import Limits
from serve_app.shards.interface import Shard
from serve_app.speech.cache.prompt_cache import PromptCache
from serve_app.speech.catalogue import Catalogue, Speaker
from serve_app.speech.errors import InvalidRequestError, TooLargeError, quoted
from serve_app.speech.events import AudioChunk, Finished, SegmentStarted, SpeechEvent
from serve_app.speech.line import Line, Quarantine
from serve_app.speech.narration import narrate
from serve_app.speech.request import SpeechRequest
from serve_app.speech.script import Script
from serve_app.telemetry.call import Call
from serve_app.text.languages import unreadable
from serve_app.text.splitting import has_words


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
        """Raises whatever can be known to be wrong without a model."""
        check_length(text := request.text, self._limits.text_chars)
        speaker = self.catalogue.choose(request.voice, request.language, text)
        if not has_words(text):
            raise _nothing_to_say()
        if foreign := unreadable(text, speaker.language):
            raise InvalidRequestError(
                f"The voice {speaker.blend[0][0]} speaks {speaker.language}, "
                f"and cannot read {quoted(foreign)}.",
                "text",
            )
        return speaker

    async def speak(
        self, request: SpeechRequest, call: Call | None = None
    ) -> AsyncGenerator[SpeechEvent]:
        """Ends with `Finished` or raises. Closing the generator stops the work."""
        call = call or Call()
        speaker = self.speaker_for(request)
        call.facts.shard = speaker.shard.name
        call.facts.voice = "+".join(name for name, _ in speaker.blend)
        if request.script:
            call.facts.cache = "miss"
            events = self._follow(request, request.script, call)
        elif self.cache and self.cache.wants(request):
            events = self.cache.speak(
                request, speaker, call, lambda: self._synthesise(request, speaker, call)
            )
        else:
            call.facts.cache = "miss"
            events = self._synthesise(request, speaker, call)
        async with aclosing(events):
            async for event in events:
                yield event

    async def opening_of(self, script: Script, fields: SpeechRequest) -> SpeechRequest | None:
        """Waits until there is something to say, and gives the request for it, with these fields.

        None if the script ends with nothing. A fixed prompt is awaited whole, for the cache's sake.
        """
        if fields.cache:
            await script.finished()
        elif fields.cache is None and self.cache and await script.peek():
            await script.outgrows(self.cache.may_become_listed)
        if (piece := await script.peek()) is None:
            return None
        whole = replace(fields, text=script.text)
        if script.is_whole and self.cache and self.cache.wants(whole):
            return whole
        return replace(fields, text=script.text[piece.start : piece.end], script=script)

    async def _follow(
        self, request: SpeechRequest, script: Script, call: Call
    ) -> AsyncGenerator[SpeechEvent]:
        """A voice that follows the text's language changes at a piece that it cannot read."""
        duration_s = 0.0
        while piece := await script.peek():
            request = replace(request, text=script.text[piece.start : piece.end])
            run = self._synthesise(request, self.speaker_for(request), call)
            async with aclosing(run) as events:
                async for event in events:
                    if isinstance(event, Finished):
                        duration_s += event.duration_s
                    elif isinstance(event, SegmentStarted):
                        yield replace(event, at_s=duration_s + event.at_s)
                    else:
                        yield event
        yield Finished(duration_s)

    async def _synthesise(
        self, request: SpeechRequest, speaker: Speaker, call: Call
    ) -> AsyncGenerator[SpeechEvent]:
        plan = speaker.shard
        line = Line(self.shards[plan.name], plan, self._limits.wait_s, self._quarantine, call)
        encoder = Encoder(request.format, plan.capabilities.sample_rate, request.sample_rate)
        with closing(encoder):
            async with aclosing(narrate(request, speaker, line)) as narration:
                async for item in narration:
                    if not isinstance(item, np.ndarray):
                        yield item
                    elif data := encoder.write(item):
                        yield AudioChunk(data)
            if not encoder.duration_s:
                raise _nothing_to_say()
            if data := encoder.finish():
                yield AudioChunk(data)
            yield Finished(encoder.duration_s)


def check_length(text: str, limit_chars: int) -> None:
    if len(text) > limit_chars:
        message = f"The text has {len(text):,} characters, and the limit is {limit_chars:,}."
        raise TooLargeError(message, "text")


def _nothing_to_say() -> InvalidRequestError:
    return InvalidRequestError("The text has nothing to say: no word and no number.", "text")
