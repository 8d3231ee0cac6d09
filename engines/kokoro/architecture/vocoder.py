"""Defines the vocoder as a step that advances by one window.

Given its norms' statistics the vocoder is local. Each convolution here runs without padding on
its input joined to the last few steps of the window before, so nothing is computed twice, and
its output lags its input by half its reach. Branches are delayed to match before they are added.
Masks stand in for the zero padding at an utterance's ends.

Inputs: `features`, `source`, `scale` and `shift` (see `norm_projection`), `mask.R` for each of
`RATES`, and `state.N`. Outputs: `hidden`, which is for `last_layer`, and each `next.state.N`.
"""

from collections import defaultdict
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from engines.kokoro.architecture.weights import Weights, convolution, modulation
from engines.kokoro.layout import (
    COLUMNS_PER_FRAME,
    FEATURE_CHANNELS,
    NORM_CHANNELS,
    NORMS,
    SPECTRUM_CHANNELS,
    TIMBRE_SIZE,
    Floats,
)
from engines.runtimes.net import Layer, Net

GENERATOR = "/decoder/decoder/generator/"
RATES = (1, 10, COLUMNS_PER_FRAME)
"""The time steps per frame at the input, and after each of the two upsamplings."""
MASK_HISTORY_FRAMES = 12
"""A mask covers the window and this much before it, which is more than any layer looks back."""
LAG_COLUMNS = 649
"""How many columns the output spectrum lags behind the input window."""

_TIME = 3
CHANNELS = (FEATURE_CHANNELS, 256, 128)
DILATIONS = (1, 3, 5)
TAPS = (3, 7, 11)
LAST_TAPS = 7
_HARMONICS = 9


@dataclass(frozen=True)
class _Signal:
    tensor: str
    channels: int
    rate: int
    lag: int
    """How many of its own steps the signal lags behind the input window."""
    history: int = 0
    """How many steps of the previous window it begins with."""


def harmonic_mix(weights: Weights) -> Floats:
    """Return the weight of each harmonic in the source signal, followed by a bias."""
    (mix,) = weights.constants(GENERATOR + "m_source/l_linear/MatMul", (_HARMONICS, 1))
    return np.append(mix, weights.constants(GENERATOR + "m_source/l_linear/Add", (1,)))


def snake_alpha(weights: Weights, norm: str) -> Floats:
    """Return the per-channel α of the Snake activation that follows a norm."""
    name = "decoder.decoder.generator." + norm.replace("/adain", ".alpha")
    return weights.constants(name, (1, NORMS[norm].stop - NORMS[norm].start, 1))[0].ravel()


def norm_projection(published: Weights) -> tuple[Floats, Floats]:
    """Return the weight and bias that map a timbre vector to every norm's gain and offset.

    Both come out in periods of the Snake activation that follows. A stream's `scale` input is
    gain / deviation, and its `shift` input is offset - scale × mean.
    """
    matrices, biases = [], []
    for norm in NORMS:
        periods = snake_alpha(published, norm) / np.float32(np.pi)
        layer = modulation(published, GENERATOR + norm, len(periods), TIMBRE_SIZE)
        matrices.append(layer.weight.reshape(2, len(periods), -1) * periods[:, None])
        biases.append(layer.bias.reshape(2, -1) * periods)
    return np.concatenate(matrices, axis=1), np.concatenate(biases, axis=1)


def after_snake(weights: Weights, block: str, place: str, channels: int, taps: int) -> Layer:
    """Return the convolution that follows the activation u + sin²(αu)/α.

    With v = αu/π the activation is (v + sin²(πv)/π) × π/α. The norm before it holds the first
    factor, and these weights hold the second.
    """
    layer = convolution(weights, f"{GENERATOR}{block}/convs{place}", channels, channels, taps)
    gain = np.float32(np.pi) / snake_alpha(weights, f"{block}/adain{place}")[:, None]
    return replace(layer, weight=layer.weight * gain)


def upsampling(weights: Weights, index: int) -> Layer:
    """Rewrite a transposed convolution two strides long as a plain one with an output per phase."""
    name, stride = f"{GENERATOR}ups.{index}", RATES[index + 1] // RATES[index]
    inputs, channels = CHANNELS[index : index + 2]
    shapes = (inputs, channels, 2 * stride), (channels,)
    weight, bias = weights.constants(f"{name}/ConvTranspose", *shapes)
    kernel = weight.reshape(-1, channels, 2, stride)[:, :, ::-1].transpose(3, 1, 0, 2)
    return Layer(name, kernel.reshape(stride * channels, -1, 2), np.tile(bias, stride))


def last_layer(net: Net, weights: Weights) -> None:
    """Define the layer that maps a step's `hidden` output to `spectrum`.

    It is a separate graph so that it can stay in fp32. Rounding the spectrum to bf16 changes the
    sound by 0.5 dB, four times as much as rounding everything before it.
    """
    name, channels = GENERATOR + "conv_post", CHANNELS[-1]
    layer = convolution(weights, name, SPECTRUM_CHANNELS, channels, LAST_TAPS)
    hidden = net.input("hidden", (channels, 1, "columns"))
    net.output("spectrum", net.convolve(hidden, layer, length=0, dilation=1, stride=1))


class Step:
    """Adds the vocoder's step for one window size to a `Net`.

    With `measuring`, the norms measure their own statistics, as the published ones do. The window
    must then hold the whole utterance and the lag, and `scale` and `shift` are the plain gains and
    offsets.
    """

    def __init__(
        self, net: Net, weights: Weights, window_frames: int, *, measuring: bool = False
    ) -> None:
        self._net, self._weights = net, weights
        self._window_frames = window_frames
        self._measuring = measuring
        self._carried: dict[int, list[tuple[str, int]]] = defaultdict(list)
        """The next window's tensors and their lengths. Those of equal width share one state."""

        for rate in RATES:
            net.input(f"mask.{rate}", (1, 1, (MASK_HISTORY_FRAMES + window_frames) * rate))
        for name in ("scale", "shift"):
            net.input(name, (NORM_CHANNELS, 1, 1))
        net.input("features", (FEATURE_CHANNELS, 1, window_frames))
        net.input("source", (SPECTRUM_CHANNELS, 1, window_frames * COLUMNS_PER_FRAME))
        x = _Signal("features", FEATURE_CHANNELS, rate=1, lag=0)
        source = _Signal("source", SPECTRUM_CHANNELS, rate=COLUMNS_PER_FRAME, lag=0)

        x = self._residual_group(0, self._upsample(x, 0), self._downsample(source))
        x = self._reflect_start(self._upsample(x, 1))
        x = self._residual_group(
            1, x, self._convolve(source, self._layer("noise_convs.1", x, source, 1))
        )
        x = self._leaky(self._carry(x, LAST_TAPS - 1), 0.01)
        assert x.lag + x.history // 2 == LAG_COLUMNS, x.lag
        net.output("hidden", x.tensor)

        self.state_shapes: list[tuple[int, int]] = []
        """The number of channels and of time steps in each state tensor."""
        for i, (channels, carried) in enumerate(self._carried.items()):
            tensors, steps = zip(*carried, strict=True)
            self.state_shapes.append((channels, sum(steps)))
            net.input(f"state.{i}", (channels, 1, sum(steps)))
            net.output(f"next.state.{i}", net.concat(tensors, _TIME))

    def _residual_group(self, index: int, x: _Signal, excitation: _Signal) -> _Signal:
        x = self._add(x, self._residual_block(excitation, f"noise_res.{index}", TAPS[index + 1]))
        blocks = [
            self._residual_block(x, f"resblocks.{3 * index + i}", taps)
            for i, taps in enumerate(TAPS)
        ]
        x = reduce(self._add, blocks)
        return replace(x, tensor=self._net.multiply(x.tensor, 1 / len(blocks)))

    def _residual_block(self, x: _Signal, block: str, taps: int) -> _Signal:
        for layer, dilation in enumerate(DILATIONS):
            x = self._carry(x, (taps - 1) * dilation)
            y = self._snake_convolve(x, block, f"1.{layer}", taps, dilation)
            y = self._snake_convolve(self._carry(y, taps - 1), block, f"2.{layer}", taps, 1)
            x = self._add(x, y)
        return x

    def _snake_convolve(
        self, x: _Signal, block: str, place: str, taps: int, dilation: int
    ) -> _Signal:
        """Add a norm, a Snake activation and a convolution."""
        net, norm = self._net, f"{block}/adain{place}"
        scale, shift = (
            net.slice(name, 1, NORMS[norm].start, NORMS[norm].stop) for name in ("scale", "shift")
        )
        if self._measuring:
            v = net.instance_norm(x.tensor, scale, shift, _TIME, self._mask_of(x))
        else:
            v = net.add(net.multiply(x.tensor, scale), shift)
        x = self._mask(replace(x, tensor=net.snake(v)))
        layer = after_snake(self._weights, block, place, x.channels, taps)
        return self._convolve(x, layer, dilation)

    def _layer(self, name: str, result: _Signal, x: _Signal, taps: int) -> Layer:
        return convolution(self._weights, GENERATOR + name, result.channels, x.channels, taps)

    def _convolve(self, x: _Signal, layer: Layer, dilation: int = 1, stride: int = 1) -> _Signal:
        rate = x.rate // stride
        tensor = self._net.convolve(x.tensor, layer, self._window_frames * rate, dilation, stride)
        return _Signal(tensor, len(layer.bias), rate, x.lag + x.history // 2)

    def _downsample(self, x: _Signal) -> _Signal:
        """Downsample with a kernel two strides long, centred on the second half of the first."""
        stride, name = RATES[2] // RATES[1], GENERATOR + "noise_convs.0"
        layer = convolution(self._weights, name, CHANNELS[1], x.channels, 2 * stride)
        x = self._carry(x, stride + stride // 2)
        return replace(self._convolve(x, layer, stride=stride), lag=1)

    def _upsample(self, x: _Signal, index: int) -> _Signal:
        net, layer = self._net, upsampling(self._weights, index)
        channels, stride = CHANNELS[index + 1], RATES[index + 1] // RATES[index]
        phases = self._convolve(self._leaky(self._carry(x, 1), 0.1), layer).tensor
        steps = net.reshape(net.transpose(phases, (0, 2, 3, 1)), (1, -1, channels))
        tensor = net.transpose(steps, (0, 3, 1, 2))
        return _Signal(tensor, channels, x.rate * stride, x.lag * stride + stride // 2)

    def _reflect_start(self, x: _Signal) -> _Signal:
        """Put a copy of the utterance's second step before its first."""
        net, x = self._net, self._carry(x, 2)
        late = replace(self._delay(x, 2), lag=x.lag + 1)
        edges = net.subtract(self._mask_of(late), self._mask_of(replace(late, lag=late.lag + 1)))
        swap = net.multiply(
            net.subtract(self._delay(x, 0).tensor, late.tensor), net.leaky(edges, 0)
        )
        return replace(late, tensor=net.add(late.tensor, swap))

    def _leaky(self, x: _Signal, slope: float) -> _Signal:
        return self._mask(replace(x, tensor=self._net.leaky(x.tensor, slope)))

    def _add(self, early: _Signal, late: _Signal) -> _Signal:
        early, late = sorted((early, late), key=lambda signal: signal.lag)
        gap = late.lag - early.lag
        if early.history < gap:
            early = self._carry(early, gap)
        return replace(late, tensor=self._net.add(late.tensor, self._delay(early, gap).tensor))

    def _carry(self, x: _Signal, steps: int) -> _Signal:
        """Prefix `x` with its last `steps` from the previous window."""
        assert not x.history
        net, carried = self._net, self._carried[x.channels]
        state = f"state.{list(self._carried).index(x.channels)}"
        start = sum(length for _, length in carried)
        joined = net.concat([net.slice(state, _TIME, start, start + steps), x.tensor], _TIME)
        carried.append((net.slice(joined, _TIME, -steps, None), steps))
        return replace(x, tensor=joined, history=steps)

    def _delay(self, x: _Signal, steps: int) -> _Signal:
        tensor = self._net.slice(x.tensor, _TIME, x.history - steps, -steps or None)
        return replace(x, tensor=tensor, lag=x.lag + steps, history=0)

    def _mask(self, x: _Signal) -> _Signal:
        return replace(x, tensor=self._net.multiply(x.tensor, self._mask_of(x)))

    def _mask_of(self, x: _Signal) -> str:
        start = MASK_HISTORY_FRAMES * x.rate - x.lag - x.history
        assert start >= 0
        return self._net.slice(f"mask.{x.rate}", _TIME, start, -x.lag or None)
