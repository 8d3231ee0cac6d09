"""A text as samples: split, normalise, ask for each segment in turn, and pause between them."""

from collections.abc import AsyncGenerator
from contextlib import aclosing, closing

import numpy as np

from engines.contract import Samples, Segment, Started, UnspeakableError
from serve_app.speech.catalogue import Speaker
from serve_app.speech.events import SegmentDone, SegmentStarted
from serve_app.speech.line import Line
from serve_app.speech.request import SpeechRequest
from serve_app.text.boundaries import spoken_length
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
_LETTER_S = 0.075
"""A little slower than most voices, so that estimates err on the long side."""


def expected_audio_s(text: str, speed: float) -> float:
    return spoken_length(text) * _LETTER_S / speed


async def narrate(
    request: SpeechRequest, speaker: Speaker, line: Line
) -> AsyncGenerator[SegmentStarted | Samples | SegmentDone]:
    text, rate = request.text, speaker.shard.capabilities.sample_rate
    character_s = expected_audio_s(text, request.speed) / len(text)
    pieces = split(text)
    following = next(pieces, None)
    with closing(line):
        while piece := following:
            following = next(pieces, None)
            spans = to_spans(text, piece.start, piece.end, speaker.language)
            events = line.say(
                Segment(spans, speaker.blend, request.speed),
                audio_s=(len(text) - piece.start) * character_s,
                last=following is None,
                listener=request.listener,
            )
            try:
                async with aclosing(events):
                    async for event in events:
                        if isinstance(event, Started):
                            yield SegmentStarted(piece.start, piece.end)
                        else:
                            yield event
            except UnspeakableError:
                # It had a letter or a digit, but none with a sound.
                continue

            pause_s = (_PAUSE_S[piece.boundary] if following else _FINAL_PAUSE_S) / request.speed
            with line.playback.sending(pause_s):
                yield np.zeros(round(pause_s * rate), np.float32)
            yield SegmentDone()
