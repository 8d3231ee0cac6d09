"""How a text would be said, with no audio made."""

from contextlib import aclosing, closing
from dataclasses import dataclass, field, replace
from typing import Any

from engines.contract import Started, UnspeakableError
from serve_app.speech.director import Direction, Director
from serve_app.speech.errors import UnavailableError
from serve_app.speech.line import Line
from serve_app.speech.narration import pause_after_s
from serve_app.speech.script import Script
from serve_app.speech.words import by_written_word
from serve_app.text.cues import Cue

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


async def preview(director: Director, line: Line) -> list[Previewed]:
    script, segments = director.script, []
    with closing(line):
        while cue := await script.peek():
            script.take(cue)
            direction = director.direct(cue)
            try:
                direction, started = await _ask(director, line, cue, direction)
                skipped = direction.skipped
            except UnspeakableError:
                started, skipped = (
                    Started(b"", phonemes=""),
                    (director.skipped(cue.start, cue.end),),
                )
            speaker, (start, end) = direction.speaker, script.written(cue)
            after_s = pause_after_s(cue, direction.speed, has_more=script.has_more)
            segments.append(
                Previewed(
                    script.text[start:end],
                    direction.segment.spoken,
                    speaker.language,
                    started.phonemes,
                    speaker.name,
                    direction.speed,
                    start,
                    end,
                    cue.pause_before_s,
                    round(after_s, 3),
                    _words(script, direction, started),
                    [one._asdict() for one in skipped],
                )
            )
    return segments


async def _ask(
    director: Director, line: Line, cue: Cue, direction: Direction
) -> tuple[Direction, Started]:
    """Asks a shard for the phonemes. Returns the direction too, since another voice may step in."""
    if direction.is_all_skipped:
        raise UnspeakableError
    line.move_to(direction.speaker.shard)
    segment, last = replace(direction.segment, preview=True), not director.script.has_more
    usual = direction.usual_speaker
    events = line.say(segment, audio_s=0, last=last, listener=False, patient=usual is None)
    try:
        async with aclosing(events):
            started = await anext(events)
    except UnavailableError:
        if usual is None:
            raise
        return await _ask(director, line, cue, director.direct_as(usual, cue))
    return direction, started if isinstance(started, Started) else Started(b"")


def _words(script: Script, direction: Direction, started: Started) -> list[dict[str, Any]]:
    words = []
    for start, end, said in by_written_word(script.draft, direction.spans, started.word_phonemes):
        word = {"text": script.text[start:end], "text_start": start, "text_end": end}
        word["phonemes"] = " ".join(one.phonemes for one in said)
        if pinyin := " ".join(one.pinyin for one in said if one.pinyin):
            word["pinyin"] = pinyin
        words.append(word)
    return words
