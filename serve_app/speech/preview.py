"""How a text would be said, with no audio made."""

from contextlib import aclosing, closing
from dataclasses import dataclass, field, replace
from typing import Any

from engines.contract import Started, UnspeakableError
from serve_app.speech.catalogue import Speaker
from serve_app.speech.errors import UnavailableError
from serve_app.speech.failover import FailoverStream
from serve_app.speech.planner import SegmentPlanner, pause_after_s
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
    """None if the engine does not report its phonemes."""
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


async def preview(planner: SegmentPlanner, failover: FailoverStream) -> list[Previewed]:
    text, segments = planner.text_stream, []
    with closing(failover):
        while sentence := await text.peek():
            text.take(sentence)
            segments.append(await _preview(planner, failover, sentence, *planner.choose(sentence)))
    return segments


async def _preview(
    planner: SegmentPlanner,
    failover: FailoverStream,
    sentence: Sentence,
    speaker: Speaker,
    usual: Speaker | None,
) -> Previewed:
    """Asks the speaker's shard for the phonemes. If that is down, the `usual` speaker steps in."""
    text, sentence = planner.text_stream, planner.normalise(sentence, speaker)
    segment, skipped = replace(planner.segment(sentence, speaker), preview=True), sentence.skipped
    try:
        sentence.require_sound()
        failover.move_to(speaker.shard)
        replies = failover.speak(
            segment, audio_s=0, last=not text.has_more, listener=False, waits_for_shard=not usual
        )
        async with aclosing(replies):
            started = first if isinstance(first := await anext(replies), Started) else Started(b"")
    except UnspeakableError:
        started, skipped = Started(b"", phonemes=""), ((sentence.start, sentence.end),)
    except UnavailableError:
        if usual is None:
            raise
        return await _preview(planner, failover, sentence, usual, None)
    (start, end), speed = text.written(sentence), planner.speed(sentence)
    final_s = planner.request.final_pause_s
    return Previewed(
        *(text.text[start:end], segment.spoken, speaker.language, started.phonemes, speaker.name),
        *(speed, start, end, sentence.pause_before_s),
        pause_after_s=round(
            pause_after_s(sentence, speed, has_more=text.has_more, final_s=final_s), 3
        ),
        words=_words(text, sentence, started),
        skipped=[planner.skipped(*word)._asdict() for word in skipped],
    )


def _words(text: TextStream, sentence: Sentence, started: Started) -> list[dict[str, Any]]:
    words = []
    for start, end, said in by_written_word(text.parsed, sentence.spans, started.word_phonemes):
        word = {"text": text.text[start:end], "text_start": start, "text_end": end}
        word["phonemes"] = " ".join(one.phonemes for one in said)
        if pinyin := " ".join(one.pinyin for one in said if one.pinyin):
            word["pinyin"] = pinyin
        words.append(word)
    return words
