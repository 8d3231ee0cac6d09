"""Decodes an upstream's PCM for one segment, and checks that its length suits the text."""

import numpy as np
import soxr

from engines.contract import QUIET, Samples, Segment
from engines.upstream.errors import UpstreamError

_RATES = range(8_000, 192_001)
_MARGIN_S = 0.05
"""This much of the leading silence is kept, so that no soft consonant is clipped."""
_LEAST_LETTER_S, _MOST_LETTER_S = 0.015, 1.0
"""The shortest and the longest plausible time per letter or digit. About 0.07 s is usual."""
_SPARE_S = 10
_NOTHING = np.zeros(0, np.float32)


def require_plausible_length(audio_s: float, text: str) -> None:
    if audio_s < sum(map(str.isalnum, text)) * _LEAST_LETTER_S:
        raise UpstreamError(f"Its audio ended after {audio_s:.2f} s, too soon for the text.")


class PcmDecoder:
    def __init__(self, segment: Segment, sample_rate: int) -> None:
        self.audio_s = 0.0
        self._segment = segment
        self._most_s = sum(map(str.isalnum, segment.spoken)) * _MOST_LETTER_S / segment.speed
        self._rate = sample_rate
        self._source_rate: int | None = None
        self._resampler: soxr.ResampleStream | None = None
        self._odd_byte = b""
        self._opening: Samples | None = _NOTHING
        """The end of the leading silence so far, or None once sound has begun."""

    def add(self, data: bytes, source_rate: int) -> Samples:
        self._expect(source_rate)
        data = self._odd_byte + data
        self._odd_byte = data[len(data) // 2 * 2 :]
        samples = np.frombuffer(data, "<i2", len(data) // 2) / np.float32(32767)
        self.audio_s += len(samples) / source_rate
        if self.audio_s > self._most_s + _SPARE_S:
            raise UpstreamError(f"Its audio reached {self.audio_s:.0f} s, too long for the text.")
        return self._audible(self._resampled(samples))

    def finish(self) -> Samples:
        if self._odd_byte:
            raise UpstreamError("It ended in the middle of a sample.")
        rest = self._audible(self._resampled(_NOTHING, last=True))
        if self._opening is not None:
            raise UpstreamError("It gave no sound.")
        require_plausible_length(self.audio_s * self._segment.speed, self._segment.spoken)
        return rest

    def _expect(self, rate: int) -> None:
        if rate not in _RATES:
            raise UpstreamError(f"It gave a sample rate of {rate} Hz.")
        if self._source_rate is None and rate != self._rate:
            self._resampler = soxr.ResampleStream(rate, self._rate, 1)
        if self._source_rate not in (None, rate):
            raise UpstreamError(f"It changed from {self._source_rate} Hz to {rate} Hz midway.")
        self._source_rate = rate

    def _resampled(self, samples: Samples, *, last: bool = False) -> Samples:
        return self._resampler.resample_chunk(samples, last) if self._resampler else samples

    def _audible(self, samples: Samples) -> Samples:
        if self._opening is None:
            return samples
        samples, margin = np.concatenate([self._opening, samples]), round(_MARGIN_S * self._rate)
        if not (loud := abs(samples) > QUIET).any():
            self._opening = samples[-margin:]
            return _NOTHING
        self._opening = None
        return samples[max(int(loud.argmax()) - margin, 0) :]
