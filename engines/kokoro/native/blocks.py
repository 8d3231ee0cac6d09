"""The building blocks of the stages before the vocoder, on the native runtime."""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import NDArray

from engines.kokoro.architecture import front
from engines.kokoro.architecture.front import ALBERT_EPSILON, ALBERT_LAYER, SLOPE
from engines.kokoro.architecture.weights import (
    Weights,
    convolution,
    linear,
    modulation,
    shortcut,
    side_by_side,
)
from engines.kokoro.layout import STYLE_SIZE, Floats
from engines.runtimes.native.buffers import Buffer, round_up
from engines.runtimes.native.formats import LANES
from engines.runtimes.native.layers import PackedLayer, Parameters
from engines.runtimes.native.program import GELU, Activation, Program
from engines.runtimes.native.sequences import LSTM_GATES
from engines.runtimes.net import Layer

_LEAKY = Activation(slope=SLOPE)


class Layers:
    """Finds layers by their names in the published graph, which is read only for uncached ones."""

    def __init__(self, parameters: Parameters, weights: Weights) -> None:
        self.parameters, self.weights = parameters, weights

    def of(
        self, kind: Callable[..., Layer], name: str, *sizes: int, exact: bool = False
    ) -> PackedLayer:
        return self.parameters.layer(name, partial(kind, self.weights, name, *sizes), exact=exact)

    def layer_norm(self, name: str, channels: int) -> Buffer:
        shapes = [(channels,)] * 2
        return self.parameters.rows(
            name, partial(self.weights.constants, f"{name}/LayerNormalization", *shapes)
        )


class Modulation:
    """One layer that takes half of a style vector to the gains and offsets of a stage's norms."""

    def __init__(self, layers: Layers, name: str, norms: dict[str, int]) -> None:
        """`norms` maps each norm's name to its number of channels."""
        self._places: dict[str, tuple[int, int]] = {}
        start = 0
        for norm, channels in norms.items():
            self._places[norm] = (start, start := start + 2 * round_up(channels, LANES))

        def padded(norm: str, channels: int) -> Layer:
            layer = modulation(layers.weights, norm, channels, STYLE_SIZE // 2)
            gaps = np.repeat([channels, 2 * channels], -channels % LANES)
            return Layer(
                norm, *(np.insert(each, gaps, 0, 0) for each in (layer.weight, layer.bias))
            )

        self._layer = layers.parameters.layer(
            f"{name}/modulation", lambda: side_by_side(name, [padded(*n) for n in norms.items()])
        )

    def __call__(self, program: Program, style: Floats) -> dict[str, Buffer]:
        """Return a row of gains and a row of offsets for each norm."""
        every = program.convolve(Buffer.padded(style), self._layer)
        return {
            norm: every.across(start, stop).reshaped((stop - start) // 2)
            for norm, (start, stop) in self._places.items()
        }


class Lstm:
    def __init__(self, layers: Layers, name: str, inputs: int) -> None:
        def layer(index: int) -> Layer:
            *matrices, biases = front.lstm_weights(layers.weights, name, inputs)
            bias = biases.reshape(2, 2, -1).sum(1)[:, :, None]
            return Layer(name, _by_group(matrices[index])[:, :, None], _by_group(bias).ravel())

        self._input = layers.parameters.layer(f"{name}/input", partial(layer, 0))
        self._recurrent = layers.parameters.layer(f"{name}/recurrent", partial(layer, 1))

    def __call__(
        self,
        program: Program,
        x: Buffer,
        indices: NDArray[np.int64] | None = None,
        into: Buffer | None = None,
    ) -> Buffer:
        """Run the LSTM over the rows of `x`, or over those that `indices` lists."""
        steps = np.arange(x.rows) if indices is None else indices
        return program.lstm(program.convolve(x, self._input), self._recurrent, steps, into)


def _by_group(matrix: Floats) -> Floats:
    """Reorder directions × gates × inputs into rows that keep the gates of 16 cells together."""
    groups = matrix.reshape(2, LSTM_GATES, -1, LANES, matrix.shape[-1]).swapaxes(1, 2)
    return groups.reshape(-1, matrix.shape[-1])


class Albert:
    def __init__(self, layers: Layers) -> None:
        parameters, weights, name = layers.parameters, layers.weights, "/encoder/bert"
        self._words, self._positions = (
            parameters.array(f"{name}/{i}", lambda i=i: front.albert_embeddings(weights)[i])  # type: ignore[misc]
            for i in range(2)
        )
        self._first_norm = layers.layer_norm(f"{name}/embeddings/LayerNorm", 128)
        self._entry = layers.of(linear, f"{name}/encoder/embedding_hidden_mapping_in", 768, 128)

        name = ALBERT_LAYER
        self._project = parameters.layer(
            f"{name}/attention/project", partial(front.attention_projection, weights)
        )
        self._merge = layers.of(linear, f"{name}/attention/dense", 768, 768)
        self._attention_norm = layers.layer_norm(f"{name}/attention/LayerNorm", 768)
        self._widen = layers.of(linear, f"{name}/ffn", 2048, 768)
        self._narrow = layers.of(linear, f"{name}/ffn_output", 768, 2048)
        self._last_norm = layers.layer_norm(f"{name}/full_layer_layer_norm", 768)

    def __call__(self, program: Program, tokens: NDArray[np.int64]) -> Buffer:
        x = Buffer.of(self._words[tokens] + self._positions[: len(tokens)])
        x = program.convolve(program.layer_norm(x, self._first_norm, ALBERT_EPSILON), self._entry)
        for _ in range(front.ALBERT_DEPTH):
            attended = program.attention(program.convolve(x, self._project))
            x = program.convolve(attended, self._merge, x)
            x = program.layer_norm(x, self._attention_norm, ALBERT_EPSILON)
            x = program.convolve(program.convolve(x, self._widen), self._narrow, x, activation=GELU)
            x = program.layer_norm(x, self._last_norm, ALBERT_EPSILON)
        return x


class Residual:
    """Two convolutions, each after an instance norm. A `doubling` block doubles the row count."""

    def __init__(
        self, layers: Layers, name: str, inputs: int, outputs: int, *, doubling: bool = False
    ) -> None:
        self.norms = {f"{name}/norm1": inputs, f"{name}/norm2": outputs}
        self._first = layers.of(convolution, f"{name}/conv1", outputs, inputs, 3)
        self._second = layers.of(convolution, f"{name}/conv2", outputs, outputs, 3)
        self._shortcut = self._doubling = None
        if inputs != outputs:
            self._shortcut = layers.of(shortcut, f"{name}/conv1x1", outputs, inputs)

        def taps_and_bias() -> Floats:
            shapes = (inputs, 1, 3), (inputs,)
            weight, bias = layers.weights.constants(f"{name}/pool/ConvTranspose", *shapes)
            return np.vstack([weight[:, 0].T, bias])

        if doubling:
            self._doubling = layers.parameters.rows(f"{name}/pool", taps_and_bias)

    def __call__(
        self, program: Program, x: Buffer, styles: dict[str, Buffer], into: Buffer | None = None
    ) -> Buffer:
        first_style, second_style = (styles[norm] for norm in self.norms)
        norm = program.instance_norm(program.moments(x), first_style)
        if self._doubling:
            y = program.convolve(program.double(x, norm, SLOPE, self._doubling), self._first)
        else:
            y = program.convolve(x, self._first, norm=norm, activation=_LEAKY)
        if self._shortcut:
            x = program.convolve(x, self._shortcut)
        if self._doubling:
            x = program.gather(x, np.arange(y.rows) // 2)
        norm = program.instance_norm(program.moments(y), second_style)
        return program.convolve(
            y, self._second, x, norm=norm, activation=_LEAKY, gain=0.5**0.5, into=into
        )


def norms_of(blocks: list[Residual]) -> dict[str, int]:
    return {norm: channels for block in blocks for norm, channels in block.norms.items()}
