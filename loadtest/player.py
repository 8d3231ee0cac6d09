"""Simulates playback from the arrival times of a response's chunks."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

SAMPLE_RATE = 24_000
SLACK_S = 0.1
AUDIBLE = 10 ** (-40 / 20)

Samples = NDArray[np.float32]


@dataclass(frozen=True)
class Arrival:
    at_s: float
    """Seconds since the request was sent."""
    total_bytes: int
    """Bytes of 16-bit PCM received so far, this chunk included."""


@dataclass(frozen=True)
class _Played:
    samples: range
    start_s: float
    waited_s: float


def to_samples(pcm: bytes) -> Samples:
    samples: Samples = np.frombuffer(pcm, "<i2", len(pcm) // 2) / np.float32(32768)
    return samples


def first_sound_s(arrivals: Sequence[Arrival], samples: Samples) -> float | None:
    """When a player that starts at the first byte reaches -40 dBFS, if it ever does."""
    audible = np.abs(samples) >= AUDIBLE
    if not audible.any():
        return None
    first = int(audible.argmax())
    piece = next(piece for piece in _play(arrivals, 0.0) if first in piece.samples)
    return piece.start_s + (first - piece.samples.start) / SAMPLE_RATE


def stalls_s(arrivals: Sequence[Arrival], slack_s: float = SLACK_S) -> list[float]:
    """Returns the length of each stall of a player that starts `slack_s` after the first byte."""
    return [piece.waited_s for piece in _play(arrivals, slack_s) if piece.waited_s > 0]


def _play(arrivals: Sequence[Arrival], delay_s: float) -> Iterator[_Played]:
    if not arrivals:
        return
    dry_at_s, position = arrivals[0].at_s + delay_s, 0
    for arrival in arrivals:
        if samples := range(position, arrival.total_bytes // 2):
            start_s = max(dry_at_s, arrival.at_s)
            yield _Played(samples, start_s, start_s - dry_at_s)
            dry_at_s, position = start_s + len(samples) / SAMPLE_RATE, samples.stop
