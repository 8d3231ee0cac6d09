"""Measurements of one utterance at a time. Each worker process has a laboratory of its own."""

import math
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np
import torch

from engines.kokoro.calibration.distance import log_mel_distance_db
from engines.kokoro.calibration.survey import Sightings, Survey
from engines.kokoro.calibration.utterances import Utterance
from engines.kokoro.files import ModelFiles
from engines.kokoro.front import Decoding, Front
from engines.kokoro.layout import COLUMNS_PER_FRAME, SAMPLES_PER_FRAME, SPECTRUM_CHANNELS, Floats
from engines.kokoro.measurer import Measurer
from engines.kokoro.prepared import PreparedGraphs
from engines.kokoro.published import PublishedGraph
from engines.kokoro.signals import to_audio
from engines.kokoro.statistics import Predictor, Statistics
from engines.kokoro.tokens import Tokenizer
from engines.kokoro.vocoder import Vocoder
from engines.kokoro.voices import style_vector
from engines.runtimes import Runtime, choose_runtime
from engines.runtimes.onnxruntime import OnnxRuntime
from engines.runtimes.torch import Torch, TorchGraph

_AUDIBLE_NEPERS = 5.0
_PROBE_COLUMNS = 2 * COLUMNS_PER_FRAME


class Laboratory:
    def __init__(
        self,
        files: ModelFiles,
        cache_dir: Path,
        device: str,
        predictor: Path,
        precision: str = "auto",
    ) -> None:
        torch.set_num_threads(1)
        torch.set_float32_matmul_precision("high")
        self._graphs = graphs = PreparedGraphs(files, cache_dir)
        self._files = files
        self._tokenizer = Tokenizer(files.tokenizer)
        self._device = device
        self._predictor_path = predictor
        self._precision = precision
        heavy: Runtime = OnnxRuntime(threads=1) if device == "cpu" else Torch(device)
        self._front = graphs.front(OnnxRuntime(threads=1), decoder_runtime=heavy)
        self._whole = graphs.whole_vocoder(heavy)
        self._one_shot = TorchGraph(graphs.one_shot_vocoder, device)

    def example(self, utterance: Utterance) -> tuple[Floats, Floats]:
        """The predictor's input, and the right answer."""
        return self._measurer(*self._inputs(utterance))

    def sensitivity(self, utterance: Utterance) -> Floats:
        """How much an error in each statistic moves the audible spectrum, squared.

        The squared gradient along a random direction is an unbiased estimate of that.
        """
        decoding = self._decode(utterance)
        exact = Statistics.from_tensors(self._whole(decoding.tensors()))
        arrays = {**decoding.tensors(), **exact.tensors()}
        inputs = {name: torch.tensor(array, device=self._device) for name, array in arrays.items()}
        statistics = {name: inputs[name].requires_grad_() for name in exact.tensors()}
        spectrum = self._one_shot(inputs)["spectrum"][0]

        levels = spectrum[: SPECTRUM_CHANNELS // 2].detach()
        audible = (levels > levels.max() - _AUDIBLE_NEPERS).repeat(2, 1)
        columns = spectrum.shape[1]
        generator = torch.Generator().manual_seed(columns)
        direction = torch.randn(len(spectrum), columns // _PROBE_COLUMNS + 1, generator=generator)
        direction = direction.repeat_interleave(_PROBE_COLUMNS, 1)[:, :columns].to(self._device)
        ((spectrum * direction * audible).sum() / audible.sum().sqrt()).backward()

        gradients = {name: x.grad.cpu().numpy() for name, x in statistics.items()}
        slope = Statistics.from_tensors(gradients)
        return np.concatenate([slope.mean, slope.deviation * exact.deviation]) ** 2

    def distance_db(self, utterance: Utterance) -> float:
        """Between the audio that is streamed and the published vocoder's.

        Skipped edges count as silence, so a clipped sound would show. Both have the published
        durations and pitch: the least change in those moves every phase, and is no worse for it.
        """
        inputs = self._inputs(utterance)
        encoding = self._front.encode(*inputs)
        prosody = self._front.predict_prosody(encoding)
        decoding = self._front.decode(encoding, prosody)
        exact = to_audio(self._whole(decoding.tensors())["spectrum"][0])

        front, vocoder = self._served
        if front is not self._front:
            encoding = replace(front.encode(*inputs), durations=encoding.durations)
            prosody = replace(front.predict_prosody(encoding), pitch_hz=prosody.pitch_hz)
            decoding = front.decode(encoding, prosody)
        start, stop = prosody.audible_frames()
        stream = vocoder.open(decoding.between(start, stop), self._predictor(decoding))
        windows = []
        while stream.frames_left:
            windows.append(stream.advance(math.inf))
        edges = (start * SAMPLES_PER_FRAME, len(exact) - stop * SAMPLES_PER_FRAME)
        return log_mel_distance_db(exact, np.pad(np.concatenate(windows), edges))

    def sightings(self, utterance: Utterance) -> Sightings:
        return self._survey(*self._inputs(utterance))

    @cached_property
    def _measurer(self) -> Measurer:
        return Measurer(self._graphs, "int16", threads=1)

    @cached_property
    def _survey(self) -> Survey:
        return Survey(PublishedGraph(self._files.graph), self._predictor, self._device)

    @cached_property
    def _predictor(self) -> Predictor:
        return Predictor(self._predictor_path)

    @cached_property
    def _served(self) -> tuple[Front, Vocoder]:
        runtime = choose_runtime("auto", self._precision, threads=1)
        vocoder = self._graphs.streaming_vocoder(runtime)
        if runtime.precision == "int8":
            return self._graphs.front(OnnxRuntime(threads=1), int8=True), vocoder
        return self._front, vocoder

    def _inputs(self, utterance: Utterance) -> tuple[list[int], Floats, float]:
        tokens = self._tokenizer(utterance.phonemes)
        style = style_vector(self._files.voices, utterance.voice, len(tokens))
        return tokens, style, utterance.speed

    def _decode(self, utterance: Utterance) -> Decoding:
        encoding = self._front.encode(*self._inputs(utterance))
        return self._front.decode(encoding, self._front.predict_prosody(encoding))
