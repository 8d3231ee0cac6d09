"""The path of a request, from its text to its bytes. Every dialect and the library use it.

1. `Pipeline.start` checks the request, and answers a fixed prompt from the cache.
2. `Response.events` takes the text's sentences one at a time, and encodes their samples.
3. `Response.speak_sentence` normalises one, gets its samples from a shard, and adds the pauses.
"""

import asyncio
from collections.abc import AsyncGenerator, Iterator, Mapping, Sequence
from contextlib import aclosing, closing
from dataclasses import replace

import numpy as np

from engines.contract import Samples, Started, UnspeakableError, Word
from serve_app.audio.encoder import Encoder
from serve_app.audio.formats import MAX_VOLUME
from serve_app.audio.gain import Gain
from serve_app.audio.leveller import Leveller
from serve_app.settings import Limits
from serve_app.shards.interface import Shard
from serve_app.speech.cache.entries import key_for
from serve_app.speech.cache.prompt_cache import LONGEST_PROMPT_S, PromptCache
from serve_app.speech.catalogue import Catalogue, Speaker
from serve_app.speech.conversion import SegmentConverter
from serve_app.speech.errors import NothingToSayError, UnavailableError, check_length
from serve_app.speech.events import (
    AudioChunk,
    Finished,
    SegmentDone,
    SegmentStarted,
    Skipped,
    SpeechEvent,
)
from serve_app.speech.failover import FailoverStream, Quarantine
from serve_app.speech.planner import (
    FINAL_PAUSE_S,
    SegmentPlanner,
    exact_pause_s,
    expected_audio_s,
    needs_more_text,
    pause_after_s,
)
from serve_app.speech.preview import MAX_PREVIEW_CHARS, Previewed, preview
from serve_app.speech.request import SpeechRequest
from serve_app.speech.text_stream import TextStream
from serve_app.speech.words import as_written, estimated_words
from serve_app.telemetry.request_record import RequestRecord
from serve_app.text.sentence import Sentence

_SHORT_CHARS = 500
"""A longer text is checked on a thread, so as not to block the event loop."""
_SILENCE_BLOCK_S = 1

SentencePart = SegmentStarted | Samples | SegmentDone


class Pipeline:
    def __init__(
        self,
        catalogue: Catalogue,
        shards: Mapping[str, Shard],
        limits: Limits,
        cache: PromptCache | None = None,
        loudness: float | None = None,
    ) -> None:
        """`loudness` is for requests that name none."""
        self.catalogue, self.shards, self.cache = catalogue, shards, cache
        self._limits, self._loudness = limits, loudness
        self._quarantine = Quarantine()

    async def start(
        self,
        request: SpeechRequest,
        record: RequestRecord,
        *,
        may_fall_back: bool = True,
        expected_language: str | None = None,
    ) -> AsyncGenerator[SpeechEvent]:
        """Returns the response's events, which end with `Finished`. Closing them stops the work.

        A text that does not show its language is taken to be in `expected_language`.
        """
        catalogue = self.catalogue
        if request.loudness is None and self._loudness is not None:
            request = replace(request, loudness=self._loudness)
        planner = await self._check(request, record, expected_language)
        planner.may_fall_back = may_fall_back
        response = Response(planner, failover := self._failover(planner, record))
        is_fixed = not request.text_stream and planner.paused_s < LONGEST_PROMPT_S
        # After a reload during the check, the planner's lexicon may not be the one in the key.
        is_fixed &= catalogue is self.catalogue
        if not (self.cache and is_fixed and self.cache.wants(request)):
            record.log_fields.cache = "miss"
            return response.events()
        key = key_for(request, *planner.all_speakers, lexicon=self.catalogue.lexicon.version)
        plans = [speaker.shard for speaker in planner.all_speakers]
        seamless = all(plan.capabilities.repeatable and not plan.fallback for plan in plans)
        return self.cache.speak(
            key,
            request.listener,
            record,
            response.events,
            seamless=seamless,
            degradation=failover.degradation,
        )

    async def speak(
        self,
        request: SpeechRequest,
        record: RequestRecord | None = None,
        *,
        may_fall_back: bool = True,
    ) -> AsyncGenerator[SpeechEvent]:
        """`start` as a plain generator, for callers outside the server."""
        events = await self.start(request, record or RequestRecord(), may_fall_back=may_fall_back)
        async with aclosing(events):
            async for event in events:
                yield event

    async def preview(
        self, request: SpeechRequest, record: RequestRecord | None = None
    ) -> list[Previewed]:
        check_length(request.text, MAX_PREVIEW_CHARS)
        planner = await self._check(request, record := record or RequestRecord())
        return await preview(planner, self._failover(planner, record))

    async def request_for(self, stream: TextStream, fields: SpeechRequest) -> SpeechRequest | None:
        """Waits until a streamed text has something to say, and returns a request with `fields`.

        Returns None if the text ends with nothing. A fixed prompt is awaited whole, to be cached.
        """
        if fields.cache:
            await stream.finished()
        elif fields.cache is None and self.cache and await stream.peek():
            while self.cache.is_prefix_of_prompt(stream.text.rstrip()):
                if not await stream.wait_for_text():
                    break
        if (first := await stream.peek()) is None:
            return None
        while needs_more_text(self.catalogue, fields, stream.parsed, first):
            if not await stream.wait_for_text():
                break
        # Many clients end every piece of text with a space.
        whole = replace(fields, text=stream.text.rstrip())
        if stream.is_whole and self.cache and self.cache.wants(whole):
            return whole
        opening = stream.parsed.plain[first.start : first.end]
        return replace(fields, text=opening, text_stream=stream)

    def planner_for(
        self, request: SpeechRequest, expected_language: str | None = None
    ) -> SegmentPlanner:
        """Raises any error in the request that can be found without a model."""
        check_length(request.text, self._limits.text_chars)
        return SegmentPlanner(request, self.catalogue, self._limits, expected_language)

    async def _check(
        self, request: SpeechRequest, record: RequestRecord, expected_language: str | None = None
    ) -> SegmentPlanner:
        if len(request.text) <= _SHORT_CHARS:
            planner = self.planner_for(request, expected_language)
        else:
            planner = await asyncio.to_thread(self.planner_for, request, expected_language)
        first, log = planner.speakers[0], record.log_fields
        log.shard, log.voice, log.language = first.shard.name, first.name, first.language
        return planner

    def _failover(self, planner: SegmentPlanner, record: RequestRecord) -> FailoverStream:
        plan = planner.speakers[0].shard
        return FailoverStream(self.shards, plan, self._limits.wait_s, self._quarantine, record)


class Response:
    """The audio for one request. It has one encoder, and so no seams and one header."""

    def __init__(self, planner: SegmentPlanner, failover: FailoverStream) -> None:
        self._planner, self._text, self._failover = planner, planner.text_stream, failover
        self._request = request = planner.request
        self.sample_rate = planner.speakers[0].shard.capabilities.sample_rate
        sample = request.text[:1000]
        self._character_s = expected_audio_s(sample, request.speed) / len(sample)
        self._written_chars, self._spoken_s = 0, 0.0
        self._speakers_on_fallback: set[Speaker] = set()
        self._skipped: list[Skipped] = []
        self._leveller = Leveller(self.sample_rate, request.loudness) if request.loudness else None

    async def events(self) -> AsyncGenerator[SpeechEvent]:
        request, gain = self._request, Gain(self.sample_rate)
        encoder = Encoder(
            request.format,
            self.sample_rate,
            request.sample_rate,
            bit_rate=request.bit_rate,
            frame_ms=request.frame_ms,
        )
        with closing(encoder):
            with closing(self._failover):
                if self._planner.is_silent:
                    async for block in self._silence(self._planner.paused_s or FINAL_PAUSE_S):
                        if data := encoder.write(block):
                            yield AudioChunk(data)
                while sentence := await self.next_sentence():
                    volume = min(request.volume * sentence.style.volume, MAX_VOLUME)
                    async with aclosing(self.speak_sentence(sentence, encoder.duration_s)) as items:
                        async for item in items:
                            if not isinstance(item, np.ndarray):
                                yield item
                                continue
                            levelled = self._leveller.apply(item) if self._leveller else item
                            if data := encoder.write(gain.apply(levelled, volume)):
                                yield AudioChunk(data)
            if not encoder.duration_s:
                raise NothingToSayError
            if data := encoder.finish():
                yield AudioChunk(data)
            yield Finished(encoder.duration_s, tuple(self._skipped))

    async def next_sentence(self) -> Sentence | None:
        playback, known_chars = self._failover.playback, len(self._text.text)
        sentence = await self._text.peek(playback.slack_s)
        if len(self._text.text) > known_chars and playback.slack_s == 0:
            playback.start_again()
        return sentence

    async def speak_sentence(self, sentence: Sentence, at_s: float) -> AsyncGenerator[SentencePart]:
        """`at_s` is where the sentence starts in the response."""
        planner, text, speed = self._planner, self._text, self._planner.speed(sentence)
        text.take(sentence)
        has_more, has_started = text.has_more, False
        last, slack_s = text.is_whole and not has_more, self._failover.playback.slack_s or 0
        final_s = self._request.final_pause_s
        pause_s = pause_after_s(sentence, speed, has_more=has_more, final_s=final_s)
        trims = exact_pause_s(sentence, final_s, has_more=has_more) is not None
        for speaker, is_last_resort in self._speakers(sentence):
            sentence = planner.normalise(sentence, speaker)
            segment = planner.segment(sentence, speaker)
            stretch, segment_s = speed / segment.speed, expected_audio_s(segment.spoken, speed)
            able = speaker.shard.capabilities
            converter = SegmentConverter(able, stretch, self.sample_rate, trims=trims)
            try:
                sentence.require_sound()
                self._failover.move_to(speaker.shard)
                replies = self._failover.speak(
                    segment,
                    audio_s=segment_s + self._audio_after_s(sentence, segment_s),
                    segment_s=segment_s,
                    is_open_ended=text.may_go_on_within(slack_s + segment_s),
                    last=last,
                    listener=self._request.listener,
                    stretch=stretch,
                    waits_for_shard=is_last_resort,
                )
                async with aclosing(replies):
                    async for reply in replies:
                        if not isinstance(reply, Started):
                            yield converter.push(reply)
                        elif not has_started:
                            has_started = True
                            if self._leveller:
                                self._leveller.begin_segment(speaker, reply.loudness)
                            yield self._started(sentence, reply, at_s, pause_s)
                            async for block in self._silence(sentence.pause_before_s):
                                yield block
                break
            except UnspeakableError:
                self._skipped.append(planner.skipped(sentence.start, sentence.end))
                return
            except UnavailableError:
                if is_last_resort:
                    raise
        self._skipped += (planner.skipped(*word) for word in sentence.skipped)
        yield converter.flush()
        async for block in self._silence(pause_s - converter.silence_s):
            yield block
        yield SegmentDone()

    def _audio_after_s(self, sentence: Sentence, segment_s: float) -> float:
        """Estimates the rest of the known text. Numbers take far longer to say than to write."""
        self._spoken_s += segment_s
        return self._text.chars_left * max(self._character_s, self._spoken_s / sentence.end)

    def _speakers(self, sentence: Sentence) -> Iterator[tuple[Speaker, bool]]:
        """The voices to try in order, and whether each is the last resort.

        A fallback keeps speaking once it has begun, so that the voice changes only once.
        """
        speaker, usual = self._planner.choose(sentence)
        fallback = self._planner.fallback_for(speaker) or usual
        if speaker not in self._speakers_on_fallback:
            yield speaker, fallback is None
        if fallback:
            if speaker not in self._speakers_on_fallback:
                self._speakers_on_fallback.add(speaker)
                self._failover.note_fallback(fallback.name)
            yield fallback, True

    def _started(
        self, sentence: Sentence, reply: Started, at_s: float, pause_s: float
    ) -> SegmentStarted:
        start, end = self._text.written(sentence)
        start, self._written_chars = max(start, self._written_chars), max(end, self._written_chars)
        spoken: Sequence[Word] = reply.words
        if not spoken and self._request.timings and self._request.estimates_timings:
            spoken = estimated_words(sentence.spans, self._planner.speed(sentence))
        words = as_written(self._text.parsed, sentence.spans, spoken, sentence.pause_before_s)
        return SegmentStarted(start, self._written_chars, at_s, words, pause_s)

    async def _silence(self, pause_s: float) -> AsyncGenerator[Samples]:
        left, block = round(pause_s * self.sample_rate), _SILENCE_BLOCK_S * self.sample_rate
        while (count := min(left, block)) > 0:
            with self._failover.playback.sending(count / self.sample_rate):
                yield np.zeros(count, np.float32)
            if left := left - count:
                await asyncio.sleep(0)
