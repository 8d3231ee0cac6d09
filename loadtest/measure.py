"""Turns one response into the figures that the benchmark reports."""

from dataclasses import dataclass, replace

import numpy as np

from loadtest.client import Outcome, Response
from loadtest.player import SAMPLE_RATE, Samples, first_sound_s, stalls_s, to_samples
from loadtest.texts import count_syllabic

# Audio shorter than these allow is truncated. Both are over twice as fast as ordinary speech.
_MIN_LETTER_S = 0.025
_MIN_SYLLABLE_S = 0.08
_LOUD_RMS = 10 ** (-35 / 20)
_ENDING_SAMPLES = SAMPLE_RATE // 100


@dataclass(frozen=True)
class Measurement:
    """The figures of one response. A figure is None if there was nothing to measure."""

    text: str
    outcome: Outcome
    status: int | None
    detail: str
    audio_s: float = 0.0
    first_byte_s: float | None = None
    first_sound_s: float | None = None
    total_s: float | None = None
    rtf: float | None = None
    stalls: int | None = None
    stalled_s: float | None = None
    truncation: str | None = None
    """Why the audio seems to have been cut short, or None if it seems complete."""


def measure(response: Response) -> Measurement:
    bare = Measurement(response.text, response.outcome, response.status, response.detail)
    if response.outcome in ("refused", "error"):
        return bare
    samples = to_samples(response.pcm)
    audio_s = len(samples) / SAMPLE_RATE
    sound_s = first_sound_s(response.arrivals, samples)
    waits_s = stalls_s(response.arrivals)
    # A stream that broke off must not look like one that finished early.
    finished = response.outcome == "complete" and audio_s > 0
    return replace(
        bare,
        audio_s=audio_s,
        first_byte_s=response.arrivals[0].at_s if response.arrivals else None,
        first_sound_s=sound_s,
        total_s=response.total_s if finished else None,
        rtf=response.total_s / audio_s if finished else None,
        stalls=len(waits_s),
        stalled_s=sum(waits_s),
        truncation=_truncation(response, samples, has_sound=sound_s is not None),
    )


def _truncation(response: Response, samples: Samples, has_sound: bool) -> str | None:
    syllables = count_syllabic(response.text)
    letters = sum(map(str.isalnum, response.text)) - syllables
    if response.outcome == "aborted":
        return "connection aborted"
    if len(response.pcm) % 2:
        return "odd byte count"
    if not has_sound:
        return "no sound"
    if len(samples) / SAMPLE_RATE < letters * _MIN_LETTER_S + syllables * _MIN_SYLLABLE_S:
        return "too short for the text"
    if np.sqrt(np.mean(samples[-_ENDING_SAMPLES:] ** 2)) > _LOUD_RMS:
        return "ends while loud"
    return None
