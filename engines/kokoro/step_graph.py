"""The vocoder's architecture, as a graph that advances by one window.

Given its norms' statistics the vocoder is local. Each convolution here runs without padding on
its input joined to the last few steps of the window before, so nothing is computed twice, and
its output lags its input by half its reach. Branches are delayed to match before they are added.
Masks stand in for the zero padding at an utterance's ends.

Inputs: `features`, `source`, `scale` and `shift` (see `norm_projection`), `mask.R` for each of
`RATES`, and `state.N`. Outputs: `hidden`, which is for `last_layer`, and each `next.state.N`.
Tensors are batch × channels × 1 × time, the shape that CPU kernels are fastest on.
"""

from dataclasses import dataclass, replace
from functools import reduce

import numpy as np
import onnx

from engines.kokoro.layout import (
    COLUMNS_PER_FRAME,
    FEATURE_CHANNELS,
    NORM_CHANNELS,
    NORMS,
    SPECTRUM_CHANNELS,
    Floats,
)
from engines.kokoro.published import PublishedGraph
from engines.runtimes import winograd
from engines.runtimes.graphs import GraphBuilder

RATES = (1, 10, COLUMNS_PER_FRAME)
"""Steps per frame at the input and in each of the two stages."""
MASK_HISTORY_FRAMES = 12
"""A mask covers the window and this much before it, which is more than any layer looks back."""
LAG_COLUMNS = 649
"""By how much the spectrum trails the window."""

_TIME = 3
_DILATIONS = (1, 3, 5)
# sin²(πr)/π as r² times a polynomial in r², highest power first: within 1e-8 for |r| ≤ 1/2.
# It fuses with the arithmetic around it, which a Sin node does not.
_SINE_SQUARED = (-1.0413084, 4.1346929, -9.5765453, 13.599898, -10.335388, 3.1415922)


@dataclass(frozen=True)
class _Signal:
    tensor: str
    channels: int
    rate: int
    lag: int
    """By how many of its own steps it trails the window."""
    history: int = 0
    """How many steps of the previous window it begins with."""


def norm_projection(published: PublishedGraph) -> tuple[Floats, Floats]:
    """Weight and bias that take a timbre vector to the gain and the offset of every norm.

    Both come out in periods of the Snake activation that follows. A stream's `scale` input is
    gain / deviation, and its `shift` input is offset - scale × mean.
    """
    weights, biases = [], []
    for norm in NORMS:
        weight, bias = published.layer(f"{norm}/fc/Gemm")
        periods = published.snake_alpha(norm) / np.float32(np.pi)
        weights.append(weight.reshape(2, len(periods), -1) * periods[:, None])
        biases.append((bias.reshape(2, -1) + np.array([[1], [0]], np.float32)) * periods)
    return np.concatenate(weights, axis=1), np.concatenate(biases, axis=1)


def last_layer(published: PublishedGraph) -> onnx.ModelProto:
    """From a step's `hidden` to `spectrum`.

    It is a graph of its own so that it can stay in fp32. Rounding the spectrum to bf16 moves the
    sound by 0.5 dB, four times as much as rounding everything before it.
    """
    weight, bias = published.layer("conv_post/Conv")
    graph = GraphBuilder()
    hidden = graph.input("hidden", (1, weight.shape[1], 1, "columns"))
    graph.output("spectrum", graph.op("Conv", hidden, weight[:, :, None], bias))
    return graph.model()


class StepGraph:
    def __init__(self, published: PublishedGraph, window_frames: int, precision: str) -> None:
        self._published = published
        self._window_frames = window_frames
        self._precision = precision
        self._graph = graph = GraphBuilder()
        self.state_shapes: list[tuple[int, int]] = []
        """Channels and steps of each state."""

        for rate in RATES:
            graph.input(f"mask.{rate}", (1, 1, 1, (MASK_HISTORY_FRAMES + window_frames) * rate))
        for name in ("scale", "shift"):
            graph.input(name, (1, NORM_CHANNELS, 1, 1))
        graph.input("features", (1, FEATURE_CHANNELS, 1, window_frames))
        graph.input("source", (1, SPECTRUM_CHANNELS, 1, window_frames * COLUMNS_PER_FRAME))
        x = _Signal("features", FEATURE_CHANNELS, rate=1, lag=0)
        source = _Signal("source", SPECTRUM_CHANNELS, rate=COLUMNS_PER_FRAME, lag=0)

        x = self._upsample(x, "ups.0")
        x = self._stage(0, x, self._downsample(source, "noise_convs.0"))
        x = self._reflect_start(self._upsample(x, "ups.1"))
        x = self._stage(1, x, self._convolve(source, "noise_convs.1"))
        x = self._leaky(self._carry(x, 6), 0.01)

        assert x.lag + x.history // 2 == LAG_COLUMNS, x.lag
        graph.output("hidden", x.tensor)
        self.model: onnx.ModelProto = graph.model()

    def _stage(self, index: int, x: _Signal, excitation: _Signal) -> _Signal:
        x = self._add(x, self._residual_block(excitation, f"noise_res.{index}"))
        blocks = [self._residual_block(x, f"resblocks.{3 * index + i}") for i in range(3)]
        return self._apply("Mul", reduce(self._add, blocks), 1 / 3)

    def _residual_block(self, x: _Signal, block: str) -> _Signal:
        reach = self._published.layer(f"{block}/convs1.0/Conv")[0].shape[-1] - 1
        for layer, dilation in enumerate(_DILATIONS):
            x = self._carry(x, reach * dilation)
            y = self._snake_convolve(x, block, f"1.{layer}", dilation)
            y = self._snake_convolve(self._carry(y, reach), block, f"2.{layer}", 1)
            x = self._add(x, y)
        return x

    def _snake_convolve(self, x: _Signal, block: str, layer: str, dilation: int) -> _Signal:
        """Norm, then u + sin²(αu)/α, then a convolution.

        With v = αu/π that is (v + sin²(πv)/π) × π/α. The norm's inputs hold the first factor
        and the convolution's weights the second.
        """
        op, norm = self._graph.op, f"{block}/adain{layer}"
        scale, shift = (
            self._graph.slice(name, 1, NORMS[norm].start, NORMS[norm].stop)
            for name in ("scale", "shift")
        )
        v = op("Add", op("Mul", x.tensor, scale), shift)
        r = op("Sub", v, op("Round", v))
        r2 = op("Mul", r, r)
        wave = op("Mul", r2, _SINE_SQUARED[0])
        for coefficient in _SINE_SQUARED[1:]:
            wave = op("Mul", op("Add", wave, coefficient), r2)
        x = self._mask(replace(x, tensor=op("Add", v, wave)))
        gain = np.pi / self._published.snake_alpha(norm)[:, None]
        return self._convolve(x, f"{block}/convs{layer}", dilation, gain)

    def _convolve(
        self, x: _Signal, name: str, dilation: int = 1, gain: Floats | float = 1.0
    ) -> _Signal:
        weight, bias = self._published.layer(f"{name}/Conv")
        weight, length = weight * gain, self._window_frames * x.rate
        if self._precision == "fp32" and weight.shape[-1] > winograd.TILE:
            tensor = winograd.convolve(self._graph, x.tensor, weight, bias, dilation, length)
        else:
            kernel = weight[:, :, None]
            tensor = self._graph.op("Conv", x.tensor, kernel, bias, dilations=(1, dilation))
        return _Signal(tensor, len(bias), x.rate, x.lag + x.history // 2)

    def _downsample(self, x: _Signal, name: str) -> _Signal:
        """The kernel is two strides long, and centred on the second half of the first."""
        weight, bias = self._published.layer(f"{name}/Conv")
        stride = weight.shape[-1] // 2
        x = self._carry(x, stride + stride // 2)
        tensor = self._graph.op("Conv", x.tensor, weight[:, :, None], bias, strides=(1, stride))
        return _Signal(tensor, len(bias), x.rate // stride, lag=1)

    def _upsample(self, x: _Signal, name: str) -> _Signal:
        """A transposed convolution two strides long, as a plain one with an output per phase."""
        weight, bias = self._published.layer(f"{name}/ConvTranspose")
        channels, stride = len(bias), weight.shape[-1] // 2
        kernel = weight.reshape(-1, channels, 2, stride)[:, :, ::-1].transpose(3, 1, 0, 2)
        kernel = kernel.reshape(stride * channels, -1, 1, 2)
        x = self._leaky(self._carry(x, 1), 0.1)
        phases = self._graph.op("Conv", x.tensor, kernel, np.tile(bias, stride))
        tensor = self._graph.interleave(phases, channels)
        return _Signal(tensor, channels, x.rate * stride, x.lag * stride + stride // 2)

    def _reflect_start(self, x: _Signal) -> _Signal:
        """Put a copy of the utterance's second step before its first."""
        x = self._carry(x, 2)
        late = replace(self._delay(x, 2), lag=x.lag + 1)
        op = self._graph.op
        first = op("Sub", self._mask_of(late), self._mask_of(replace(late, lag=late.lag + 1)))
        swap = op("Mul", op("Sub", self._delay(x, 0).tensor, late.tensor), op("Relu", first))
        return self._apply("Add", late, swap)

    def _leaky(self, x: _Signal, slope: float) -> _Signal:
        return self._mask(replace(x, tensor=self._graph.op("LeakyRelu", x.tensor, alpha=slope)))

    def _add(self, early: _Signal, late: _Signal) -> _Signal:
        early, late = sorted((early, late), key=lambda signal: signal.lag)
        gap = late.lag - early.lag
        if early.history < gap:
            early = self._carry(early, gap)
        return self._apply("Add", late, self._delay(early, gap).tensor)

    def _carry(self, x: _Signal, steps: int) -> _Signal:
        """Prefix `x` with its last `steps` from the previous window."""
        assert not x.history
        name = f"state.{len(self.state_shapes)}"
        self.state_shapes.append((x.channels, steps))
        state = self._graph.input(name, (1, x.channels, 1, steps))
        joined = self._graph.op("Concat", state, x.tensor, axis=_TIME)
        self._graph.output(f"next.{name}", self._graph.slice(joined, _TIME, -steps, None))
        return replace(x, tensor=joined, history=steps)

    def _delay(self, x: _Signal, steps: int) -> _Signal:
        tensor = self._graph.slice(x.tensor, _TIME, x.history - steps, -steps or None)
        return replace(x, tensor=tensor, lag=x.lag + steps, history=0)

    def _mask(self, x: _Signal) -> _Signal:
        return self._apply("Mul", x, self._mask_of(x))

    def _mask_of(self, x: _Signal) -> str:
        start = MASK_HISTORY_FRAMES * x.rate - x.lag - x.history
        assert start >= 0
        return self._graph.slice(f"mask.{x.rate}", _TIME, start, -x.lag or None)

    def _apply(self, kind: str, x: _Signal, operand: str | float) -> _Signal:
        return replace(x, tensor=self._graph.op(kind, x.tensor, operand))
