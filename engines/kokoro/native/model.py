"""Assembles Kokoro's stages on the native runtime."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engines.kokoro.architecture.weights import Weights
from engines.kokoro.layout import Floats
from engines.kokoro.native.blocks import Layers
from engines.kokoro.native.front import NativeFront
from engines.kokoro.native.vocoder import NativeVocoder
from engines.kokoro.ranges import load_ranges
from engines.kokoro.statistics import SHIPPED_PREDICTOR, Predictor
from engines.runtimes.native import Native
from engines.runtimes.native.buffers import Buffer
from engines.runtimes.native.compiler import compiler_for
from engines.runtimes.native.layers import Parameters
from engines.runtimes.native.program import Program, Threads
from engines.runtimes.net import Layer


class NativeModel:
    def __init__(self, runtime: Native, weights: Weights | Mapping[str, NDArray[Any]]) -> None:
        """`weights` are the published ones, or the `arrays` that an earlier model made of them."""
        stored, source = (weights, _NoWeights()) if isinstance(weights, Mapping) else ({}, weights)
        layers = Layers(Parameters(runtime.precision, load_ranges(), stored), source)
        self.threads = Threads(compiler_for(runtime.instructions), runtime.threads)
        self.front = NativeFront(layers, self.threads)
        self.vocoder = NativeVocoder(layers, self.threads)
        self.arrays = layers.parameters.arrays


class _NoWeights:
    def constants(self, node: str, *shapes: Sequence[int]) -> list[Floats]:
        raise KeyError(f"The prepared weights lack {node}.")


class NativePredictor(Predictor):
    """Multiplies by the basis, which is most of the predictor's size, in int16 on all threads."""

    def __init__(self, threads: Threads, path: Path = SHIPPED_PREDICTOR) -> None:
        super().__init__(path)
        self._threads, basis = threads, self.arrays["basis"]
        layer = Layer("basis", basis[:, :, None], np.zeros(len(basis), np.float32))
        self._basis = Parameters("int16", {}, {}).layer(layer.name, lambda: layer)

    def _expand(self, coordinates: Floats) -> Floats:
        expanded = Buffer.result(1, self._basis.outputs)
        with Program(self._threads) as program:
            program.convolve(Buffer.padded(coordinates), self._basis, into=expanded)
        return expanded.array.ravel()
