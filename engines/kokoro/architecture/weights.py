"""Reads the layers' weights from the published graph, or generates random ones."""

import zlib
from collections.abc import Sequence
from typing import Protocol

import numpy as np

from engines.kokoro.layout import Floats
from engines.runtimes.net import Layer


class Weights(Protocol):
    def constants(self, node: str, *shapes: Sequence[int]) -> list[Floats]:
        """Return the constant inputs of a published graph's node in order, or a named constant."""


class RandomWeights:
    """Random weights of the real shapes, which take the real compute time but produce noise."""

    def __init__(self, seed: int = 0) -> None:
        self._seed = seed

    def constants(self, node: str, *shapes: Sequence[int]) -> list[Floats]:
        rng = np.random.default_rng([self._seed, zlib.crc32(node.encode())])
        arrays = []
        for shape in shapes:
            inputs = shape[-1] if node.endswith("LSTM") else np.prod(shape[1:])
            spread = 0.5 / np.sqrt(inputs) if inputs > 1 else 0.05
            arrays.append(rng.standard_normal(shape, np.float32) * np.float32(spread))
        if node.endswith("LayerNormalization") or ".alpha" in node:
            arrays[0] += 1
        if "F0_proj" in node:
            # A voiced pitch, in Hz, so that the harmonics are exercised.
            arrays[1] += 150
        return arrays


def convolution(weights: Weights, name: str, outputs: int, inputs: int, taps: int) -> Layer:
    return Layer(name, *weights.constants(f"{name}/Conv", (outputs, inputs, taps), (outputs,)))


def linear(weights: Weights, name: str, outputs: int, inputs: int) -> Layer:
    (matrix,) = weights.constants(f"{name}/MatMul", (inputs, outputs))
    return Layer(name, matrix.T[:, :, None], *weights.constants(f"{name}/Add", (outputs,)))


def modulation(weights: Weights, norm: str, channels: int, style_size: int) -> Layer:
    """Return the layer that maps a style vector to a norm's gains, followed by its offsets."""
    weight, bias = weights.constants(f"{norm}/fc/Gemm", (2 * channels, style_size), (2 * channels,))
    return Layer(norm, weight[:, :, None], bias + np.array([1, 0], "f4").repeat(channels))


def shortcut(weights: Weights, name: str, outputs: int, inputs: int) -> Layer:
    """Return a convolution with one tap and no bias."""
    (weight,) = weights.constants(f"{name}/Conv", (outputs, inputs, 1))
    return Layer(name, weight, np.zeros(outputs, "f4"))


def side_by_side(name: str, layers: Sequence[Layer]) -> Layer:
    """Merge layers that take the same input into one that has all their outputs."""
    weights, biases = [each.weight for each in layers], [each.bias for each in layers]
    return Layer(name, np.concatenate(weights), np.concatenate(biases))
