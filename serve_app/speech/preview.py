"""How a text would be said, with no audio made."""

from contextlib import aclosing, closing
from dataclasses import dataclass, field, replace
from typing import Any

from engines.contract import Started, UnspeakableError
from serve_app.speech.errors import UnavailableError
from serve_app.speech.failover import FailoverStream
from serve_app.speech.narration import pause_after_s
from serve_app.speech.planner import Direction, SegmentPlanner
from serve_app.speech.text_stream import TextStream
from serve_app.speech.words import by_written_word
from serve_app.text.sentence import Sentence

MAX_PREVIEW_CHARS = 10_000


@dataclass(frozen=True)
class Previewed:
    text: str
    spoken: str
    language: str
    phonemes: str | None
    """None if the engine does not tell."""
    voice: str
    speed: float
    text_start: int
    text_end: int
    pause_before_s: float
    pause_after_s: float
    words: list[dict[str, Any]] = field(default_factory=list)
    """Each has `text`, `text_start`, `text_end` and `phonemes`, and `pinyin` if it is Chinese."""
    skipped: list[dict[str, Any]] = field(default_factory=list)
    """What the voice cannot say, as `text`, `text_start` and `text_end`."""


async def preview(planner: SegmentPlanner, line: FailoverStream) -> list[Previewed]:
    text_stream, segments = planner.text_stream, []
    with closing(line):
        while sentence := await text_stream.peek():
            text_stream.take(sentence)
            direction = planner.direct(sentence)
            try:
                direction, started = await _ask(planner, line, sentence, direction)
                skipped = direction.skipped
            except UnspeakableError:
                started, skipped = (
                    Started(b"", phonemes=""),
                    (planner.skipped(sentence.start, sentence.end),),
                )
            speaker, (start, end) = direction.speaker, text_stream.written(sentence)
            after_s = pause_after_s(sentence, direction.speed, has_more=text_stream.has_more)
            segments.append(
                Previewed(
                    text_stream.text[start:end],
                    direction.segment.spoken,
                    speaker.language,
                    started.phonemes,
                    speaker.name,
                    direction.speed,
                    start,
                    end,
                    sentence.pause_before_s,
                    round(after_s, 3),
                    _words(text_stream, direction, started),
                    [one._asdict() for one in skipped],
                )
            )
    return segments


async def _ask(
    planner: SegmentPlanner, line: FailoverStream, sentence: Sentence, direction: Direction
) -> tuple[Direction, Started]:
    """Asks a shard for the phonemes. Returns the direction too, since another voice may step in."""
    if direction.is_all_skipped:
        raise UnspeakableError
    line.move_to(direction.speaker.shard)
    segment, last = replace(direction.segment, preview=True), not planner.text_stream.has_more
    usual = direction.usual_speaker
    events = line.say(segment, audio_s=0, last=last, listener=False, patient=usual is None)
    try:
        async with aclosing(events):
            started = await anext(events)
    except UnavailableError:
        if usual is None:
            raise
        return await _ask(planner, line, sentence, planner.direct_as(usual, sentence))
    return direction, started if isinstance(started, Started) else Started(b"")


def _words(text_stream: TextStream, direction: Direction, started: Started) -> list[dict[str, Any]]:
    words = []
    for start, end, said in by_written_word(
        text_stream.parsed, direction.spans, started.word_phonemes
    ):
        word = {"text": text_stream.text[start:end], "text_start": start, "text_end": end}
        word["phonemes"] = " ".join(one.phonemes for one in said)
        if pinyin := " ".join(one.pinyin for one in said if one.pinyin):
            word["pinyin"] = pinyin
        words.append(word)
    return words
