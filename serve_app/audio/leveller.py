"""Brings a stream to a given loudness as it passes, with no delay."""

from collections.abc import Hashable

import numpy as np

from engines.contract import Loudness, Samples
from engines.loudness import LoudnessMeter
from serve_app.audio.gain import Limiter

_UNKNOWN = Loudness(-22, error_lu=5)
_ERROR_LU_IN_1_S = 1.3
"""How far the loudness of one second of speech typically is from that of the whole."""
_OPENING_EXCESS_LU, _OPENING_S = 1.0, 2
"""Speech begins louder than it goes on, by about this much and for about this long."""
_MEMORY_S = 30
_RAMP_S = 0.02
_MOST_GAIN_DB = 30
_LIMITER_LOSS_DB = {-22: 0, -18: 0.1, -16: 0.5, -14: 1.1, -12: 2.8}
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

    def begin_segment(self, voice: Hashable, expected: Loudness | None) -> None:
        self._meter = self._meters.setdefault(voice, LoudnessMeter(self._rate, _MEMORY_S))
        self._expected = expected or _UNKNOWN
        self._gain: float | None = None

    def apply(self, samples: Samples) -> Samples:
        if not len(samples):
            return samples
        samples = np.nan_to_num(samples).clip(-1, 1)
        self._meter.add(samples * np.float32(_ratio(_UNKNOWN.lufs - self._expected.lufs)))
        gain_db = self._target_lufs - self._expected.lufs - self._correction_lu()
        gain = _ratio(min(gain_db, _MOST_GAIN_DB))
        # A gain falls quickly, since these very samples have shown it to be too high.
        before, count = self._gain or gain, len(samples)
        ramp = min(_RAMP_S * self._rate, count) if gain < before else count
        gains = np.interp(np.arange(count), [0, ramp], [before, gain]).astype(np.float32)
        self._gain = gain
        return self._limiter.apply(samples * gains)

    def _correction_lu(self) -> float:
        """Weighs the estimate and the measurement, each by the inverse of its squared error."""
        measured_lufs, sound_s = self._meter.measure()
        if not sound_s:
            return 0
        measured_lufs -= _OPENING_EXCESS_LU * _OPENING_S / (_OPENING_S + sound_s)
        worth_s = (_ERROR_LU_IN_1_S / self._expected.error_lu) ** 2
        return (measured_lufs - _UNKNOWN.lufs) * sound_s / (sound_s + worth_s)


def _ratio(decibels: float) -> float:
    return float(10 ** (decibels / 20))
