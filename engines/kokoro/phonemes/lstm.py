"""The LSTM recurrence in NumPy, shared by the tagger, the g2p model and the polyphone network.

Gates are in PyTorch's order: input, forget, candidate, output. Weights and biases must have gone
through `halve_sigmoid_gates`, so that one tanh serves all four: sigmoid(x) = (tanh(x / 2) + 1) / 2.
"""

import functools
from collections.abc import Sequence

import numpy as np

from engines.kokoro.layout import Floats


def halve_sigmoid_gates(weights: Floats) -> Floats:
    """Halve all but the candidate's part of the last axis."""
    return weights * _gate_scales(weights.shape[-1] // 4)[0]


def run_lstm(projected: Floats, recurrent: Floats, start: Sequence[Floats] = ()) -> Floats:
    """Return the hidden state after each step.

    `projected` has each step's input times the input weights, plus the bias. Axes between the steps
    and the gates run several LSTMs at once. `start` is a hidden and a cell state to begin from in
    place of zeros, and its cell state is updated in place.
    """
    size = recurrent.shape[-2]
    hidden, cell = start or np.zeros((2, *projected.shape[1:-1], size), np.float32)
    scale, shift = _gate_scales(size)
    states = np.empty((len(projected), *cell.shape), np.float32)
    # These views are made once, because NumPy's overhead is most of the cost of a step.
    gates = np.empty(projected.shape[1:], np.float32)
    in_gate, forget, candidate, out_gate = (gates[..., i * size : (i + 1) * size] for i in range(4))
    for from_input, state in zip(projected, states, strict=True):
        np.matmul(hidden, recurrent, out=gates)
        gates += from_input
        np.tanh(gates, out=gates)
        gates *= scale
        gates += shift
        cell *= forget
        cell += in_gate * candidate
        hidden = np.multiply(out_gate, np.tanh(cell), out=state)
    return states


@functools.cache
def _gate_scales(size: int) -> tuple[Floats, Floats]:
    scale = np.array([0.5, 0.5, 1, 0.5], np.float32).repeat(size)
    return scale, 1 - scale
