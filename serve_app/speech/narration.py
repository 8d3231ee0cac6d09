"""A text as samples: ask for each segment in turn, and pause between them."""

import asyncio
from collections.abc import AsyncGenerator, Iterator
from contextlib import aclosing, closing

import numpy as np

from engines.contract import Samples, Started, UnspeakableError
from serve_app.speech.catalogue import Speaker
from serve_app.speech.conversion import SegmentConverter
from serve_app.speech.errors import UnavailableError
from serve_app.speech.events import SegmentDone, SegmentStarted, Skipped
from serve_app.speech.failover import FailoverStream
from serve_app.speech.planner import Direction, SegmentPlanner
from serve_app.speech.words import as_written
from serve_app.text.boundaries import Boundary, spoken_length
from serve_app.text.sentence import Sentence

# The whole of each pause, with any silence that the engine itself ends on.
_PAUSE_S = {
    Boundary.WORD: 0.03,
    Boundary.CLAUSE: 0.2,
    Boundary.SENTENCE: 0.4,
    Boundary.PARAGRAPH: 0.7,
}
_FINAL_PAUSE_S = 0.2
"""Voice agents ask for a sentence at a time, and play the answers end to end."""
_LETTER_S = 0.075
"""A little slower than most voices, so that estimates err on the long side."""
_UNWRITTEN_S = 5
"""What is expected of a text beyond that which has arrived."""
_SILENCE_BLOCK_S = 1

Narrated = SegmentStarted | Samples | SegmentDone


def expected_audio_s(text: str, speed: float) -> float:
    return spoken_length(text) * _LETTER_S / speed


def pause_after_s(sentence: Sentence, speed: float, *, has_more: bool) -> float:
    return (
        sentence.pause_after_s
        or (_PAUSE_S[sentence.boundary] if has_more else _FINAL_PAUSE_S) / speed
    )


class Narration:
    def __init__(self, planner: SegmentPlanner, line: FailoverStream) -> None:
        self._planner, self._text_stream, self._line = planner, planner.text_stream, line
        self.sample_rate = planner.speakers[0].shard.capabilities.sample_rate
        sample = planner.request.text[:1000]
        self._character_s = expected_audio_s(sample, planner.request.speed) / len(sample)
        self._samples = self._written_chars = 0
        self._replaced: set[Speaker] = set()
        self.skipped: list[Skipped] = []

    async def run(self) -> AsyncGenerator[Narrated]:
        with closing(self._line):
            if self._planner.is_silent:
                paused_s = self._text_stream.parsed.marks[-1].paused_s
                async for block in self._silence(paused_s or _FINAL_PAUSE_S):
                    yield block
            while sentence := await self._next_cue():
                direction = self._planner.direct(sentence)
                try:
                    async with aclosing(self._say(sentence, direction)) as items:
                        async for item in items:
                            self._samples += len(item) if isinstance(item, np.ndarray) else 0
                            yield item
                except UnspeakableError:
                    # It had a letter or a digit, but none with a sound.
                    self.skipped.append(self._planner.skipped(sentence.start, sentence.end))
                else:
                    self.skipped += direction.skipped

    async def _next_cue(self) -> Sentence | None:
        text_stream, playback = self._text_stream, self._line.playback
        written_chars = len(text_stream.text)
        sentence = await text_stream.peek(playback.slack_s)
        if len(text_stream.text) > written_chars and playback.slack_s == 0:
            playback.start_again()
        return sentence

    async def _say(self, sentence: Sentence, direction: Direction) -> AsyncGenerator[Narrated]:
        text_stream = self._text_stream
        audio_s = text_stream.chars_left * self._character_s + _UNWRITTEN_S * (
            not text_stream.is_whole
        )
        text_stream.take(sentence)
        if direction.is_all_skipped:
            raise UnspeakableError
        has_more, has_started = text_stream.has_more, False
        last = text_stream.is_whole and not has_more
        for way, is_last_resort in self._ways(sentence, direction):
            plan = way.speaker.shard
            self._line.move_to(plan)
            fitting = SegmentConverter(plan.capabilities, way.stretch, self.sample_rate)
            events = self._line.say(
                way.segment,
                audio_s=audio_s,
                last=last,
                listener=self._planner.request.listener,
                stretch=way.stretch,
                patient=is_last_resort,
            )
            try:
                async with aclosing(events):
                    async for event in events:
                        if not isinstance(event, Started):
                            yield fitting.push(event)
                        elif not has_started:
                            has_started = True
                            yield self._started(sentence, way, event)
                            async for block in self._silence(sentence.pause_before_s):
                                yield block
                break
            except UnavailableError:
                if is_last_resort:
                    raise
        yield fitting.flush()
        pause_s = pause_after_s(sentence, direction.speed, has_more=has_more)
        async for block in self._silence(pause_s - fitting.silence_s):
            yield block
        yield SegmentDone()

    def _ways(self, sentence: Sentence, direction: Direction) -> Iterator[tuple[Direction, bool]]:
        """Once a fallback has spoken it carries on, so that the voice changes only once."""
        speaker = direction.speaker
        fallback = self._planner.fallback_for(speaker) or direction.usual_speaker
        if speaker not in self._replaced:
            yield direction, fallback is None
        if fallback:
            if speaker not in self._replaced:
                self._replaced.add(speaker)
                self._line.note_fallback(fallback.name)
            yield self._planner.direct_as(fallback, sentence), True

    def _started(self, sentence: Sentence, direction: Direction, event: Started) -> SegmentStarted:
        start, end = self._text_stream.written(sentence)
        start, self._written_chars = max(start, self._written_chars), max(end, self._written_chars)
        words = as_written(
            self._text_stream.parsed, direction.spans, event.words, sentence.pause_before_s
        )
        return SegmentStarted(start, self._written_chars, self._samples / self.sample_rate, words)

    async def _silence(self, pause_s: float) -> AsyncGenerator[Samples]:
        left, block = round(pause_s * self.sample_rate), _SILENCE_BLOCK_S * self.sample_rate
        while (count := min(left, block)) > 0:
            with self._line.playback.sending(count / self.sample_rate):
                yield np.zeros(count, np.float32)
            if left := left - count:
                await asyncio.sleep(0)
