"""Runs the polyphone network of the g2pM package, several times faster than the package does.

The network is a bidirectional LSTM over characters. Park and Lee fitted it on the training part
of their CPP data set, which is Wikipedia text (https://github.com/kakaobrain/g2pM, Apache-2.0).
"""

from collections.abc import Sequence

import numpy as np

from engines.kokoro.layout import Floats
from engines.kokoro.phonemes.lstm import halve_sigmoid_gates, run_lstm

# The network learned from text with full-width marks.
_FULL_WIDTH = str.maketrans(",.!?:;()", "，。！？：；（）")
_START, _END, _UNKNOWN = "시", "끝", "<UNK>"


def from_cpp(label: str) -> str:
    """Convert a syllable from the spelling of CPP and g2pM to this project's."""
    return "er5" if label == "r5" else label.replace("u:", "v")


class PolyphoneNetwork:
    def __init__(self) -> None:
        from g2pM import G2pM

        source = G2pM()
        self._ids: dict[str, int] = source.char2idx
        self.outputs = {from_cpp(label): output for output, label in source.idx2class.items()}
        """The column of each syllable in the network's scores."""
        self._embeddings: Floats = source.embeddings
        self._size: int = source.weight_hh.shape[1]

        # Both directions run as one LSTM of twice the size, so that a step needs half the calls.
        def by_gate(forward: Floats, backward: Floats) -> Floats:
            both = np.zeros((2, forward.shape[1], 4, 2, self._size), np.float32)
            for direction, weights in enumerate((forward, backward)):
                both[direction, :, :, direction] = weights.T.reshape(-1, 4, self._size)
            return halve_sigmoid_gates(both.reshape(-1, 8 * self._size))

        self._from_input = by_gate(source.weight_ih, source.weight_ih_reverse)
        self._from_state = by_gate(source.weight_hh, source.weight_hh_reverse)
        self._bias = by_gate(
            (source.bias_ih + source.bias_hh)[:, None],
            (source.bias_ih_reverse + source.bias_hh_reverse)[:, None],
        ).sum(axis=0)
        self._hidden: tuple[Floats, Floats] = source.hidden_weight_l0.T, source.hidden_bias_l0
        self._output: tuple[Floats, Floats] = source.hidden_weight_l1.T, source.hidden_bias_l1

    def __call__(self, text: str, indices: Sequence[int]) -> Floats:
        """Return a row with the score of every syllable, for each of `indices` in `text`."""
        closed = text + "。" if text[-1:].isalnum() else text
        unknown = self._ids[_UNKNOWN]
        tokens = (_START, *closed.translate(_FULL_WIDTH), _END)
        embedded = self._embeddings[[self._ids.get(token, unknown) for token in tokens]]
        projected = np.hstack([embedded, embedded[::-1]]) @ self._from_input + self._bias
        states = run_lstm(projected, self._from_state)
        steps = np.asarray(indices) + 1
        both = np.hstack([states[steps, : self._size], states[::-1][steps, self._size :]])
        hidden = np.maximum(both @ self._hidden[0] + self._hidden[1], 0)
        scores: Floats = hidden @ self._output[0] + self._output[1]
        return scores
