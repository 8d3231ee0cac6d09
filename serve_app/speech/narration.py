"""A text as samples: split, normalise, ask for each segment in turn, and pause between them."""

from collections.abc import AsyncGenerator
from contextlib import aclosing, closing

import numpy as np

from engines.contract import Samples, Segment, Started, UnspeakableError
from serve_app.speech.catalogue import Speaker
from serve_app.speech.events import SegmentDone, SegmentStarted
from serve_app.speech.line import Line
from serve_app.speech.playback import Playback
from serve_app.speech.request import SpeechRequest
from serve_app.speech.script import Script
from serve_app.speech.words import as_written
from serve_app.text.boundaries import spoken_length
from serve_app.text.languages import unreadable
from serve_app.text.normalise import to_spans
from serve_app.text.splitting import Boundary, Piece

# Engines leave out the silence around a segment, so these are the whole of each pause.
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


def expected_audio_s(text: str, speed: float) -> float:
    return spoken_length(text) * _LETTER_S / speed


async def narrate(
    request: SpeechRequest, speaker: Speaker, line: Line
) -> AsyncGenerator[SegmentStarted | Samples | SegmentDone]:
    """Stops early at a piece of a script that the speaker cannot read."""
    script, rate = request.script or Script.of(request.text), speaker.shard.capabilities.sample_rate
    character_s = expected_audio_s(request.text, request.speed) / len(request.text)
    samples = 0
    with closing(line):
        while piece := await _next_piece(script, line.playback):
            text = script.text
            if request.script and unreadable(text[piece.start : piece.end], speaker.language):
                return
            audio_s = script.chars_left * character_s + _UNWRITTEN_S * (not script.is_whole)
            script.take()
            has_more = script.has_more
            spans = to_spans(text, piece.start, piece.end, speaker.language)
            events = line.say(
                Segment(spans, speaker.blend, request.speed, timings=request.timings),
                audio_s=audio_s,
                last=script.is_whole and not has_more,
                listener=request.listener,
            )
            try:
                async with aclosing(events):
                    async for event in events:
                        if isinstance(event, Started):
                            words = as_written(text, spans, event.words)
                            yield SegmentStarted(piece.start, piece.end, samples / rate, words)
                        else:
                            samples += len(event)
                            yield event
            except UnspeakableError:
                # It had a letter or a digit, but none with a sound.
                continue

            pause_s = (_PAUSE_S[piece.boundary] if has_more else _FINAL_PAUSE_S) / request.speed
            samples += len(pause := np.zeros(round(pause_s * rate), np.float32))
            with line.playback.sending(pause_s):
                yield pause
            yield SegmentDone()


async def _next_piece(script: Script, playback: Playback) -> Piece | None:
    written_chars, slack_s = len(script.text), playback.slack_s
    piece = await script.peek(slack_s)
    if len(script.text) > written_chars and playback.slack_s == 0:
        playback.start_again()
    return piece
