"""Faults in audio that a recogniser would listen past."""

import numpy as np

from loadtest.player import AUDIBLE, SAMPLE_RATE, Samples, to_samples

_BLOCK = SAMPLE_RATE // 50
_REPEAT_WITHIN = 30 * SAMPLE_RATE
_FULL_SCALE = 0.999
_CLIPPED_RUN = 3
_LONGEST_SILENCE = round(1.5 * SAMPLE_RATE)


def flaws_in(pcm: bytes) -> list[str]:
    samples = to_samples(pcm)
    found = {
        "repeated": _repeats(pcm, samples),
        "clipped": _longest_run(np.abs(samples) >= _FULL_SCALE) >= _CLIPPED_RUN,
        "silent": _longest_run(np.abs(samples) < AUDIBLE) >= min(_LONGEST_SILENCE, len(samples)),
    }
    return [flaw for flaw, is_there in found.items() if is_there]


def _repeats(pcm: bytes, samples: Samples) -> bool:
    """No voice makes the same 20 ms twice, to the bit. A window that was sent again does."""
    return any(
        pcm.find(pcm[2 * at : 2 * (at + _BLOCK)], 2 * (at + _BLOCK), 2 * (at + _REPEAT_WITHIN)) >= 0
        for at in range(0, len(samples) - _BLOCK, _BLOCK)
        if samples[at : at + _BLOCK].std() > AUDIBLE
    )


def _longest_run(marks: np.ndarray) -> int:
    gaps = np.flatnonzero(~np.pad(marks, 1))
    return int(np.diff(gaps).max()) - 1
