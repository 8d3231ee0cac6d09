"""Kokoro's resume token, which records the timing that rounding could change on another replica."""

import json
from collections.abc import Sequence
from dataclasses import astuple, dataclass

from engines.contract import EngineError
from engines.kokoro.layout import SAMPLES_PER_FRAME


@dataclass(frozen=True)
class Timing:
    """The timing of one run through the model. A segment over the phoneme limit has several."""

    durations: Sequence[int]
    start_frame: int
    stop_frame: int
    """The frames outside `start_frame` and `stop_frame` are silent, and are skipped."""
    quiet_samples: int = 0
    """How many samples after `start_frame` turned out silent too, and are dropped."""

    @property
    def samples(self) -> int:
        return (self.stop_frame - self.start_frame) * SAMPLES_PER_FRAME - self.quiet_samples


def to_token(fingerprint: str, timings: Sequence[Timing]) -> bytes:
    return json.dumps([fingerprint, *map(astuple, timings)], separators=(",", ":")).encode()


def from_token(token: bytes, fingerprint: str, token_counts: Sequence[int]) -> list[Timing]:
    made_by, *rows = json.loads(token)
    timings = [Timing(*row) for row in rows]
    # Durations include the padding at either end.
    if made_by != fingerprint or [len(t.durations) - 2 for t in timings] != list(token_counts):
        raise EngineError("Cannot resume a segment that began on another model or phonemizer.")
    return timings
