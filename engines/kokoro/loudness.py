"""Estimates how loud an utterance will be, before any of it has been vocoded.

`python -m engines.kokoro.calibration loudness` fits the weights.
"""

from functools import cache
from pathlib import Path

import numpy as np

from engines.kokoro.front import Prosody
from engines.kokoro.layout import TIMBRE_SIZE, Floats

SHIPPED_WEIGHTS = Path(__file__).with_name("loudness.npy")
PROSODY_FEATURES = 3
_LOWEST_PITCH_HZ = 60


def features(style: Floats, prosody: Prosody) -> Floats:
    """Return the logarithms of the mean power, the pitch and the length, and then the timbre."""
    audible = slice(*prosody.audible_frames())
    energy, pitch_hz = prosody.energy[audible], prosody.pitch_hz[audible]
    voiced_hz = pitch_hz[pitch_hz > _LOWEST_PITCH_HZ]
    typical_hz = np.median(voiced_hz) if len(voiced_hz) else 150
    measures = np.log([np.mean(np.exp(energy, dtype=np.float64)), typical_hz, len(energy)])
    return np.concatenate([measures, style[:TIMBRE_SIZE]], dtype=np.float32)


def estimate_lufs(style: Floats, prosody: Prosody) -> float:
    weights = _weights()
    return float(weights[0] + weights[1:] @ features(style, prosody))


@cache
def _weights() -> Floats:
    weights: Floats = np.load(SHIPPED_WEIGHTS)
    return weights
