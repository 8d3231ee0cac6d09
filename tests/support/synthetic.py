"""An engine for timing and fault tests. It hums, and words in the text make it misbehave."""

import os
import time
from pathlib import Path

import numpy as np

from engines.contract import (
    Audio,
    Capabilities,
    Done,
    EngineError,
    Started,
    UnspeakableError,
    Voice,
)

ENGINE = "tests.support.synthetic:Synthetic"
RATE = 16_000
WINDOWS = 5
HUM = (0.3 * np.sin(np.arange(RATE // 10) * 2 * np.pi * 200 / RATE)).astype(np.float32)


class Synthetic:
    capabilities = Capabilities((Voice("hum", "Hum", "de", "male"),), RATE)

    def __init__(self, options=None):
        pass

    def fetch(self):
        pass

    def load(self):
        gate = os.environ.get("SYNTHETIC_GATE")
        while gate and not Path(gate).exists():
            time.sleep(0.05)

    def open(self, segment):
        return Humming("".join(span.spoken for span in segment.spans))


class Broken(Synthetic):
    def load(self):
        raise EngineError("The hum is missing.")


class Humming:
    def __init__(self, text):
        self._steps = self._run(text)

    def step(self, budget_s):
        return next(self._steps)

    def _run(self, text):
        if "mute" in text:
            raise UnspeakableError(text)
        if "crash" in text:
            raise RuntimeError("a secret of the engine's")
        if "die" in text:
            os._exit(1)
        yield [Started(b"")]
        while "hang" in text:
            _note(text)
            time.sleep(0.01)
            yield []
        for _ in range(WINDOWS):
            _note(text)
            time.sleep(0.01)
            yield [Audio(HUM * 0 if "Ready" in text and "SYNTHETIC_SILENT" in os.environ else HUM)]
        if "huge" in text:
            yield [Audio(np.tile(HUM, 1000))]
        yield [Done()]


def _note(text):
    if log := os.environ.get("SYNTHETIC_LOG"):
        with Path(log).open("a") as file:
            print(os.getpid(), text, file=file)
