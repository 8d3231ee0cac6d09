"""Predicts the means and deviations that the vocoder's norms would measure over an utterance.

Predicting them from the decoder's output is what lets the vocoder start before the end is known.
`python -m engines.kokoro.calibration` fits the predictor.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from engines.kokoro.front import Decoding
from engines.kokoro.layout import MEASURED_BY, NORMS, TIMBRE_SIZE, Floats
from engines.kokoro.signals import multiply
from engines.runtimes import Tensors

SHIPPED_PREDICTOR = Path(__file__).with_name("predictor.npz")
LEAST_DEVIATION = 1e-4
FEATURE_SLOPE = 0.1
"""The slope of the leaky ReLU that the vocoder begins with."""
MAX_PREDICTED_SPEED = 4.0
"""The predictor is fitted and checked up to the fastest speed that can be asked for."""


@dataclass(frozen=True)
class Statistics:
    mean: Floats
    deviation: Floats

    @classmethod
    def from_tensors(cls, tensors: Tensors) -> "Statistics":
        mean, deviation = (
            np.concatenate([tensors[f"{kind}/{norm}"].ravel() for norm in MEASURED_BY.values()])
            for kind in ("mean", "deviation")
        )
        return cls(mean, deviation)

    def tensors(self) -> Tensors:
        return {
            f"{kind}/{norm}": values[None, NORMS[norm], None]
            for kind, values in vars(self).items()
            for norm in MEASURED_BY.values()
        }

    @classmethod
    def from_vector(cls, vector: Floats) -> "Statistics":
        mean, log_deviation = np.split(vector, 2)
        return cls(mean, np.exp(log_deviation))

    def vector(self) -> Floats:
        """Return the means and then the log deviations, which is what the predictor outputs."""
        return np.concatenate([self.mean, np.log(self.deviation)])

    def corrected(self, correction: Floats | None) -> "Statistics":
        """Return the statistics with a voice's correction added to their vector."""
        return self if correction is None else self.from_vector(self.vector() + correction)


def measure_moments(decoding: Decoding) -> list[Floats]:
    """Return rows of channel means and deviations, for the activated features and the source."""
    activated = np.maximum(decoding.features, FEATURE_SLOPE * decoding.features)
    return [np.stack([x.mean(axis=1), x.std(axis=1)]) for x in (activated, decoding.source)]


def summarise(decoding: Decoding) -> Floats:
    """Return the predictor's input: the timbre, the length and the vocoder input's moments."""
    parts = [decoding.style[:TIMBRE_SIZE], np.array([np.log(decoding.frames), 1 / decoding.frames])]
    for mean, deviation in decoding.moments or measure_moments(decoding):
        parts += [mean, np.log(deviation + LEAST_DEVIATION)]
    return np.concatenate(parts, dtype=np.float32)


class Predictor:
    """Kernel regression, from a summary to coordinates in a low-rank basis of the statistics."""

    def __init__(self, path: Path = SHIPPED_PREDICTOR) -> None:
        with np.load(path) as stored:
            self.arrays: dict[str, Floats] = {
                name: array.astype(np.float32) for name, array in stored.items()
            }

    def __call__(self, decoding: Decoding) -> Statistics:
        return Statistics.from_vector(self.from_summary(summarise(decoding)))

    def from_summary(self, summary: Floats) -> Floats:
        """Predict the statistics, in the form of `Statistics.vector`."""
        arrays = self.arrays
        x = (summary - arrays["input_mean"]) / arrays["input_deviation"]
        offsets = arrays["centres"] - multiply(arrays["projection"], x)
        # In float64, because the weights are large and mostly cancel.
        distance = np.sqrt(np.einsum("ij,ij->i", offsets, offsets), dtype=np.float64)
        coordinates = multiply(arrays["weights"], (1 + distance) * np.exp(-distance))
        scaled = self._expand(coordinates.astype(np.float32))
        return arrays["output_mean"] + arrays["output_scale"] * scaled

    def _expand(self, coordinates: Floats) -> Floats:
        return multiply(self.arrays["basis"], coordinates)
