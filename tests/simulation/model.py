"""An engine with the steps and the costs of Kokoro on a CPU. Its samples tell their own place."""

import asyncio
import zlib
from dataclasses import replace

import numpy as np

from engines.contract import Audio, Capabilities, Started, Voice
from engines.stepping import Stage, SteppedSynthesis

RATE = 400
LETTER_S = 0.065
VOICE = Voice("sim", "Sim", "de", "female")

# From docs/performance.md, for two Zen 5 cores.
_ENCODE_LETTER_S, _PROSODY_RTF, _DECODE_RTF = 0.00024, 0.001, 0.0033
_WINDOW_S, _WINDOW_RTF = 0.0047, 0.053
_STAGE_S = 0.002
_WINDOWS_S = (0.1, 0.2, 0.4, 0.8)


def pcm_of(text, speed):
    """The 16-bit samples of a text. None is zero, and they do not depend on how it is split."""
    words = [word.strip(".,") for word in text.split()]
    runs = [
        zlib.crc32(word.encode()) + np.arange(round((len(word) + 1) * LETTER_S * RATE / speed))
        for word in words
    ]
    return (np.concatenate(runs) % 20_000 + 1000).astype(np.int16)


def opening_s(letters, speed, slowness):
    """The usual work before a segment's first audio, on an idle replica."""
    audio_s = letters * LETTER_S / speed
    stages_s = 3 * _STAGE_S + letters * _ENCODE_LETTER_S + audio_s * (_PROSODY_RTF + _DECODE_RTF)
    return slowness * (stages_s + _window_cost_s(_WINDOWS_S[0]))


def _window_cost_s(window_s):
    return _WINDOW_S + window_s * _WINDOW_RTF


class Model:
    capabilities = replace(Capabilities((VOICE,), RATE), timings=False)

    def __init__(self, options=None, *, slowness=1.0, rng=None):
        self._slowness, self._rng = slowness, rng
        self.hangs, self.frozen_until = False, 0
        self._encode, self._prosody, self._decode = (Stage.singly(self._work) for _ in range(3))
        self._window = Stage(self._vocode)

    def fetch(self):
        pass

    def load(self):
        self.hangs = False

    def open(self, segment):
        return SteppedSynthesis(self._steps(segment))

    def _steps(self, segment):
        self._work(0.001)
        if segment.preview:
            yield Started(b"", phonemes=segment.spoken)
            return
        letters = len(segment.spoken)
        samples = pcm_of(segment.spoken, segment.speed) / np.float32(32767)
        audio_s = len(samples) / RATE
        yield from self._encode(_STAGE_S + letters * _ENCODE_LETTER_S, size=letters)
        yield from self._prosody(_STAGE_S + audio_s * _PROSODY_RTF, size=audio_s)
        yield from self._decode(_STAGE_S + audio_s * _DECODE_RTF, size=audio_s)
        position = segment.resume.sample if segment.resume else 0
        started = [Started(b"token")]
        while position < len(samples):
            window_s = yield from self._window((len(samples) - position) / RATE)
            yield from started
            started = []
            yield Audio(samples[position : (position := position + round(window_s * RATE))])

    def _vocode(self, streams, budget_s):
        (left_s,) = streams
        fitting = [s for s in _WINDOWS_S if self._slowness * _window_cost_s(s) < budget_s]
        window_s = min(max(fitting, default=_WINDOWS_S[0]), max(left_s, _WINDOWS_S[0]))
        self._work(_window_cost_s(window_s))
        return [window_s]

    def _work(self, cost_s):
        taken_s = cost_s * self._slowness * self._rng.uniform(0.8, 1.2)
        loop = asyncio.get_running_loop()
        loop.spend(taken_s + max(self.frozen_until - loop.time(), 0), for_ever=self.hangs)
