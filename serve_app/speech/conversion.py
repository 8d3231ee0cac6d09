"""Stretches and resamples one segment, where its engine lacks the speed or the rate."""

import numpy as np

from engines.contract import QUIET, Capabilities, Samples
from serve_app.audio.resampler import Resampler
from serve_app.audio.tempo import Stretcher


class SegmentConverter:
    def __init__(self, capabilities: Capabilities, stretch: float, sample_rate: int) -> None:
        """SSML, or a fallback, can bring in an engine with another rate than the response's."""
        self._rate, self._measures = sample_rate, not capabilities.trims_silence
        self._stretcher = Stretcher(capabilities.sample_rate, stretch) if stretch != 1 else None
        self._resampler = Resampler(capabilities.sample_rate, sample_rate)
        self.silence_s = 0.0
        """Trailing silence so far. It counts towards the pause: trimming it could cause a gap."""

    def push(self, samples: Samples) -> Samples:
        stretched = self._stretcher.push(samples) if self._stretcher else samples
        return self._measured(self._resampler.push(stretched))

    def flush(self) -> Samples:
        rest = [self._resampler.push(self._stretcher.flush())] if self._stretcher else []
        return self._measured(np.concatenate([*rest, self._resampler.flush()]))

    def _measured(self, samples: Samples) -> Samples:
        if self._measures:
            loud = abs(samples[::-1]) > QUIET
            before_s, count = (0, loud.argmax()) if loud.any() else (self.silence_s, len(loud))
            self.silence_s = before_s + int(count) / self._rate
        return samples
