"""Changes the volume of a stream, with no delay and no clipping."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from engines.contract import Samples

_KNEE, _CEILING = 0.6, 0.84
"""Peaks above the knee are compressed towards the ceiling, which leaves 1.5 dB for a codec."""
_OVERSHOOT_KNEE = 0.9
_RELEASE_S = 0.025


class Limiter:
    """A peak limiter. Its output does not depend on how the input is cut."""

    def __init__(self, sample_rate: int) -> None:
        self._decay = 1 / (_RELEASE_S * sample_rate)
        self._log_peak = np.log(_KNEE)

    def apply(self, samples: Samples) -> Samples:
        # The envelope jumps to each peak and then decays: in logarithms, a running maximum.
        decayed = self._decay * np.arange(1, len(samples) + 1)
        levels = np.log(np.maximum(abs(samples), _KNEE)) + decayed
        log_peaks = np.maximum(np.maximum.accumulate(levels), self._log_peak) - decayed
        self._log_peak, peaks = log_peaks[-1], np.exp(log_peaks)
        allowed = _compressed(peaks, _KNEE, _CEILING)
        limited: Samples = (samples * allowed / peaks).astype(np.float32)
        return limited


def without_overshoot(samples: Samples) -> Samples:
    """Rounds off the peaks that resampling has raised above full scale, if there are any."""
    levels = abs(samples)
    if levels.max(initial=0) <= 1:
        return samples
    rounded = np.copysign(_compressed(levels, _OVERSHOOT_KNEE, 0.99), samples)
    return np.where(levels > _OVERSHOOT_KNEE, rounded, samples).astype(np.float32)


def _compressed(levels: NDArray[Any], knee: float, ceiling: float) -> NDArray[Any]:
    compressed: NDArray[Any] = knee + (ceiling - knee) * np.tanh((levels - knee) / (ceiling - knee))
    return compressed


class Gain:
    def __init__(self, sample_rate: int) -> None:
        self._limiter = Limiter(sample_rate)

    def apply(self, samples: Samples, gain: float) -> Samples:
        if gain == 1 or not len(samples):
            return samples
        scaled: Samples = np.nan_to_num(samples).clip(-1, 1) * np.float32(gain)
        return scaled if gain < 1 else self._limiter.apply(scaled)
