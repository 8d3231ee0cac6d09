"""Text to encoded audio: check, split, normalise, synthesise a segment at a time, encode."""

import asyncio
from collections.abc import AsyncGenerator, Mapping
from contextlib import aclosing, closing

import numpy as np

from engines.contract import Audio, Done, Event, Samples, Segment, Started, UnspeakableError
from serve_app.audio.encoder import Encoder
from serve_app.settings import Limits
from serve_app.shards.interface import Shard, ShardUnavailableError
from serve_app.speech.catalogue import Catalogue, Speaker
from serve_app.speech.errors import (
    InvalidRequestError,
    SpeechError,
    TimedOutError,
    TooLargeError,
    UnavailableError,
    quoted,
)
from serve_app.speech.events import AudioChunk, Finished, SegmentDone, SegmentStarted, SpeechEvent
from serve_app.speech.playback import Playback
from serve_app.speech.request import SpeechRequest
from serve_app.text.languages import unreadable
from serve_app.text.normalise import to_spans
from serve_app.text.splitting import Boundary, split

# Engines leave out the silence around a segment, so these are the whole of each pause.
_PAUSE_S = {
    Boundary.WORD: 0.03,
    Boundary.CLAUSE: 0.2,
    Boundary.SENTENCE: 0.4,
    Boundary.PARAGRAPH: 0.7,
}
_FINAL_PAUSE_S = 0.2
"""Voice agents ask for a sentence at a time, and play the answers end to end."""


class Pipeline:
    def __init__(self, catalogue: Catalogue, shards: Mapping[str, Shard], limits: Limits) -> None:
        self.catalogue = catalogue
        self.shards = shards
        self._limits = limits

    def speaker_for(self, request: SpeechRequest) -> Speaker:
        """Raises whatever can be known to be wrong without a model."""
        text, limit = request.text, self._limits.text_chars
        if len(text) > limit:
            message = f"The text has {len(text):,} characters, and the limit is {limit:,}."
            raise TooLargeError(message, "text")
        speaker = self.catalogue.choose(request.voice, request.language, text)
        if next(split(text), None) is None:
            raise _nothing_to_say()
        if foreign := unreadable(text, speaker.language):
            raise InvalidRequestError(
                f"The voice {speaker.blend[0][0]} speaks {speaker.language}, "
                f"and cannot read {quoted(foreign)}.",
                "text",
            )
        return speaker

    async def speak(self, request: SpeechRequest) -> AsyncGenerator[SpeechEvent]:
        """Ends with `Finished` or raises. Closing the generator stops the work."""
        speaker = self.speaker_for(request)
        source_rate = speaker.shard.capabilities.sample_rate
        with closing(Encoder(request.format, source_rate, request.sample_rate)) as encoder:
            async with aclosing(self._narrate(request, speaker)) as narration:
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

    async def _narrate(
        self, request: SpeechRequest, speaker: Speaker
    ) -> AsyncGenerator[SegmentStarted | Samples | SegmentDone]:
        rate = speaker.shard.capabilities.sample_rate
        playback = Playback()
        pieces = split(request.text)
        following = next(pieces, None)
        while piece := following:
            spans = to_spans(request.text, piece.start, piece.end, speaker.language)
            segment = Segment(spans, speaker.blend, request.speed)
            try:
                async with aclosing(self._ask(speaker, segment, playback.slack_s)) as events:
                    async for event in events:
                        if isinstance(event, Started):
                            yield SegmentStarted(piece.start, piece.end)
                        elif isinstance(event, Audio):
                            playback.sent(len(event.samples) / rate)
                            yield event.samples
            except UnspeakableError:
                # It had a letter or a digit, but none with a sound.
                following = next(pieces, None)
                continue

            following = next(pieces, None)
            pause_s = (_PAUSE_S[piece.boundary] if following else _FINAL_PAUSE_S) / request.speed
            playback.sent(pause_s)
            yield np.zeros(round(pause_s * rate), np.float32)
            yield SegmentDone()

    async def _ask(
        self, speaker: Speaker, segment: Segment, slack_s: float | None
    ) -> AsyncGenerator[Event]:
        name, wait_s = speaker.shard.name, self._limits.wait_s
        try:
            async with aclosing(self.shards[name].speak(segment, slack_s)) as events:
                while True:
                    async with asyncio.timeout(wait_s):
                        event = await anext(events)
                    if isinstance(event, Done):
                        return
                    yield event
        except StopAsyncIteration:
            raise SpeechError(f"The shard {name} stopped in the middle of a segment.") from None
        except ShardUnavailableError as error:
            raise UnavailableError(f"The shard {name} is not ready. {error}") from error
        except TimeoutError:
            raise TimedOutError(f"The shard {name} gave nothing for {wait_s:g} s.") from None


def _nothing_to_say() -> InvalidRequestError:
    return InvalidRequestError("The text has nothing to say: no word and no number.", "text")
