"""An engine that hums and costs no CPU, so that the limit of everything else shows."""

import time
from collections.abc import Iterator, Sequence

import numpy as np

from engines.contract import (
    Audio,
    Capabilities,
    Done,
    EngineOptions,
    Event,
    Segment,
    Started,
    Voice,
)
from loadtest.player import SAMPLE_RATE

RTF = 0.001
"""It waits for this long, as a replica waits for a GPU."""
_LETTERS_PER_S = 15
_SHORT_S, _LONG_S = 0.1, 0.4
_HUM = (0.3 * np.sin(np.arange(SAMPLE_RATE) * 2 * np.pi * 200 / SAMPLE_RATE)).astype(np.float32)


class Tone:
    capabilities = Capabilities((Voice("tone", "Tone", "en-US", "female"),), SAMPLE_RATE)
    windows_s = (_SHORT_S, _LONG_S)
    """As Kokoro's on a CPU."""

    def __init__(self, options: EngineOptions) -> None:
        pass

    def fetch(self) -> None:
        pass

    def load(self) -> None:
        pass

    def open(self, segment: Segment) -> "_Humming":
        letters = sum(len(span.spoken) for span in segment.spans)
        return _Humming(letters / _LETTERS_PER_S, *self.windows_s)


class GpuTone(Tone):
    windows_s = (0.8, 0.8)


class _Humming:
    def __init__(self, audio_s: float, short_s: float, long_s: float) -> None:
        self._short_s, self._long_s = short_s, long_s
        self._budget_s = 0.0
        self._steps = self._run(audio_s)

    def step(self, budget_s: float) -> Sequence[Event]:
        self._budget_s = budget_s
        return next(self._steps)

    def _run(self, left_s: float) -> Iterator[Sequence[Event]]:
        yield [Started(b"")]
        while left_s > 0:
            window_s = self._long_s if self._budget_s > self._long_s * RTF else self._short_s
            time.sleep(window_s * RTF)
            left_s -= window_s
            yield [Audio(_HUM[: round(window_s * SAMPLE_RATE)])]
        yield [Done()]
