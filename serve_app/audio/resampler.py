"""Changes the sample rate of a stream, with no seam between its pieces."""

import numpy as np
import soxr

from engines.contract import Samples

_FILTER_REACH = 100
"""How far ahead soxr's filter looks, in samples at the lower of the two rates."""


class Resampler:
    """Its outputs, joined, equal the whole signal resampled at once."""

    def __init__(self, source_rate: int, target_rate: int) -> None:
        self._rates = (source_rate, target_rate)
        self._stream = soxr.ResampleStream(*self._rates, 1) if source_rate != target_rate else None
        self._sent_early: int | None = None
        """Samples that the stream has yet to produce but the caller already has."""

    def push(self, samples: Samples) -> Samples:
        if self._stream is None or not len(samples):
            return samples
        ready: Samples = self._stream.resample_chunk(samples)
        if self._sent_early is not None:
            return self._unsent(ready)
        # The stream works in blocks, and keeps back up to 70 ms. The listener is waiting for the
        # first piece, so resample that one alone too: all but its very end is already final.
        alone: Samples = soxr.resample(samples, *self._rates)
        unsettled = _FILTER_REACH * self._rates[1] // min(self._rates)
        early = alone[len(ready) : -unsettled]
        self._sent_early = len(early)
        return np.concatenate([ready, early])

    def flush(self) -> Samples:
        nothing = np.empty(0, np.float32)
        if self._stream is None:
            return nothing
        return self._unsent(self._stream.resample_chunk(nothing, last=True))

    def _unsent(self, ready: Samples) -> Samples:
        repeated = self._sent_early or 0
        self._sent_early = max(0, repeated - len(ready))
        return ready[repeated:]
