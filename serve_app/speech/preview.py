"""How a text would be said, with no audio made."""

from contextlib import aclosing, closing, suppress
from dataclasses import dataclass, replace

from engines.contract import Started, UnspeakableError
from serve_app.speech.director import Director
from serve_app.speech.line import Line
from serve_app.speech.narration import pause_after_s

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


async def preview(director: Director, line: Line) -> list[Previewed]:
    script, segments = director.script, []
    with closing(line):
        while cue := await script.peek():
            script.take(cue)
            direction = director.direct(cue)
            segment, speaker = replace(direction.segment, preview=True), direction.speaker
            line.move_to(speaker.shard)
            phonemes: str | None = ""
            events = line.say(segment, audio_s=0, last=not script.has_more, listener=False)
            with suppress(UnspeakableError):
                async with aclosing(events):
                    started = await anext(events)
                    phonemes = started.phonemes if isinstance(started, Started) else None
            start, end = script.written(cue)
            after_s = pause_after_s(cue, direction.speed, has_more=script.has_more)
            segments.append(
                Previewed(
                    *(script.text[start:end], segment.spoken, speaker.language, phonemes),
                    *(speaker.name, direction.speed, start, end),
                    *(cue.pause_before_s, round(after_s, 3)),
                )
            )
    return segments
