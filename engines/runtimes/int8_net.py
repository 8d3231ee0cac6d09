"""An `OnnxNet` that multiplies in int8 in each layer whose input range is known.

Channels differ in range by orders of magnitude, so each is scaled by itself. The scales are folded
into the weights, and a kernel sees one plain integer product.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from engines.runtimes.net import Floats, Layer
from engines.runtimes.onnx_net import OnnxNet


@dataclass(frozen=True)
class Range:
    """The lowest, highest and mean value of each input channel of a layer."""

    low: Floats
    high: Floats
    mean: Floats


class Int8Net(OnnxNet):
    sine_squared = (9.641962, -9.793354, 3.119996)
    """A shorter polynomial. Its error of 3e-4 is far below one int8 step."""

    def __init__(self, ranges: Mapping[str, Range]) -> None:
        super().__init__()
        self._ranges = ranges

    def dense(self, sequence: str, layer: Layer) -> str:
        """Equalise the channels' ranges, and then quantise dynamically. This is for ONNX Runtime.

        Dividing by the square root of the range shares the rounding between inputs and weights, and
        has little over half the error of equalising fully or not at all.
        """
        if (inputs := self._ranges.get(layer.name)) is None:
            return super().dense(sequence, layer)
        taps, step = layer.weight.shape[2], np.sqrt(inputs.high - inputs.low)
        equalised = self.multiply(self.add(self._padded(sequence, taps), -inputs.mean), 1 / step)
        levels, scale, zero = self.graph.several("DynamicQuantizeLinear", equalised, results=3)

        weight, weight_scale = _round(layer.weight * step[:, None])
        matrix = self._share(layer.name, weight.transpose(2, 1, 0).reshape(-1, len(weight)))
        operands = (self._neighbours(levels, taps), matrix, scale, weight_scale, zero, "")
        bias = mean_output(layer, inputs)
        return self._op("MatMulIntegerToFloat", *operands, bias, domain="com.microsoft")

    def convolve(self, signal: str, layer: Layer, length: int, dilation: int, stride: int) -> str:
        """Quantise with fixed scales, which OpenVINO fuses into the preceding arithmetic."""
        if (inputs := self._ranges.get(layer.name)) is None:
            return super().convolve(signal, layer, length, dilation, stride)
        # Zero must be exactly representable, since it is the padding.
        low, high = np.minimum(inputs.low, 0), np.maximum(inputs.high, 0)
        step = (high - low) / 255
        zero = np.round(-low / step).astype(np.uint8)
        levels = self._op("QuantizeLinear", signal, step, zero, axis=1)

        weight, weight_scale = _round(layer.weight * step[:, None])
        # The bias makes up for the rounding of the weights at the inputs' mean.
        at_mean = np.einsum("oit,i->o", weight, inputs.mean / step + zero, dtype=np.float64)
        return self._op(
            "Conv",
            self._op("DequantizeLinear", levels, 1.0, np.uint8(0)),
            self._op("DequantizeLinear", weight[:, :, None], weight_scale, axis=0),
            mean_output(layer, inputs) - weight_scale * at_mean,
            dilations=(1, dilation),
            strides=(1, stride),
        )


def _round(weight: Floats) -> tuple[NDArray[np.int8], Floats]:
    scale = np.abs(weight).max(axis=(1, 2)) / 127
    return round_filters(weight, scale), scale


def round_filters(weight: Floats, scale: Floats) -> NDArray[np.int8]:
    """Round weights to multiples of `scale`, which has a value for each output channel.

    Neighbouring time steps are alike, so the rounding errors of a filter's taps add up. To keep
    their sum right, the taps that are nearest to a tie are rounded the other way.
    """
    exact = weight / scale[:, None, None]
    levels = np.round(exact)
    owed = np.round((exact - levels).sum(2, keepdims=True))
    nearness = (np.sign(owed) * (levels - exact)).argsort(2).argsort(2)
    levels += np.sign(owed) * (nearness < abs(owed))
    return levels.clip(-127, 127).astype(np.int8)


def mean_output(layer: Layer, inputs: Range) -> Floats:
    mean: Floats = layer.bias + np.einsum("oit,i->o", layer.weight, inputs.mean)
    return mean
