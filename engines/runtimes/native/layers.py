"""Quantises weights and lays them out for the kernels, in a form that can be cached on disk."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engines.runtimes.int8_net import Range, mean_output, round_filters
from engines.runtimes.native.buffers import Buffer, aligned_empty, round_up
from engines.runtimes.native.formats import FORMATS, FP32, INT8, INT16, LANES, Format
from engines.runtimes.net import Floats, Layer

Arrays = dict[str, NDArray[Any]]

_OUTPUT_MULTIPLE = 2 * LANES
_PAIR_LIMIT = 126
"""Without VNNI, two products of an input (up to 255) and a weight are summed in 16 bits. So two
weights may add up to 128, of which each one's rounding can take 1."""


@dataclass(frozen=True)
class PackedLayer:
    form: Format
    taps: int
    weights: Buffer
    """A row for each 16 outputs. For each tap it holds a vector that the sums start from, and then
    a vector for each word of inputs."""
    scale_and_bias: Buffer
    equaliser: Buffer
    """A scale and a shift for each input channel, which the weights and the bias undo."""

    @property
    def inputs(self) -> int:
        return self.equaliser.columns

    @property
    def outputs(self) -> int:
        return self.scale_and_bias.columns


class Parameters:
    """Builds each weight array once, by name. Given an earlier run's `arrays`, it reuses them."""

    def __init__(
        self, precision: str, ranges: Mapping[str, Range], arrays: Mapping[str, NDArray[Any]]
    ) -> None:
        """With `int8`, layers that have `ranges` get 8 bits and the others get 16."""
        self._ranges = {} if precision == "fp32" else ranges
        self._form = FORMATS[precision]
        self.arrays: Arrays = {name: _aligned(array) for name, array in arrays.items()}

    def array(self, name: str, make: Callable[[], Any]) -> Floats:
        if name not in self.arrays:
            self.arrays[name] = _aligned(np.asarray(make(), np.float32))
        return self.arrays[name]

    def rows(self, name: str, make: Callable[[], Any]) -> Buffer:
        return Buffer.of(self.array(name, lambda: Buffer.padded(make()).array))

    def layer(self, name: str, make: Callable[[], Layer], *, exact: bool = False) -> PackedLayer:
        """Return the packed layer. An `exact` one is in fp32 whatever the precision."""
        form, inputs = (FP32, None) if exact else (self._form, self._ranges.get(name))
        if form is INT8 and inputs is None:
            form = INT16
        keys = [f"{name}:{part}" for part in ("weights", "scale_and_bias", "equaliser")]
        if keys[0] not in self.arrays:
            packed = _pack(make(), form, inputs)
            self.arrays |= zip(keys, map(_aligned, packed), strict=True)
        weights, scale_and_bias, equaliser = (self.arrays[key] for key in keys)
        flat = Buffer.of(weights.reshape(len(weights), -1))
        taps = weights.shape[1]
        return PackedLayer(form, taps, flat, Buffer.of(scale_and_bias), Buffer.of(equaliser))


def _pack(layer: Layer, form: Format, inputs: Range | None) -> list[NDArray[Any]]:
    weight, bias = layer.weight, layer.bias
    size, mean = np.ones(weight.shape[1], np.float32), np.zeros(weight.shape[1], np.float32)
    if inputs:
        # Channels differ in range by orders of magnitude. Dividing each by the root of its range
        # shares the rounding between the inputs and the weights.
        size, mean = np.sqrt(inputs.high - inputs.low), inputs.mean
        weight, bias = weight * size[:, None], mean_output(layer, inputs)

    outputs, channels, taps = weight.shape
    spare = (round_up(outputs, _OUTPUT_MULTIPLE) - outputs, round_up(channels, LANES) - channels)
    levels, scale = _round(np.pad(weight, ((0, spare[0]), (0, spare[1]), (0, 0))), form)
    start = -form.zero * levels.sum(1, dtype=np.int32) if form.zero else np.zeros_like(scale, "i4")
    start = np.broadcast_to(start.reshape(len(levels), -1), (len(levels), taps))

    # Outputs × taps × words, and then with 16 outputs side by side.
    words = np.ascontiguousarray(levels.transpose(0, 2, 1)).view(np.int32)
    words = np.concatenate([start[:, :, None], words], axis=2, dtype=np.int32)
    return [
        words.reshape(-1, LANES, *words.shape[1:]).transpose(0, 2, 3, 1),
        np.stack([scale, np.pad(bias, (0, spare[0]))], dtype=np.float32),
        np.pad(np.stack([1 / size, -mean / size], dtype=np.float32), ((0, 0), (0, spare[1]))),
    ]


def _round(weight: Floats, form: Format) -> tuple[NDArray[Any], Floats]:
    """Return integer weights, and for each output the finest scale whose sums cannot overflow."""
    if form is FP32:
        return weight.astype(np.float32), np.ones(len(weight), np.float32)
    peak = np.abs(weight).max(axis=(1, 2)) + np.float32(1e-20)
    if form is INT8:
        pairs = np.abs(weight[:, 0::2] + weight[:, 1::2]).max(axis=(1, 2))
        scale = np.maximum(peak, pairs) / _PAIR_LIMIT
        return round_filters(weight, scale), scale
    room = (2**31 - 1) / form.top - weight.shape[1]
    scale = np.maximum(peak / (2**15 - 1), np.abs(weight).sum(1).max(1) / room)
    return np.round(weight / scale[:, None, None]).astype(np.int16), scale


def _aligned(array: NDArray[Any]) -> NDArray[Any]:
    copy = aligned_empty(array.shape, array.dtype)
    copy[...] = array
    return copy
