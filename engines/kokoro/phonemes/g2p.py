"""A small neural grapheme-to-phoneme model for English words and names, run with NumPy.

Two bidirectional LSTM layers read the letters. A third LSTM then labels each letter with none, one
or two ARPAbet phones, starting from the word's end, since an English word's ending decides its
stress. `python -m engines.kokoro.training.g2p` fits it.
"""

import functools
import re
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from engines.kokoro.layout import Floats
from engines.kokoro.phonemes.lstm import halve_sigmoid_gates, run_lstm

WEIGHTS = Path(__file__).with_name("g2p.npz")

_BEAM_WIDTH = 3
# A constraint is a large cost and not a ban, so constraints that conflict still give a result.
_VIOLATION_COST = 1000.0


class _Lstm:
    """One direction of one layer, loaded from weights in PyTorch's layout."""

    def __init__(self, weights: Mapping[str, Floats], name: str, suffix: str = "") -> None:
        self.input, recurrent, input_bias, recurrent_bias = (
            halve_sigmoid_gates(weights[f"{name}.{part}_l0{suffix}"].T)
            for part in ("weight_ih", "weight_hh", "bias_ih", "bias_hh")
        )
        self.recurrent, self.bias = recurrent.copy(), input_bias + recurrent_bias

    def run(self, inputs: Floats) -> Floats:
        return run_lstm(inputs @ self.input + self.bias, self.recurrent)


class G2pModel:
    """The grapheme-to-phoneme network. It is thread-safe."""

    def __init__(self, path: Path = WEIGHTS) -> None:
        with np.load(path) as file:
            arrays = dict(file)
        self._labels: list[str] = arrays.pop("labels").tolist()
        weights = {
            name: values * arrays[f"{name}.scale"] if values.dtype == np.int8 else values
            for name, values in arrays.items()
        }
        self._letters, self._kinds = weights["letters.weight"], weights["kinds.weight"]
        self._encoder = [
            (_Lstm(weights, name), _Lstm(weights, name, "_reverse")) for name in ("lower", "upper")
        ]
        self._decoder = _Lstm(weights, "decoder")
        previous = weights["previous.weight"]
        self._from_encoder = self._decoder.input[: -previous.shape[1]]
        self._from_label = previous @ self._decoder.input[-previous.shape[1] :]
        self._output, self._output_bias = weights["output.weight"].T.copy(), weights["output.bias"]
        self._is_primary = np.array(["1" in label for label in self._labels])

    def label(self, word: str, is_name: bool, constraints: Mapping[int, str]) -> list[str]:
        """Return each letter's phones, joined by spaces, with one primary stress in the word.

        The word has only the letters a to z. `constraints` maps a letter's index to a regular
        expression that must be found in its phones.
        """
        from_letters = self._encode(word[::-1], is_name)
        # Each path is a matrix of one row: for a few paths, that multiplies three times as fast.
        hidden, cell = np.zeros((2, 1, 1, len(self._decoder.recurrent)), np.float32)
        costs, is_stressed, previous = np.zeros(1), np.zeros(1, bool), np.array([-1])
        paths: list[list[str]] = [[]]
        for index, projected in zip(reversed(range(len(word))), from_letters, strict=True):
            one_step = (projected + self._from_label[previous])[None, :, None]
            hidden = run_lstm(one_step, self._decoder.recurrent, (hidden, cell))[0]
            scores = (hidden @ self._output)[:, 0] + self._output_bias
            scores -= scores.max(axis=1, keepdims=True)
            totals = (costs + np.log(np.exp(scores).sum(axis=1)))[:, None] - scores
            totals += _VIOLATION_COST * (is_stressed[:, None] & self._is_primary)
            if index in constraints:
                pattern = re.compile(constraints[index])
                totals += [0 if pattern.search(name) else _VIOLATION_COST for name in self._labels]
            best = np.argsort(totals, axis=None, kind="stable")[:_BEAM_WIDTH]
            kept, previous = np.divmod(best, len(self._labels))
            costs, hidden, cell = totals[kept, previous], hidden[kept], cell[kept]
            is_stressed = is_stressed[kept] | self._is_primary[previous]
            paths = [
                [self._labels[new], *paths[old]] for old, new in zip(kept, previous, strict=True)
            ]
        return paths[int(np.argmin(costs + _VIOLATION_COST / 2 * ~is_stressed))]

    def _encode(self, letters: str, is_name: bool) -> Floats:
        """Return what each letter adds to the decoder's gates."""
        values = self._letters[[ord(c) - ord("a") for c in letters]] + self._kinds[int(is_name)]
        layers = []
        for forward, backward in self._encoder:
            values = np.hstack([forward.run(values), backward.run(values[::-1])[::-1]])
            layers.append(values)
        gates: Floats = (layers[0] + layers[1]) @ self._from_encoder + self._decoder.bias
        return gates


@functools.cache
def g2p_model() -> G2pModel:
    """Load the shipped model, which both accents share."""
    return G2pModel()
