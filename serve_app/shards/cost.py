"""What one listener costs a replica, as measured on the segments that it has lately made."""

from dataclasses import dataclass
from typing import Protocol

_HALF_LIFE_S = 20


class StreamCost(Protocol):
    @property
    def rtf(self) -> float:
        """The share of a replica that one listener takes."""


class RtfMeter:
    """An engine's real-time factor: compute time over audio time, for the latest audio."""

    def __init__(self) -> None:
        self._compute_s = self._audio_s = self._opening_s = self._segments = 0.0

    @property
    def rtf(self) -> float:
        return self._compute_s / self._audio_s if self._audio_s else 0

    @property
    def opening_s(self) -> float:
        """The compute time of an average segment before its first audio."""
        return self._opening_s / self._segments if self._segments else 0

    def rtf_at(self, speed: float) -> float:
        """Faster speech has more text in each second, and so needs more openings."""
        extra_s = self._opening_s * max(speed - 1, 0)
        return (self._compute_s + extra_s) / self._audio_s if self._audio_s else 0

    def record(self, compute_s: float, audio_s: float, opening_s: float = 0) -> None:
        kept = 0.5 ** (audio_s / _HALF_LIFE_S)
        self._compute_s = kept * self._compute_s + compute_s
        self._audio_s = kept * self._audio_s + audio_s
        self._opening_s = kept * self._opening_s + opening_s
        self._segments = kept * self._segments + 1


@dataclass(frozen=True)
class CostAtSpeed:
    """`speed` is applied by the engine, and `stretch` by the ingress afterwards."""

    meter: RtfMeter
    speed: float
    stretch: float

    @property
    def rtf(self) -> float:
        return self.meter.rtf_at(self.speed) * self.stretch
