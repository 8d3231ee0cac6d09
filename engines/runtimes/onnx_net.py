"""Implementations of `Net` that build an ONNX graph."""

from collections.abc import Sequence

import numpy as np
import onnx

from engines.runtimes import winograd
from engines.runtimes.graphs import GraphBuilder
from engines.runtimes.net import NORM_EPSILON, Floats, Layer, Operand, Shape


class OnnxNet:
    """Builds a graph for the CPU, which runs one utterance at a time and so takes no masks."""

    sine_squared: Sequence[float] = (
        *(-1.0413084, 4.1346929, -9.5765453, 13.599898, -10.335388, 3.1415922),
    )
    """sin²(πr)/π as r² times a polynomial in r², highest power first: within 1e-8 for |r| ≤ 1/2."""
    batch: int | str = 1

    def __init__(self, graph: GraphBuilder | None = None) -> None:
        self.graph = graph or GraphBuilder()
        self._op = self.graph.op
        self._shared: dict[str, str] = {}

    def model(self) -> onnx.ModelProto:
        return self.graph.model()

    def input(self, name: str, shape: Shape, *, integer: bool = False) -> str:
        return self.graph.input(name, (self.batch, *shape), integer=integer)

    def output(self, name: str, x: str) -> None:
        self.graph.output(name, x)

    def add(self, x: str, y: Operand) -> str:
        return self._op("Add", x, y)

    def subtract(self, x: str, y: str) -> str:
        return self._op("Sub", x, y)

    def multiply(self, x: str, y: Operand) -> str:
        return self._op("Mul", x, y)

    def leaky(self, x: str, slope: float) -> str:
        return self._op("LeakyRelu", x, alpha=float(slope))

    def sigmoid(self, x: str) -> str:
        return self._op("Sigmoid", x)

    def gelu(self, x: str) -> str:
        return self._op("Gelu", x, approximate="tanh")

    def snake(self, x: str) -> str:
        """Use a polynomial, which fuses with the arithmetic around it as a Sin node does not."""
        r = self.subtract(x, self._op("Round", x))
        r2 = self.multiply(r, r)
        wave = self.multiply(r2, self.sine_squared[0])
        for coefficient in self.sine_squared[1:]:
            wave = self.multiply(self.add(wave, coefficient), r2)
        return self.add(x, wave)

    def concat(self, parts: Sequence[str], axis: int) -> str:
        return self._op("Concat", *parts, axis=axis)

    def slice(self, x: str, axis: int, start: int, stop: int | None) -> str:
        return self.graph.slice(x, axis, start, stop)

    def reshape(self, x: str, shape: Sequence[int]) -> str:
        return self._op("Reshape", x, (0, *shape))

    def transpose(self, x: str, order: Sequence[int]) -> str:
        return self._op("Transpose", x, perm=order)

    def embed(self, tokens: str, table: Floats) -> str:
        return self._op("Gather", table, tokens)

    def add_positions(self, sequence: str, table: Floats) -> str:
        length = self._op("Shape", sequence, start=1, end=2)
        return self.add(sequence, self._op("Slice", table, [0], length))

    def layer_norm(self, sequence: str, gain: Floats, bias: Floats, epsilon: float) -> str:
        return self._op("LayerNormalization", sequence, gain, bias, epsilon=epsilon)

    def instance_norm(self, x: str, gain: str, offset: str, axis: int, mask: str | None) -> str:
        """Normalise a sequence, taking means as matrix products, which is several times faster."""
        assert mask is None and axis == 1
        length = self._op("Shape", x, start=1, end=2)
        share = self._op("Reciprocal", self._op("Cast", length, to=onnx.TensorProto.FLOAT))
        shares = self._op("Expand", share, self._op("Concat", [1, 1], length, axis=0))
        centred = self.subtract(x, self._op("MatMul", shares, x))
        variance = self._op("MatMul", shares, self.multiply(centred, centred))
        scale = self._op("Div", gain, self._op("Sqrt", self.add(variance, NORM_EPSILON)))
        return self.add(self.multiply(centred, scale), offset)

    def attention(self, sequence: str, heads: int, mask: str | None) -> str:
        assert mask is None
        split = self.transpose(self.reshape(sequence, (0, 3 * heads, -1)), (0, 2, 1, 3))
        query, key, value = (self.slice(split, 1, i * heads, (i + 1) * heads) for i in range(3))
        size = self._op("Cast", self._op("Shape", split, start=3), to=onnx.TensorProto.FLOAT)
        query = self._op("Div", query, self._op("Sqrt", size))
        scores = self._op("MatMul", query, self.transpose(key, (0, 1, 3, 2)))
        mixed = self._op("MatMul", self._op("Softmax", scores), value)
        return self.reshape(self.transpose(mixed, (0, 2, 1, 3)), (0, -1))

    def lstm(self, sequence: str, weights: Sequence[Floats], mask: str | None) -> str:
        assert mask is None
        inputs, size = weights[0].shape[2], weights[1].shape[2]
        by_time = self._op("Reshape", sequence, (-1, 1, inputs))
        states = self._op("LSTM", by_time, *weights, direction="bidirectional", hidden_size=size)
        return self._op("Reshape", states, (1, -1, 2 * size))

    def dense(self, sequence: str, layer: Layer) -> str:
        outputs, inputs, taps = layer.weight.shape
        rows = self._neighbours(self._padded(sequence, taps), taps)
        matrix = self._share(layer.name, layer.weight.transpose(2, 1, 0).reshape(-1, outputs))
        flat = self._op("Reshape", rows, (-1, taps * inputs))
        return self._op("Reshape", self._op("Gemm", flat, matrix, layer.bias), (1, -1, outputs))

    def convolve(self, signal: str, layer: Layer, length: int, dilation: int, stride: int) -> str:
        kernel = layer.weight[:, :, None]
        return self._op(
            "Conv", signal, kernel, layer.bias, dilations=(1, dilation), strides=(1, stride)
        )

    def _padded(self, sequence: str, taps: int) -> str:
        return self._op("Pad", sequence, (0, taps // 2, 0) * 2) if taps > 1 else sequence

    def _neighbours(self, padded: str, taps: int) -> str:
        """Put each step's inputs side by side, which makes a convolution one matrix product."""
        if taps == 1:
            return padded
        return self.concat([self.slice(padded, 1, i, i + 1 - taps or None) for i in range(taps)], 2)

    def _share(self, name: str, value: np.ndarray) -> str:
        if name not in self._shared:
            self._shared[name] = self.graph.constant(value)
        return self._shared[name]


class WinogradNet(OnnxNet):
    """Uses Winograd convolutions, for fp32, where plain ones already run at the CPU's peak rate."""

    def convolve(self, signal: str, layer: Layer, length: int, dilation: int, stride: int) -> str:
        if stride > 1 or layer.weight.shape[-1] <= winograd.TILE:
            return super().convolve(signal, layer, length, dilation, stride)
        return winograd.convolve(self.graph, signal, layer.weight, layer.bias, dilation, length)


class HalfNet(OnnxNet):
    """Builds an fp16 graph with a free batch size, for a compiler that does its own fusing."""

    batch = "batch"

    def __init__(self) -> None:
        super().__init__(GraphBuilder(np.float16))

    def snake(self, x: str) -> str:
        sine = self._op("Sin", self.multiply(x, np.pi))
        return self.add(x, self.multiply(self.multiply(sine, sine), 1 / np.pi))
