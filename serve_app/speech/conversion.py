"""Stretches, resamples and trims one segment, where its engine does not."""

import numpy as np

from engines.contract import QUIET, Capabilities, Samples
from serve_app.audio.resampler import Resampler
from serve_app.audio.tempo import Stretcher

_LONGEST_TRIM_S = 0.12
"""Quiet samples wait until it is known whether sound follows. Holding more could cause a gap."""


class SegmentConverter:
    def __init__(
        self, capabilities: Capabilities, stretch: float, sample_rate: int, *, trims: bool = False
    ) -> None:
        """SSML, or a fallback, can bring in an engine with another rate than the response's.

        With `trims`, the quiet samples at the segment's end are dropped.
        """
        self._rate, self._measures = sample_rate, trims or not capabilities.trims_silence
        self._most_held = round(_LONGEST_TRIM_S * sample_rate) if trims else 0
        self._held: Samples = np.empty(0, np.float32)
        self._stretcher = Stretcher(capabilities.sample_rate, stretch) if stretch != 1 else None
        self._resampler = Resampler(capabilities.sample_rate, sample_rate)
        self.silence_s = 0.0
        """The trailing silence that has been returned so far. It counts towards the pause."""

    def push(self, samples: Samples) -> Samples:
        stretched = self._stretcher.push(samples) if self._stretcher else samples
        return self._measured(self._resampler.push(stretched))

    def flush(self) -> Samples:
        rest = [self._resampler.push(self._stretcher.flush())] if self._stretcher else []
        return self._measured(np.concatenate([*rest, self._resampler.flush()]))

    def _measured(self, samples: Samples) -> Samples:
        if not self._measures:
            return samples
        samples = np.concatenate([self._held, samples])
        loud = abs(samples[::-1]) > QUIET
        before_s, quiet = (0, int(loud.argmax())) if loud.any() else (self.silence_s, len(loud))
        held = min(quiet, self._most_held)
        self.silence_s = before_s + (quiet - held) / self._rate
        samples, self._held = np.split(samples, [len(samples) - held])
        return samples
