"""Estimates how loud an utterance will be, before any of it has been vocoded.

`python -m engines.kokoro.calibration loudness` fits the weights.
"""

from functools import cache
from pathlib import Path

import numpy as np

from engines.contract import Loudness
from engines.kokoro.front import Prosody
from engines.kokoro.layout import SAMPLE_RATE, SAMPLES_PER_FRAME, TIMBRE_SIZE, Floats
from engines.loudness import STEP_S, gated_blocks

SHIPPED_WEIGHTS = Path(__file__).with_name("loudness.npy")
PROSODY_FEATURES = 3
_LOWEST_PITCH_HZ = 60
_STEP_FRAMES = round(STEP_S * SAMPLE_RATE / SAMPLES_PER_FRAME)
_ERROR_LU = 0.56
"""In cross-validation. For a voice that the fit has never seen, it is 0.65."""


def features(style: Floats, prosody: Prosody) -> Floats:
    """Return the logarithms of the gated power, the pitch and the length, and then the timbre."""
    audible = slice(*prosody.audible_frames())
    energy, pitch_hz = prosody.energy[audible], prosody.pitch_hz[audible]
    voiced_hz = pitch_hz[pitch_hz > _LOWEST_PITCH_HZ]
    typical_hz = float(np.median(voiced_hz)) if len(voiced_hz) else 150
    measures = np.log([_gated_power(energy, pitch_hz), typical_hz, len(energy)])
    return np.concatenate([measures, style[:TIMBRE_SIZE]], dtype=np.float32)


def _gated_power(energy: Floats, pitch_hz: Floats) -> float:
    """Gate the frames as a meter gates the sound, with the closing pause after them."""
    # At the same energy, a higher voice measures louder.
    power = np.exp(0.8 * energy, dtype=np.float64) * np.maximum(pitch_hz, 80)
    padded = np.pad(power, (0, 2 * _STEP_FRAMES))
    steps = padded[: len(padded) - len(padded) % _STEP_FRAMES].reshape(-1, _STEP_FRAMES)
    return float(gated_blocks(steps.mean(axis=1)).mean())


def estimate_loudness(style: Floats, prosody: Prosody) -> Loudness:
    weights = _weights()
    return Loudness(float(weights[0] + weights[1:] @ features(style, prosody)), _ERROR_LU)


@cache
def _weights() -> Floats:
    weights: Floats = np.load(SHIPPED_WEIGHTS)
    return weights
