"""An engine for timing and fault tests. It hums, and words in the text make it misbehave."""

import os
import signal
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


def counting(start, stop):
    """No two samples are alike, so that one that is lost or repeated shows."""
    return (0.1 + np.arange(start, stop) / 32767).astype(np.float32)


class Synthetic:
    capabilities = Capabilities((Voice("hum", "Hum", "de", "male"),), RATE)

    def __init__(self, options=None):
        self.hushed = False

    def fetch(self):
        pass

    def load(self):
        self.hushed = "SYNTHETIC_SILENT" in os.environ
        gate = os.environ.get("SYNTHETIC_GATE")
        while gate and not Path(gate).exists():
            time.sleep(0.05)

    def open(self, segment):
        text = "".join(span.spoken for span in segment.spans)
        humming = Humming(text, segment.resume.sample if segment.resume else 0, self.hushed)
        self.hushed |= "hush" in text
        return humming


class Twin(Synthetic):
    capabilities = Capabilities((Voice("twin", "Twin", "fr", "female"),), RATE)


class Broken(Synthetic):
    def load(self):
        raise EngineError("The hum is missing.")


class Humming:
    def __init__(self, text, skip=0, hushed=False):
        self._steps = self._run(text, skip, hushed)

    def step(self, budget_s):
        return next(self._steps)

    def _run(self, text, skip, hushed):
        if "mute" in text:
            raise UnspeakableError(text)
        if "crash" in text:
            raise RuntimeError("a secret of the engine's")
        if "die" in text:
            _note(text)
            os._exit(1)
        yield [Started(b"")]
        while "hang" in text:
            _note(text)
            time.sleep(0.01)
            yield []
        # Ten times the audio for ten times the work, which leaves a listener more margin.
        scale = 10 if "Lengthy" in text else 1
        for window in range(skip // len(HUM), WINDOWS):
            _note(text)
            time.sleep(scale * float(os.environ.get("SYNTHETIC_STEP_S", 0.01)))
            if window == 3 and not skip:
                _fail_midway(text)
            start = window * len(HUM)
            samples = counting(start, start + len(HUM)) if "Count" in text else np.tile(HUM, scale)
            yield [Audio(samples[max(skip - start, 0) :] * (not hushed))]
        if "huge" in text:
            yield [Audio(np.tile(HUM, 1000))]
        if "large" in text:
            yield [Audio(np.tile(HUM, 100))]
        yield [Done()]


def _fail_midway(text):
    if "falter" in text:
        time.sleep(0.2)
        os._exit(1)
    if "stick" in text:
        time.sleep(3600)
    if "freeze" in text:
        time.sleep(0.2)
        os.kill(os.getpid(), signal.SIGSTOP)


def _note(text):
    if log := os.environ.get("SYNTHETIC_LOG"):
        with Path(log).open("a") as file:
            print(os.getpid(), text, file=file)
