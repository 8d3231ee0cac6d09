"""Brings a stream to a given loudness as it passes, with no delay."""

from collections.abc import Hashable

import numpy as np

from engines.contract import Samples
from engines.loudness import LoudnessMeter
from serve_app.audio.gain import Limiter

_USUAL_LUFS = -20
_TRUST_S = {True: 4.0, False: 0.15}
"""The seconds of measured sound that weigh as much as the engine's estimate, or its lack."""
_MEMORY_S = 30
_RAMP_S = 0.02
_MOST_GAIN_DB = 30
_LIMITER_LOSS_DB = {-22: 0, -18: 0.1, -16: 0.4, -14: 0.9, -12: 2.3}
"""The gain that typical speech needs beyond the plain difference, to reach each target."""


class Leveller:
    """The gain starts from the engine's estimate of each segment, and the audio corrects it."""

    def __init__(self, sample_rate: int, target_lufs: float) -> None:
        loss_db = np.interp(target_lufs, list(_LIMITER_LOSS_DB), list(_LIMITER_LOSS_DB.values()))
        self._rate, self._target_lufs = sample_rate, target_lufs + float(loss_db)
        self._limiter = Limiter(sample_rate)
        self._meters: dict[Hashable, LoudnessMeter] = {}
        """For each voice, how far its audio has been from the estimates."""
        self.begin_segment(None, None)

    def begin_segment(self, voice: Hashable, expected_lufs: float | None) -> None:
        self._meter = self._meters.setdefault(voice, LoudnessMeter(self._rate, _MEMORY_S))
        self._trust_s = _TRUST_S[expected_lufs is not None]
        self._expected_lufs = _USUAL_LUFS if expected_lufs is None else expected_lufs
        self._gain: float | None = None

    def apply(self, samples: Samples) -> Samples:
        if not len(samples):
            return samples
        samples = np.nan_to_num(samples).clip(-1, 1)
        self._meter.add(samples * np.float32(_ratio(_USUAL_LUFS - self._expected_lufs)))
        measured_lufs, sound_s = self._meter.measure()
        error_db = (
            (measured_lufs - _USUAL_LUFS) * sound_s / (sound_s + self._trust_s) if sound_s else 0
        )
        gain = _ratio(min(self._target_lufs - self._expected_lufs - error_db, _MOST_GAIN_DB))
        # A gain falls quickly, since these very samples have shown it to be too high.
        before, count = self._gain or gain, len(samples)
        ramp = min(_RAMP_S * self._rate, count) if gain < before else count
        gains = np.interp(np.arange(count), [0, ramp], [before, gain]).astype(np.float32)
        self._gain = gain
        return self._limiter.apply(samples * gains)


def _ratio(decibels: float) -> float:
    return float(10 ** (decibels / 20))
