"""The operations in which a model is defined once, and which each runtime implements.

A tensor is referred to by name, and its first axis is the batch. *Sequences* are batch × time ×
channels. *Signals* are batch × channels × 1 × time, the shape that convolutions are fastest on. A
`mask` has one channel, which is 1 at real time steps and 0 at padding. It is None where nothing is
padded.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Shape = Sequence[int | str]
Operand = str | float | Floats

NORM_EPSILON = 1e-5


@dataclass(frozen=True)
class Layer:
    name: str
    """Layers with the same name share their weights."""
    weight: Floats
    """Outputs × inputs × taps."""
    bias: Floats


class Net(Protocol):
    def input(self, name: str, shape: Shape, *, integer: bool = False) -> str:
        """Declare an input, before or after its use. `shape` leaves out the batch axis."""

    def output(self, name: str, x: str) -> None: ...

    def add(self, x: str, y: Operand) -> str: ...

    def subtract(self, x: str, y: str) -> str: ...

    def multiply(self, x: str, y: Operand) -> str: ...

    def leaky(self, x: str, slope: float) -> str: ...

    def sigmoid(self, x: str) -> str: ...

    def gelu(self, x: str) -> str:
        """Apply GELU in its tanh approximation."""

    def snake(self, x: str) -> str:
        """Apply the Snake activation, x + sin²(πx)/π."""

    def concat(self, parts: Sequence[str], axis: int) -> str: ...

    def slice(self, x: str, axis: int, start: int, stop: int | None) -> str: ...

    def reshape(self, x: str, shape: Sequence[int]) -> str:
        """Reshape each item. `shape` leaves out the batch axis."""

    def transpose(self, x: str, order: Sequence[int]) -> str: ...

    def embed(self, tokens: str, table: Floats) -> str: ...

    def add_positions(self, sequence: str, table: Floats) -> str: ...

    def layer_norm(self, sequence: str, gain: Floats, bias: Floats, epsilon: float) -> str: ...

    def instance_norm(self, x: str, gain: str, offset: str, axis: int, mask: str | None) -> str:
        """Normalise each channel along `axis` to the deviation `gain` and the mean `offset`."""

    def attention(self, sequence: str, heads: int, mask: str | None) -> str:
        """Apply self-attention to channels that hold the queries, then keys, then values."""

    def lstm(self, sequence: str, weights: Sequence[Floats], mask: str | None) -> str:
        """Run a bidirectional LSTM. `weights` are ONNX's W, R and B."""

    def dense(self, sequence: str, layer: Layer) -> str:
        """Apply a centred, zero-padded convolution. With one tap it is a linear layer."""

    def convolve(self, signal: str, layer: Layer, length: int, dilation: int, stride: int) -> str:
        """Apply a convolution without padding. `length` is the length of the result."""
