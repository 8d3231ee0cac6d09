"""The operations that a model is stated in, once, for every runtime to carry out in its own way.

A tensor is a name, and its first axis is the batch. *Sequences* are batch × time × channels.
*Signals* are batch × channels × 1 × time, the shape that convolutions are fastest on.

A `mask` is 1 at the steps that are real and 0 at padding, and has one channel. It is None where
nothing is padded.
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
    """Layers of one name share their weights."""
    weight: Floats
    """Outputs × inputs × taps."""
    bias: Floats


class Net(Protocol):
    def input(self, name: str, shape: Shape, *, integer: bool = False) -> str:
        """`shape` leaves out the batch. An input may be declared after it is used."""

    def output(self, name: str, x: str) -> None: ...

    def add(self, x: str, y: Operand) -> str: ...

    def subtract(self, x: str, y: str) -> str: ...

    def multiply(self, x: str, y: Operand) -> str: ...

    def leaky(self, x: str, slope: float) -> str: ...

    def sigmoid(self, x: str) -> str: ...

    def gelu(self, x: str) -> str:
        """By its tanh approximation."""

    def snake(self, x: str) -> str:
        """x + sin²(πx)/π."""

    def concat(self, parts: Sequence[str], axis: int) -> str: ...

    def slice(self, x: str, axis: int, start: int, stop: int | None) -> str: ...

    def reshape(self, x: str, shape: Sequence[int]) -> str:
        """`shape` leaves out the batch."""

    def transpose(self, x: str, order: Sequence[int]) -> str: ...

    def embed(self, tokens: str, table: Floats) -> str: ...

    def add_positions(self, sequence: str, table: Floats) -> str: ...

    def layer_norm(self, sequence: str, gain: Floats, bias: Floats, epsilon: float) -> str: ...

    def instance_norm(self, x: str, gain: str, offset: str, axis: int, mask: str | None) -> str:
        """Give each channel this deviation and this mean along `axis`."""

    def attention(self, sequence: str, heads: int, mask: str | None) -> str:
        """The channels are the queries, then the keys, then the values."""

    def lstm(self, sequence: str, weights: Sequence[Floats], mask: str | None) -> str:
        """In both directions. `weights` are ONNX's W, R and B."""

    def dense(self, sequence: str, layer: Layer) -> str:
        """A centred convolution, padded with zeros. With one tap it is a linear layer."""

    def convolve(self, signal: str, layer: Layer, length: int, dilation: int, stride: int) -> str:
        """With no padding. `length` is that of the result."""
