"""The length of the pause after a sentence, and an estimate of how long a text takes to say."""

from serve_app.text.boundaries import Boundary, spoken_length
from serve_app.text.sentence import Sentence

_PAUSE_S = {
    Boundary.WORD: 0.03,
    Boundary.CLAUSE: 0.2,
    Boundary.SENTENCE: 0.4,
    Boundary.PARAGRAPH: 0.7,
}
"""Any silence that the engine itself ends on counts towards these."""
FINAL_PAUSE_S = 0.2
"""Voice agents ask for a sentence at a time, and play the answers end to end."""
_LETTER_S = 0.075
"""A little slower than most voices, so that estimates err on the long side."""


def expected_audio_s(text: str, speed: float) -> float:
    return spoken_length(text) * _LETTER_S / speed


def pause_after_s(sentence: Sentence, speed: float, *, has_more: bool) -> float:
    usual_s = _PAUSE_S[sentence.boundary] if has_more else FINAL_PAUSE_S
    return sentence.pause_after_s or usual_s / speed
