"""Runs the vocoder on the native runtime, one window of any length at a time.

As in `architecture.vocoder`, each convolution's output lags its input by half its reach, and a
stream keeps the last rows of each signal for its next window. Here, though, rows outside the
utterance are skipped, and the source is read ahead so that its branches add no lag.
"""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from engines.kokoro.architecture import vocoder
from engines.kokoro.architecture.vocoder import CHANNELS, DILATIONS, GENERATOR, RATES, TAPS
from engines.kokoro.architecture.weights import convolution
from engines.kokoro.front import Decoding
from engines.kokoro.layout import (
    COLUMNS_PER_FRAME,
    NORM_CHANNELS,
    NORMS,
    SPECTRUM_CHANNELS,
    TIMBRE_SIZE,
    Floats,
)
from engines.kokoro.native.blocks import Layers
from engines.kokoro.signals import OVERLAP_COLUMNS, overlap_add
from engines.kokoro.statistics import Statistics
from engines.kokoro.vocoder import Progress
from engines.runtimes.native.buffers import Buffer, release_temporaries, round_up
from engines.runtimes.native.formats import LANES
from engines.runtimes.native.layers import PackedLayer
from engines.runtimes.native.program import SNAKE, Activation, Program, Threads
from engines.runtimes.net import Layer

LAG_COLUMNS = 455
"""How many columns the output spectrum lags behind the input window."""
SHORTEST_WINDOW_FRAMES, LONGEST_WINDOW_FRAMES = 8, 64


class NativeVocoder:
    """Holds the vocoder's weights, which all streams share."""

    def __init__(self, layers: Layers, threads: Threads) -> None:
        self.threads = threads
        parameters, weights = layers.parameters, layers.weights
        self.layers: dict[str, PackedLayer] = {}
        for norm, place in NORMS.items():
            block, _, position = norm.partition("/adain")
            kind, _, number = block.partition(".")
            taps = TAPS[int(number) + 1] if kind == "noise_res" else TAPS[int(number) % len(TAPS)]
            make = partial(
                vocoder.after_snake, weights, block, position, place.stop - place.start, taps
            )
            self.layers[norm] = parameters.layer(f"{GENERATOR}{block}/convs{position}", make)
        for name, index in (("ups.0", 0), ("ups.1", 1)):
            make = partial(vocoder.upsampling, weights, index)
            self.layers[name] = parameters.layer(GENERATOR + name, make)
        for name, *sizes in (
            ("noise_convs.0", CHANNELS[1], SPECTRUM_CHANNELS, 2 * RATES[2] // RATES[1]),
            ("noise_convs.1", CHANNELS[2], SPECTRUM_CHANNELS, 1),
            ("conv_post", SPECTRUM_CHANNELS, CHANNELS[2], vocoder.LAST_TAPS),
        ):
            self.layers[name] = layers.of(convolution, GENERATOR + name, *sizes, exact=True)

        def norm_projection() -> Layer:
            weight, bias = vocoder.norm_projection(weights)
            return Layer("", weight.reshape(-1, TIMBRE_SIZE, 1), bias.ravel())

        self._norm_projection = parameters.layer(GENERATOR + "modulation", norm_projection)
        self.frame_cost_s = 0.0

    def open(self, decoding: Decoding, statistics: Statistics) -> "NativeStream":
        gain, offset = self._gain_and_offset(decoding)
        scale = gain / statistics.deviation
        return NativeStream(
            self, decoding, Buffer.padded([scale, offset - scale * statistics.mean])
        )

    def measure(self, decoding: Decoding) -> Statistics:
        """Measure the norms' statistics over the whole utterance, as the published vocoder does."""
        measured, wanted = Buffer.result(2, NORM_CHANNELS), self._gain_and_offset(decoding)
        frames = Progress(decoding.frames, LAG_COLUMNS).frames_left
        with Program(self.threads) as program:
            _Window(program, self, decoding, Buffer.of(wanted), {}, measured).add(0, frames)
        if decoding.frames > LONGEST_WINDOW_FRAMES:
            # Measuring a long utterance took more memory than any window will need again.
            release_temporaries()
        return Statistics(*measured.array)

    def measure_if_brief(self, decoding: Decoding) -> Statistics | None:
        """Measure an utterance that fits one window, as that is cheap and it predicts worst."""
        return self.measure(decoding) if decoding.frames <= LONGEST_WINDOW_FRAMES else None

    def choose_window(self, frames_left: int, budget_s: float) -> int:
        """Return as many frames as fit the budget, plus any remainder too short for a window."""
        fitting = budget_s / self.frame_cost_s if self.frame_cost_s else 0
        frames = int(min(max(fitting, SHORTEST_WINDOW_FRAMES), LONGEST_WINDOW_FRAMES))
        return frames_left if frames_left < frames + SHORTEST_WINDOW_FRAMES else frames

    def _gain_and_offset(self, decoding: Decoding) -> Floats:
        both = Buffer.result(1, 2 * NORM_CHANNELS)
        with Program(self.threads) as program:
            timbre = Buffer.padded(decoding.style[:TIMBRE_SIZE])
            program.convolve(timbre, self._norm_projection, into=both)
        return both.array.reshape(2, -1)


class NativeStream(Progress):
    """Vocodes one utterance in windows, which join into the same audio as a single pass."""

    def __init__(self, vocoder: NativeVocoder, decoding: Decoding, norms: Buffer) -> None:
        super().__init__(decoding.frames, LAG_COLUMNS)
        self._vocoder, self._decoding, self._norms = vocoder, decoding, norms
        self._histories: dict[str, Buffer] = {}
        self._overlap = np.zeros((SPECTRUM_CHANNELS, OVERLAP_COLUMNS), np.float32)

    def advance(self, budget_s: float) -> Floats:
        """Run one window. The first is longer by the lag, so that it too gives samples."""
        began, vocoder = time.perf_counter(), self._vocoder
        start, lead = self.frame, 0 if self.frame else self.lag_frames
        frames = lead + vocoder.choose_window(self.frames_left - lead, budget_s)
        with Program(vocoder.threads) as program:
            window = _Window(program, vocoder, self._decoding, self._norms, self._histories)
            spectrum = window.add(start, start + frames)

        joined = np.concatenate([self._overlap, spectrum[:, :SPECTRUM_CHANNELS].T], axis=1)
        self._overlap = joined[:, -OVERLAP_COLUMNS:]
        columns = (
            np.arange(-joined.shape[1], 0) + (start + frames) * COLUMNS_PER_FRAME - LAG_COLUMNS
        )
        inside = (columns >= 0) & (columns <= self.frames * COLUMNS_PER_FRAME)
        samples = self.take(overlap_add(joined, inside.astype(np.float32)))
        # The first and last windows skip rows, and would make frames look cheaper than they are.
        if not vocoder.frame_cost_s or (start and self.frames_left):
            cost_s = (time.perf_counter() - began) / frames
            vocoder.frame_cost_s += (cost_s - vocoder.frame_cost_s) * (0.2 if start else 1)
        return samples


@dataclass(frozen=True, slots=True)
class _Signal:
    """A window's part of a signal. Rows are counted from the utterance's start."""

    buffer: Buffer
    """The rows that are kept from earlier windows, and then those from `start` to `stop`."""
    start: int
    stop: int
    length: int
    """Only the rows from 0 to `length` are in the utterance. Others are never computed or read."""

    def rows(self, start: int, stop: int) -> Buffer:
        first = self.stop - self.buffer.rows
        assert first <= start <= stop <= self.stop
        return self.buffer.between(start - first, stop - first)


class _Window:
    """Adds one window's operations to a program."""

    def __init__(
        self,
        program: Program,
        vocoder: NativeVocoder,
        decoding: Decoding,
        norms: Buffer,
        histories: dict[str, Buffer],
        measured: Buffer | None = None,
    ) -> None:
        """With `measured`, norms write their statistics there, and `norms` holds their gains."""
        self._program, self._layers, self._decoding = program, vocoder.layers, decoding
        self._norms, self._histories, self._measured = norms, histories, measured

    def add(self, start_frame: int, stop_frame: int) -> Floats:
        """Add the operations, and return the spectrum that they will fill: columns × channels."""
        x = _given(self._decoding.features, start_frame, stop_frame, 1)
        x = self._residual_group(0, self._upsample(x, 0))
        x = self._residual_group(1, self._reflect_start(self._upsample(x, 1)))

        layer, half = self._layers["conv_post"], vocoder.LAST_TAPS // 2
        start, stop = (n * COLUMNS_PER_FRAME - LAG_COLUMNS for n in (start_frame, stop_frame))
        assert stop == x.stop - half
        spectrum = np.zeros((stop - start, layer.outputs), np.float32)
        y = _Signal(Buffer.of(spectrum), start, stop, x.length)
        self._convolve(y, layer, x, half, activation=Activation(slope=0.01))
        return spectrum

    def _upsample(self, x: _Signal, index: int) -> _Signal:
        layer, stride = self._layers[f"ups.{index}"], RATES[index + 1] // RATES[index]
        phases = _new_signal(x.start, x.stop, x.length + 1, layer.outputs, 0)
        self._convolve(phases, layer, x, 1, activation=Activation(slope=0.1))
        start, stop = (row * stride - stride // 2 for row in (x.start, x.stop))
        return _Signal(phases.buffer.reshaped(CHANNELS[index + 1]), start, stop, x.length * stride)

    def _reflect_start(self, x: _Signal) -> _Signal:
        """Put a copy of the utterance's second row before its first."""
        x = _Signal(x.buffer, x.start + 1, x.stop + 1, x.length + 1)
        if x.start <= 0 < x.stop:
            self._program.copy(x.rows(2, 3), into=x.rows(0, 1))
        return x

    def _residual_group(self, index: int, upsampled: _Signal) -> _Signal:
        taps = TAPS[index + 1]
        excitation = self._excitation(index, upsampled, taps)
        x = self._block(f"noise_res.{index}", excitation, taps, [upsampled], max(TAPS) - 1)
        total: list[_Signal] = []
        for i, taps in enumerate(TAPS):
            if taps == TAPS[-1]:
                kept, gain = (vocoder.LAST_TAPS - 1 if index else 1), 1 / len(TAPS)
            else:
                kept, gain = _block_lag(TAPS[i + 1]) - _block_lag(taps), 1.0
            total = [self._block(f"resblocks.{3 * index + i}", x, taps, total, kept, gain)]
        return total[0]

    def _excitation(self, index: int, like: _Signal, taps: int) -> _Signal:
        """Convolve the source to this rate, far enough ahead that its block ends with `like`."""
        name, stride = f"noise_convs.{index}", RATES[-1] // RATES[index + 1]
        layer, lead = self._layers[name], _block_lag(taps)
        # The first window must also make the rows that it is ahead by.
        start = like.start + lead * (name in self._histories)
        y = _new_signal(start, like.stop + lead, like.length, layer.outputs, taps - 1)
        before = stride // 2
        source_stop = (y.stop - 1) * stride - before + layer.taps
        source = _given(self._decoding.source, y.start * stride, source_stop, before)
        self._convolve(y, layer, source, before, stride=stride)
        return self._with_history(name, y)

    def _block(
        self, block: str, x: _Signal, taps: int, others: list[_Signal], kept: int, gain: float = 1.0
    ) -> _Signal:
        """Compute (block(x) + others) × gain, keeping `kept` rows of history."""
        for i, dilation in enumerate(DILATIONS):
            y = self._snake_convolve(f"{block}/adain1.{i}", x, dilation, [], taps - 1)
            norm = f"{block}/adain2.{i}"
            if dilation == DILATIONS[-1]:
                x = self._snake_convolve(norm, y, 1, [x, *others], kept, gain)
            else:
                x = self._snake_convolve(norm, y, 1, [x], (taps - 1) * DILATIONS[i + 1])
        return x

    def _snake_convolve(
        self,
        name: str,
        x: _Signal,
        dilation: int,
        residuals: list[_Signal],
        kept: int,
        gain: float = 1.0,
    ) -> _Signal:
        program, layer, place = self._program, self._layers[name], NORMS[name]
        norm = self._norms.across(place.start, place.stop)
        if self._measured:
            measured = self._measured.across(place.start, place.stop)
            norm = program.instance_norm(program.moments(x.rows(0, x.length), into=measured), norm)
        half = layer.taps // 2 * dilation
        y = _new_signal(x.start - half, x.stop - half, x.length, layer.outputs, kept)
        self._convolve(
            y, layer, x, half, residuals, norm=norm, activation=SNAKE, dilation=dilation, gain=gain
        )
        return self._with_history(name, y)

    def _convolve(
        self,
        y: _Signal,
        layer: PackedLayer,
        x: _Signal,
        before: int,
        residuals: Sequence[_Signal] = (),
        stride: int = 1,
        **options: Any,
    ) -> None:
        """Fill the real rows of `y`. Row i reads `x` from row i × stride - before."""
        start, stop = max(y.start, 0), min(y.stop, y.length)
        if start < stop:
            first = start * stride - before
            self._program.convolve(
                x.rows(max(first, 0), min(x.stop, x.length)),
                layer,
                *(each.rows(start, stop) for each in residuals),
                stride=stride,
                first_row=min(first, 0),
                into=y.rows(start, stop),
                **options,
            )

    def _with_history(self, name: str, x: _Signal) -> _Signal:
        if name not in self._histories:
            self._histories[name] = Buffer.result(
                x.buffer.rows - (x.stop - x.start), x.buffer.columns
            )
        self._program.exchange_history(x.buffer, self._histories[name])
        return x


def _new_signal(start: int, stop: int, length: int, channels: int, kept: int) -> _Signal:
    return _Signal(Buffer.temporary(kept + stop - start, channels), start, stop, length)


def _given(whole: Floats, start: int, stop: int, kept: int) -> _Signal:
    """Copy a window of a channels × time array into a signal, with `kept` earlier rows."""
    channels, length = whole.shape
    rows = np.zeros((kept + stop - start, round_up(channels, LANES)), np.float32)
    first, last = np.clip([start - kept, stop], 0, length)
    if first < last:
        rows[first - start + kept :][: last - first, :channels] = whole[:, first:last].T
    return _Signal(Buffer.of(rows), start, stop, length)


def _block_lag(taps: int) -> int:
    return taps // 2 * sum(dilation + 1 for dilation in DILATIONS)
