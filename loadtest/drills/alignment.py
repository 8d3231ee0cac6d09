"""Compares word timings with a forced alignment by wav2vec2. Needs the `quality` extra."""

import base64
import re
from collections.abc import AsyncIterator, Sequence

import numpy as np
import soxr
from numpy.typing import NDArray

from loadtest.drills.listeners import percentiles_ms
from loadtest.drills.server import ENGLISH, Finding, running_server
from loadtest.player import SAMPLE_RATE, Samples, to_samples
from loadtest.recogniser import quiet_transformers
from loadtest.texts import read_corpus

_MODEL = "facebook/wav2vec2-base-960h"
_RATE, _FRAME_S = 16_000, 0.02
_MAX_ERROR_S = 0.06


async def timings() -> AsyncIterator[Finding]:
    """Compare word start times with wav2vec2's, on English lines that have no digit or symbol."""
    aligner = _Aligner()
    texts = [text for text in read_corpus("en") if re.fullmatch(r"[A-Za-z' ,.?!;:-]+", text)]
    async with running_server(ENGLISH, ray=False) as server:
        for voice in ("af_heart", "am_michael", "bm_george"):
            early_s: list[float] = []
            for text in texts:
                body = {"input": text, "voice": voice, "response_format": "pcm", "stream": False}
                answer = server.http.post("/dev/captioned_speech", json=body, timeout=120).json()
                words, samples = answer["timestamps"], to_samples(base64.b64decode(answer["audio"]))
                starts_s = aligner.starts_s(samples, [word["word"] for word in words])
                early_s += (s - word["start_time"] for s, word in zip(starts_s, words, strict=True))
            errors_s = list(map(abs, early_s))
            summary = f"{percentiles_ms(errors_s)}; median lead {np.median(early_s) * 1000:+.0f} ms"
            met = bool(np.median(errors_s) <= _MAX_ERROR_S)
            yield Finding(f"{voice}, {len(errors_s)} words", summary, met)


class _Aligner:
    def __init__(self) -> None:
        transformers = quiet_transformers()
        self._processor = transformers.Wav2Vec2Processor.from_pretrained(_MODEL)
        self._model = transformers.Wav2Vec2ForCTC.from_pretrained(_MODEL).requires_grad_(False)

    def starts_s(self, samples: Samples, words: Sequence[str]) -> list[float]:
        """Returns the time at which each word's first letter is heard."""
        audio = soxr.resample(samples, SAMPLE_RATE, _RATE)
        inputs = self._processor(audio, sampling_rate=_RATE, return_tensors="pt")
        scores = self._model(inputs.input_values).logits[0].log_softmax(-1).numpy()
        spelled = [re.sub(r"[^A-Z']", "|", word.upper()) + "|" for word in words]
        vocabulary = self._processor.tokenizer.get_vocab()
        frames = _first_frames(scores, [vocabulary[letter] for letter in "".join(spelled)])
        return [frames[i] * _FRAME_S for i in np.cumsum([0, *map(len, spelled[:-1])])]


def _first_frames(scores: NDArray[np.float32], letters: Sequence[int]) -> list[int]:
    """Finds each letter's first frame by Viterbi. CTC allows a blank (0) around each letter."""
    states = np.zeros(2 * len(letters) + 1, int)
    states[1::2] = letters
    may_skip = (states != np.roll(states, 2)) & (np.arange(len(states)) > 1)
    best = np.where(np.arange(len(states)) == 0, 0, -np.inf)
    steps = []
    for frame in scores:
        stepped = np.append(-np.inf, best[:-1])
        ways = np.stack([best, stepped, np.where(may_skip, np.roll(best, 2), -np.inf)])
        steps.append(ways.argmax(0))
        best = ways.max(0) + frame[states]
    state, first = len(states) - 1 - int(best[-2] > best[-1]), {}
    for index in reversed(range(len(steps))):
        first[state] = index
        state -= int(steps[index][state])
    return [first[2 * place + 1] for place in range(len(letters))]
