"""Runs one Piper voice file, which may hold several speakers."""

import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx
from google.protobuf.message import DecodeError

from engines.contract import EngineError, Samples
from engines.piper.description import Description
from engines.piper.phonemes import Phonemizer
from engines.piper.stages import split
from engines.runtimes import Runtime, Tensors

_FLOW_FRAMES, _DECODER_FRAMES = 32, 14
"""The context that the flow and the decoder need on each side for a window to match the whole."""
_WINDOW_FRAMES = (24, 256)


@dataclass(frozen=True)
class Phrase:
    prior: Samples
    durations: list[int]
    """How many frames each phoneme id lasts."""
    speaker: Tensors

    @property
    def frames(self) -> int:
        return int(self.prior.shape[2])


class Model:
    def __init__(self, graph: Path, description: Description, runtime: Runtime) -> None:
        self.description = description
        self.phonemizer = Phonemizer(description)
        try:
            stages = split(onnx.load(graph))
        except (DecodeError, EngineError) as error:
            raise EngineError(f"Cannot use {graph}. {error}") from None
        self._has_speakers = any(value.name == "sid" for value in stages["front"].graph.input)
        with tempfile.TemporaryDirectory() as scratch:
            paths = [Path(scratch, f"{name}.onnx") for name in stages]
            for stage, path in zip(stages.values(), paths, strict=True):
                onnx.save(stage, path)
            self._front, self._flow, self._decoder = map(runtime.load, paths)
        self._frame_s = 1.0
        """The seconds that decoding one frame took in the latest window."""

    def plan(
        self, ids: Sequence[int], speaker_id: int, speed: float, fixed: Sequence[int] | None = None
    ) -> Phrase:
        own = self.description
        speaker = {"sid": np.array([speaker_id])} if self._has_speakers else {}
        inputs = {
            "input": np.array([ids]),
            "input_lengths": np.array([len(ids)]),
            "scales": np.array([own.noise_scale, own.length_scale / speed, own.noise_w], "f4"),
            "fixed": np.array([[fixed or [-1] * len(ids)]], np.float32),
        }
        outputs = self._front(inputs | speaker)
        return Phrase(outputs["prior"], outputs["durations"][0, 0].astype(int).tolist(), speaker)

    def decode(self, phrase: Phrase, start_frame: int, budget_s: float) -> Samples:
        """Decode as large a window from `start_frame` as the time budget allows."""
        frames = int(np.clip(budget_s / self._frame_s - 2 * _DECODER_FRAMES, *_WINDOW_FRAMES))
        began = time.perf_counter()
        prior, start = _around(phrase.prior, start_frame, frames, _FLOW_FRAMES + _DECODER_FRAMES)
        inputs = {"prior": prior, "mask": np.ones_like(prior[:, :1]), **phrase.speaker}
        latent, start = _around(self._flow(inputs)["latent"], start, frames, _DECODER_FRAMES)
        audio = self._decoder({"latent": latent, **phrase.speaker})["audio"].ravel()
        self._frame_s = (time.perf_counter() - began) / latent.shape[2]
        hop = self.description.hop_length
        return audio[start * hop :][: frames * hop]


def _around(whole: Samples, start: int, frames: int, context: int) -> tuple[Samples, int]:
    """Return a window with its context on both sides, and the window's offset in that."""
    first = max(start - context, 0)
    return whole[:, :, first : start + frames + context], start - first
