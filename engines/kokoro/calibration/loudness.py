"""Fits the linear model that estimates an utterance's loudness."""

from collections.abc import Iterable, Iterator

import numpy as np

from engines.kokoro.calibration.utterances import Utterance
from engines.kokoro.layout import SAMPLE_RATE, Floats
from engines.kokoro.loudness import PROSODY_FEATURES, features
from engines.kokoro.model import Model, open_stream
from engines.kokoro.voices import style_vector
from engines.loudness import loudness_lufs

_SPEEDS = (0.6, 2.1)
_PHONEMES = (6, 60)
"""Shorter speech has no loudness to speak of, and longer speech only costs more."""
_PAUSE = np.zeros(SAMPLE_RATE // 5, np.float32)
_TIMBRE_PENALTY, _PROSODY_PENALTY = 30, 0.03


def examples(model: Model, utterances: Iterable[Utterance]) -> Iterator[tuple[Floats, float]]:
    """Yield each suitable utterance's features, and its measured loudness."""
    for utterance in utterances:
        if _SPEEDS[0] < utterance.speed < _SPEEDS[1] and len(utterance.phonemes) >= _PHONEMES[0]:
            tokens = model.tokenizer(utterance.phonemes[: _PHONEMES[1]])
            style = style_vector(model.files.voices, utterance.voice, len(tokens))
            encoding = model.front.encode(tokens, style, utterance.speed)
            prosody = model.front.predict_prosody(encoding)
            decoding, frames = model.front.decode(encoding, prosody), prosody.audible_frames()
            stream = open_stream(model.vocoder, model.predictor, decoding, *frames, None)
            windows = []
            while stream.frames_left:
                windows.append(stream.advance(np.inf))
            samples = np.concatenate([*windows, _PAUSE])
            yield features(style, prosody), loudness_lufs(samples, SAMPLE_RATE)


def fit(measured: Iterable[tuple[Floats, float]]) -> Floats:
    """Return the intercept and then the weights, by ridge regression."""
    inputs, lufs = map(np.array, zip(*measured, strict=True))
    mean, deviation = inputs.mean(axis=0), inputs.std(axis=0)
    scaled = ((inputs - mean) / deviation).astype(np.float64)
    penalties = np.where(np.arange(len(mean)) < PROSODY_FEATURES, _PROSODY_PENALTY, _TIMBRE_PENALTY)
    weights = np.linalg.solve(scaled.T @ scaled + np.diag(penalties), scaled.T @ lufs) / deviation
    return np.concatenate([[lufs.mean() - weights @ mean], weights], dtype=np.float32)
