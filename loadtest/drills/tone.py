"""An engine that makes a tone with almost no CPU, to measure the rest of the server alone."""

import time
from collections.abc import Sequence

import numpy as np

from engines.contract import Audio, Capabilities, EngineOptions, Segment, Started, Synthesis, Voice
from engines.stepping import Stage, SteppedSynthesis, Steps, opening_stage
from loadtest.player import SAMPLE_RATE

RTF = 0.001
"""Seconds that the engine sleeps for each second of audio, as a replica waits for a GPU."""
_LETTERS_PER_S = 15
_TONE = (0.3 * np.sin(np.arange(SAMPLE_RATE) * 2 * np.pi * 200 / SAMPLE_RATE)).astype(np.float32)


class Tone:
    capabilities = Capabilities((Voice("tone", "Tone", "en-US", "female"),), SAMPLE_RATE)
    windows_s = (0.1, 0.4)
    batch = 1
    """The window lengths and the batch size imitate Kokoro on a CPU."""

    def __init__(self, options: EngineOptions) -> None:
        self._opening, self._window = opening_stage(self.batch), Stage(self._wait, self.batch)

    def fetch(self) -> None:
        pass

    def load(self) -> None:
        pass

    def open(self, segment: Segment) -> Synthesis:
        letters = sum(len(span.spoken) for span in segment.spans)
        return SteppedSynthesis(self._steps(letters / _LETTERS_PER_S), self._opening)

    def _steps(self, left_s: float) -> Steps[None]:
        yield Started(b"")
        while left_s > 0:
            window_s = yield from self._window(None)
            left_s -= window_s
            yield Audio(_TONE[: round(window_s * SAMPLE_RATE)])

    def _wait(self, streams: Sequence[None], budget_s: float) -> list[float]:
        short_s, long_s = self.windows_s
        window_s = long_s if budget_s > long_s * RTF else short_s
        time.sleep(window_s * RTF)
        return [window_s] * len(streams)


class GpuTone(Tone):
    windows_s = (0.8, 0.8)
    batch = 64


def shard(engine: type[Tone]) -> dict[str, str]:
    return {"engine": f"{__name__}:{engine.__name__}", "languages": "en"}
