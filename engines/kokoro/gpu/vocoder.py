"""Runs the vocoder on a batch of windows from different streams and voices."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import torch
from torch import Tensor

from engines.kokoro.architecture import vocoder
from engines.kokoro.architecture.vocoder import LAG_COLUMNS, MASK_HISTORY_FRAMES, RATES
from engines.kokoro.architecture.weights import Weights
from engines.kokoro.gpu.norms import corrected
from engines.kokoro.gpu.signals import OverlapAdd
from engines.kokoro.layout import (
    COLUMNS_PER_FRAME,
    FEATURE_CHANNELS,
    NORM_CHANNELS,
    SPECTRUM_CHANNELS,
    Floats,
)
from engines.kokoro.signals import OVERLAP_COLUMNS
from engines.kokoro.vocoder import Progress
from engines.runtimes.cuda_graphs import (
    Batch,
    BatchProgram,
    GraphRunner,
    Inputs,
    Results,
    Row,
    copy_each,
)
from engines.runtimes.torch_net import TorchNet

WINDOW_FRAMES = 64
"""One size lets any windows batch together. A lone window is hardly slower than a small one."""

Step = Callable[[Batch], Batch]

_ROW = FEATURE_CHANNELS + COLUMNS_PER_FRAME * SPECTRUM_CHANNELS


@dataclass(frozen=True)
class StreamBuffers:
    """All the GPU memory that an utterance still needs, so that it cannot run out once it plays."""

    rows: Tensor
    """A row for each frame and one more, which holds its features and then its source columns."""
    predicted_norms: Tensor
    plain_norms: Tensor
    state: Tensor
    overlap: Tensor


class GpuStream(Progress):
    def __init__(
        self,
        buffers: StreamBuffers,
        start_frame: int,
        stop_frame: int,
        correction: Floats | None = None,
    ) -> None:
        super().__init__(stop_frame - start_frame)
        self.buffers = replace(buffers, rows=buffers.rows[start_frame : stop_frame + 1])
        if correction is not None:
            norms = corrected(buffers.predicted_norms, buffers.plain_norms, correction)
            self.buffers = replace(self.buffers, predicted_norms=norms)

    def row(self, window_frames: int, norms: Tensor) -> Row:
        return {
            "rows": self.buffers.rows[self.frame : self.frame + window_frames],
            "place": np.array([self.frame, self.frames]),
            "norms": norms,
            "state": self.buffers.state,
            "overlap": self.buffers.overlap,
        }


class BatchedVocoder:
    def __init__(
        self,
        runner: GraphRunner,
        weights: Weights,
        dtype: torch.dtype,
        window_frames: int,
        compiled_step: Step | None,
    ) -> None:
        self._runner, self._dtype, self._window_frames = runner, dtype, window_frames
        # A `TorchNet` takes a window of any length, whatever it was made for.
        step, measuring = TorchNet(runner.device, dtype), TorchNet(runner.device, dtype)
        self._states = vocoder.Step(measuring, weights, window_frames, measuring=True).state_shapes
        self._state_sizes = [channels * steps for channels, steps in self._states]
        if compiled_step is None:
            vocoder.Step(step, weights, window_frames)
        self._last_layer = TorchNet(runner.device)
        vocoder.last_layer(self._last_layer, weights)
        self._overlap_add = OverlapAdd(runner.device)

        streaming = partial(self._window, compiled_step or step)
        self.program = BatchProgram(streaming, self._inputs, [window_frames])
        self._exact = BatchProgram(partial(self._window, measuring), self._inputs)

    def new_buffers(
        self, rows: Tensor, predicted_norms: Tensor, plain_norms: Tensor
    ) -> StreamBuffers:
        return StreamBuffers(
            rows.clone(),
            predicted_norms.to(self._dtype, copy=True),
            plain_norms.to(self._dtype, copy=True),
            rows.new_zeros(sum(self._state_sizes), dtype=self._dtype),
            rows.new_zeros(OVERLAP_COLUMNS, SPECTRUM_CHANNELS, dtype=torch.float32),
        )

    def advance(self, streams: Sequence[GpuStream], _budget_s: float) -> Results[Floats]:
        rows = [each.row(self._window_frames, each.buffers.predicted_norms) for each in streams]

        def keep(out: Batch, count: int) -> list[Floats]:
            samples = self._runner.to_host(out["samples"][:count])
            for name in ("state", "overlap"):
                copy_each([row[name] for row in rows[:count]], out[name][:count].unbind())
            return [stream.take(window) for stream, window in zip(streams, samples, strict=False)]

        return self._runner.run(self.program, rows, [self._window_frames] * len(rows), keep)

    def vocode_exactly(self, batch: Sequence[StreamBuffers], _budget_s: float) -> Results[Floats]:
        """Vocode the first utterance as one window, with norms that measure their statistics."""
        stream = GpuStream(batch[0], 0, len(batch[0].rows) - 1)
        row = stream.row(stream.frames_left, stream.buffers.plain_norms)

        def keep(out: Batch, _count: int) -> list[Floats]:
            return [stream.take(self._runner.to_host(out["samples"][0]))]

        return self._runner.run(self._exact, [row], [stream.frames_left], keep)

    def _inputs(self, window_frames: int) -> Inputs:
        return {
            "rows": ((window_frames, _ROW), self._dtype),
            "place": ((2,), torch.int64),
            "norms": ((2, NORM_CHANNELS), self._dtype),
            "state": ((sum(self._state_sizes),), self._dtype),
            "overlap": ((OVERLAP_COLUMNS, SPECTRUM_CHANNELS), torch.float32),
        }

    def _window(self, step: Step, x: Batch) -> Batch:
        batch, frames, _ = x["rows"].shape
        inside = partial(_inside, x["place"])
        masks = {rate: inside(-MASK_HISTORY_FRAMES * rate, frames * rate, rate) for rate in RATES}
        features, source = x["rows"].tensor_split([FEATURE_CHANNELS], 2)
        source = source.reshape(batch, -1, SPECTRUM_CHANNELS)
        states = zip(self._states, x["state"].split(self._state_sizes, 1), strict=True)
        sequences = {
            "features": features,
            "source": source * masks[RATES[-1]][:, -source.shape[1] :],
            "scale": x["norms"][:, :1],
            "shift": x["norms"][:, 1:],
            **{f"mask.{rate}": mask for rate, mask in masks.items()},
            **{f"state.{i}": s.unflatten(1, shape[::-1]) for i, (shape, s) in enumerate(states)},
        }
        # The channels stay last in memory, which is how tensor cores want them.
        out = step(
            {name: s[:, None].permute(0, 3, 1, 2).to(self._dtype) for name, s in sequences.items()}
        )

        spectrum = torch.cat([x["overlap"], self._last_layer(out)["spectrum"][:, :, 0].mT], 1)
        end = frames * COLUMNS_PER_FRAME - LAG_COLUMNS
        carried = (out[f"next.state.{i}"][:, :, 0].mT.flatten(1) for i in range(len(self._states)))
        return {
            "samples": self._overlap_add(spectrum, inside(end - spectrum.shape[1], end, RATES[-1])),
            "state": torch.cat(list(carried), 1),
            "overlap": spectrum[:, -OVERLAP_COLUMNS:].contiguous(),
        }


def _inside(place: Tensor, start: int, stop: int, rate: int) -> Tensor:
    """Return whether each step, counted from its window's start, lies in its utterance."""
    steps = place[:, :1] * rate + torch.arange(start, stop, device=place.device)
    length = place[:, 1:] * rate + int(rate == COLUMNS_PER_FRAME)
    return ((steps >= 0) & (steps < length))[..., None]
