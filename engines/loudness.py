"""Measures integrated loudness as ITU-R BS.1770 defines it, on a stream of mono samples."""

from collections import deque
from functools import cache

import numpy as np
from numpy.typing import ArrayLike, NDArray

from engines.contract import Samples

STEP_S = 0.1
_STEPS_IN_BLOCK = 4
_OFFSET_DB = -0.691
_ABSOLUTE_GATE = 10 ** ((-70 - _OFFSET_DB) / 10)
_RELATIVE_GATE = 0.1
_FILTER_RATE = 48_000
_K_WEIGHTING = (
    ((1.53512486, -2.69169619, 1.19839281), (1, -1.69065929, 0.73248077)),
    ((1, -2, 1), (1, -1.99004745, 0.99007225)),
)
"""The standard's two biquads at 48 kHz, each as a numerator and a denominator."""


class LoudnessMeter:
    def __init__(self, sample_rate: int, memory_s: float | None = None) -> None:
        """With `memory_s`, it measures only the latest audio."""
        self._rate, self._step = sample_rate, round(STEP_S * sample_rate)
        self._powers: deque[float] = deque(maxlen=round(memory_s / STEP_S) if memory_s else None)
        self._rest: Samples = np.empty(0, np.float32)

    def add(self, samples: Samples) -> None:
        samples = np.concatenate([self._rest, samples])
        whole = len(samples) - len(samples) % self._step
        steps, self._rest = samples[:whole].reshape(-1, self._step), samples[whole:]
        # Only each step's power is needed, so its spectrum is weighted and nothing is filtered.
        self._powers.extend(abs(np.fft.rfft(steps)) ** 2 @ _weights(self._step, self._rate))

    def measure(self) -> tuple[float, float]:
        """Returns the loudness in LUFS, and the seconds of sound behind it, which may be 0."""
        if not self._powers or not len(blocks := gated_blocks(self._powers, _ABSOLUTE_GATE)):
            return -np.inf, 0
        steps = len(blocks) + min(_STEPS_IN_BLOCK, len(self._powers)) - 1
        return float(_OFFSET_DB + 10 * np.log10(blocks.mean())), steps * STEP_S


def gated_blocks(step_powers: ArrayLike, floor: float = 0) -> NDArray[np.float64]:
    """The powers of the blocks that are not pauses. Audio shorter than a block counts as one."""
    length = min(_STEPS_IN_BLOCK, len(powers := np.asarray(step_powers)))
    blocks: NDArray[np.float64] = np.convolve(powers, np.ones(length) / length, "valid")
    blocks = blocks[blocks > floor]
    return blocks[blocks > _RELATIVE_GATE * blocks.mean()] if len(blocks) else blocks


def loudness_lufs(samples: Samples, sample_rate: int) -> float:
    meter = LoudnessMeter(sample_rate)
    meter.add(samples)
    return meter.measure()[0]


@cache
def _weights(length: int, sample_rate: int) -> NDArray[np.float64]:
    """What each bin of a real FFT adds to the mean square of the K-weighted signal."""
    z = np.exp(2j * np.pi * np.fft.rfftfreq(length, 1 / sample_rate) / _FILTER_RATE)
    response = np.prod([np.polyval(b, z) / np.polyval(a, z) for b, a in _K_WEIGHTING], axis=0)
    weights: NDArray[np.float64] = 2 * abs(response) ** 2 / length**2
    return weights
