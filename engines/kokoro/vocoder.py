"""Runs the vocoder's ONNX graphs one window at a time."""

import time
from collections.abc import Mapping, Sequence

import numpy as np

from engines.kokoro.architecture.vocoder import LAG_COLUMNS, MASK_HISTORY_FRAMES, RATES
from engines.kokoro.front import Decoding
from engines.kokoro.layout import (
    COLUMNS_PER_FRAME,
    SAMPLES_PER_COLUMN,
    SAMPLES_PER_FRAME,
    SPECTRUM_CHANNELS,
    TIMBRE_SIZE,
    Floats,
)
from engines.kokoro.signals import OVERLAP_COLUMNS, overlap_add
from engines.kokoro.statistics import Statistics
from engines.runtimes import Session, Tensors


class Vocoder:
    """Holds the compiled step for each window size. All streams share it."""

    def __init__(
        self,
        steps: Mapping[int, Session],
        last_layer: Session,
        state_shapes: Sequence[tuple[int, int]],
        norm_weight: Floats,
        norm_bias: Floats,
    ) -> None:
        self._steps = steps
        self._last_layer = last_layer
        self._norm_weight, self._norm_bias = norm_weight, norm_bias
        self._blank_state = {
            f"state.{i}": np.zeros((1, channels, 1, length), np.float32)
            for i, (channels, length) in enumerate(state_shapes)
        }
        self.frame_cost_s = 0.0

    def open(self, decoding: Decoding, statistics: Statistics) -> "VocoderStream":
        timbre = decoding.style[:TIMBRE_SIZE]
        gain, offset = np.einsum("kij,j->ki", self._norm_weight, timbre) + self._norm_bias
        scale = gain / statistics.deviation
        norms = {"scale": scale, "shift": offset - scale * statistics.mean}
        fixed = {name: value.reshape(1, -1, 1, 1) for name, value in norms.items()}
        return VocoderStream(self, decoding, fixed, self._blank_state)

    def measure_if_brief(self, decoding: Decoding) -> Statistics | None:
        """Return None, because these graphs take their statistics and cannot measure them."""
        return None

    def choose_window(self, frames_left: int, budget_s: float) -> int:
        """Return the largest window within `frames_left` and the budget, or else the smallest."""
        fitting = (
            frames
            for frames in self._steps
            if frames <= frames_left and frames * self.frame_cost_s < budget_s
        )
        return max(fitting, default=min(self._steps))

    def run(self, window_frames: int, inputs: Tensors) -> Tensors:
        began = time.perf_counter()
        outputs = self._steps[window_frames](inputs)
        outputs = {**outputs, **self._last_layer({"hidden": outputs["hidden"]})}
        frame_cost_s = (time.perf_counter() - began) / window_frames
        self.frame_cost_s += 0.2 * (frame_cost_s - self.frame_cost_s)
        return outputs


class Progress:
    """Tracks an utterance's position in a vocoder, whose output lags its input."""

    def __init__(self, frames: int, lag_columns: int = LAG_COLUMNS) -> None:
        self.frames = frames
        self.frame = 0
        self._lag_samples = (lag_columns + OVERLAP_COLUMNS - 1) * SAMPLES_PER_COLUMN

    @property
    def lag_frames(self) -> int:
        return -(-self._lag_samples // SAMPLES_PER_FRAME)

    @property
    def frames_left(self) -> int:
        return max(self.frames + self.lag_frames - self.frame, 0)

    def take(self, window: Floats) -> Floats:
        """Advance by one window, and return those of its samples that lie in the utterance."""
        first = self.frame * SAMPLES_PER_FRAME - self._lag_samples
        self.frame += len(window) // SAMPLES_PER_FRAME
        return window[max(-first, 0) : self.frames * SAMPLES_PER_FRAME - first]


class VocoderStream(Progress):
    """Vocodes one utterance in windows, which join into the same audio as a single pass."""

    def __init__(self, vocoder: Vocoder, decoding: Decoding, norms: Tensors, state: Tensors):
        super().__init__(decoding.frames)
        self._vocoder = vocoder
        self._decoding = decoding
        self._norms = norms
        self._state = state
        self._overlap = np.zeros((SPECTRUM_CHANNELS, OVERLAP_COLUMNS), np.float32)

    def advance(self, budget_s: float) -> Floats:
        """Run one window. The first gives few samples or none, since the output lags."""
        start = self.frame
        stop = start + self._vocoder.choose_window(self.frames_left, budget_s)
        outputs = self._vocoder.run(stop - start, self._inputs(start, stop))
        self._state = {name: outputs[f"next.{name}"] for name in self._state}

        spectrum = np.concatenate([self._overlap, outputs["spectrum"][0, :, 0]], axis=1)
        self._overlap = spectrum[:, -OVERLAP_COLUMNS:]
        end = stop * COLUMNS_PER_FRAME - LAG_COLUMNS
        inside = self._inside(end - spectrum.shape[1], end, RATES[-1])
        return self.take(overlap_add(spectrum, inside))

    def _inputs(self, start: int, stop: int) -> Tensors:
        masks = {
            f"mask.{rate}": self._inside((start - MASK_HISTORY_FRAMES) * rate, stop * rate, rate)
            for rate in RATES
        }
        return {
            "features": _window(self._decoding.features, start, stop),
            "source": _window(
                self._decoding.source, start * COLUMNS_PER_FRAME, stop * COLUMNS_PER_FRAME
            ),
            **{name: mask.reshape(1, 1, 1, -1) for name, mask in masks.items()},
            **self._norms,
            **self._state,
        }

    def _inside(self, start: int, stop: int, rate: int) -> Floats:
        """Return 1 for each step within the utterance, else 0. Spectra have one extra column."""
        length = self.frames * rate + (rate == COLUMNS_PER_FRAME)
        steps = np.arange(start, stop)
        return ((steps >= 0) & (steps < length)).astype(np.float32)


def _window(signal: Floats, start: int, stop: int) -> Floats:
    window = np.zeros((1, len(signal), 1, stop - start), np.float32)
    part = signal[:, start:stop]
    window[0, :, 0, : part.shape[1]] = part
    return window
