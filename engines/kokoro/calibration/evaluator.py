"""Takes calibration's measurements of one utterance at a time, in parallel processes."""

import hashlib
import math
import multiprocessing
import os
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import cache, cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
import torch
from numpy.typing import NDArray
from rich.progress import track

from engines.kokoro.calibration.activations import ActivationObserver, ActivationStats
from engines.kokoro.calibration.distance import log_mel_distance_db
from engines.kokoro.calibration.utterances import MADE_UP_FOLDER, Utterance
from engines.kokoro.corrections import ExactStatistics, calibrate
from engines.kokoro.files import VOICE_IDS, ModelFiles, locate
from engines.kokoro.front import Decoding, Front
from engines.kokoro.layout import (
    COLUMNS_PER_FRAME,
    SAMPLE_RATE,
    SAMPLES_PER_FRAME,
    SPECTRUM_CHANNELS,
    Floats,
)
from engines.kokoro.model import open_stream
from engines.kokoro.prepared import PreparedGraphs
from engines.kokoro.published import PublishedGraph
from engines.kokoro.signals import to_audio
from engines.kokoro.statistics import Predictor, Statistics
from engines.kokoro.tokens import Tokenizer
from engines.kokoro.vocoder import Vocoder
from engines.kokoro.voices import style_vector
from engines.runtimes import Runtime, choose_runtime, native
from engines.runtimes.onnxruntime import OnnxRuntime
from engines.runtimes.torch import Torch, TorchGraph

if TYPE_CHECKING:
    from engines.kokoro.native.front import NativeFront
    from engines.kokoro.native.vocoder import NativeVocoder

_AUDIBLE_NEPERS = 5.0
_PROBE_COLUMNS = 2 * COLUMNS_PER_FRAME
T = TypeVar("T")

_evaluator: "Evaluator"


class Evaluator:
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
        self._files, self._work = files, cache_dir
        self._corrections: dict[str, Floats] = {}
        self._tokenizer = Tokenizer(files.tokenizer)
        self._device = device
        self._predictor_path = predictor
        self._precision = precision
        self._exact_statistics = cache(partial(ExactStatistics, graphs, threads=1))
        heavy: Runtime = OnnxRuntime(threads=1) if device == "cpu" else Torch(device)
        self._front = graphs.front(OnnxRuntime(threads=1), decoder_runtime=heavy)
        self._whole = graphs.whole_vocoder(heavy)
        self._one_shot = TorchGraph(graphs.one_shot_vocoder, device)

    def example(self, utterance: Utterance) -> tuple[Floats, Floats]:
        """Return a training example for the predictor: its input, and the true statistics."""
        return self._exact_statistics("int16")(*self._inputs(utterance))

    def sensitivity(self, utterance: Utterance) -> Floats:
        """Estimate the squared effect of an error in each statistic on the audible spectrum.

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
        return self.distances_db(utterance)[0]

    def distances_db(self, utterance: Utterance) -> tuple[float, float]:
        """Compare streamed with published audio, over all of it and over its first half second.

        Skipped edges count as silence, so a clipped sound would show. Both use the published
        durations and pitch, since any change in those shifts every phase, without sounding worse.
        """
        reference, (front, vocoder) = self._reference(utterance), self._served
        encoding = replace(front.encode(*self._inputs(utterance)), durations=reference["durations"])
        prosody = replace(front.predict_prosody(encoding), pitch_hz=reference["pitch_hz"])
        decoding = front.decode(encoding, prosody)
        start, stop = prosody.audible_frames()
        correction = self._correction(utterance)
        stream = open_stream(vocoder, self._predictor, decoding, start, stop, correction)
        windows = []
        while stream.frames_left:
            windows.append(stream.advance(math.inf))

        exact, first = reference["samples"], start * SAMPLES_PER_FRAME
        streamed = np.pad(np.concatenate(windows), (first, len(exact) - stop * SAMPLES_PER_FRAME))
        opening = slice(first, first + SAMPLE_RATE // 2)
        return (
            log_mel_distance_db(exact, streamed),
            log_mel_distance_db(exact[opening], streamed[opening]),
        )

    def activation_stats(self, utterance: Utterance) -> ActivationStats:
        return self._observer(*self._inputs(utterance))

    @cached_property
    def _observer(self) -> ActivationObserver:
        return ActivationObserver(PublishedGraph(self._files.graph), self._predictor, self._device)

    @cached_property
    def _predictor(self) -> Predictor:
        return Predictor(self._predictor_path)

    @cached_property
    def _served(self) -> tuple["Front | NativeFront", "Vocoder | NativeVocoder"]:
        if native.is_preferred("auto", self._precision):
            model = self._graphs.native(native.Native(self._precision, threads=1))
            return model.front, model.vocoder
        runtime = choose_runtime("auto", self._precision, threads=1)
        vocoder = self._graphs.streaming_vocoder(runtime)
        if runtime.precision == "int8":
            return self._graphs.front(OnnxRuntime(threads=1), int8=True), vocoder
        return self._front, vocoder

    def _correction(self, utterance: Utterance) -> Floats | None:
        name, folder = utterance.voice[0][0], self._folder_of(utterance)
        if utterance.calibration and name not in self._corrections:
            lines = map(self._tokenizer, utterance.calibration)
            measure = self._exact_statistics("int8")
            self._corrections[name] = calibrate(measure, self._predictor, folder, name, lines)
        return self._corrections[name] if utterance.calibration else None

    def _reference(self, utterance: Utterance) -> dict[str, NDArray[Any]]:
        """Return the published model's output. That is most of a check's time, so it is cached."""
        tokens, style, speed = self._inputs(utterance)
        digest = hashlib.sha256(repr((tokens, style.tolist(), speed)).encode()).hexdigest()
        path = self._work / "references" / f"{digest}.npz"
        if not path.exists():
            encoding = self._front.encode(tokens, style, speed)
            prosody = self._front.predict_prosody(encoding)
            spectrum = self._whole(self._front.decode(encoding, prosody).tensors())["spectrum"][0]
            path.parent.mkdir(parents=True, exist_ok=True)
            unfinished = path.with_suffix(f".{os.getpid()}.npz")
            samples, pitch_hz = to_audio(spectrum), prosody.pitch_hz
            np.savez(unfinished, samples=samples, durations=encoding.durations, pitch_hz=pitch_hz)
            unfinished.replace(path)
        with np.load(path) as arrays:
            return dict(arrays)

    def _folder_of(self, utterance: Utterance) -> Path:
        is_published = utterance.voice[0][0] in VOICE_IDS
        return self._files.voices if is_published else self._work / MADE_UP_FOLDER

    def _inputs(self, utterance: Utterance) -> tuple[list[int], Floats, float]:
        tokens = self._tokenizer(utterance.phonemes)
        style = style_vector(self._folder_of(utterance), utterance.voice, len(tokens))
        return tokens, style, utterance.speed

    def _decode(self, utterance: Utterance) -> Decoding:
        encoding = self._front.encode(*self._inputs(utterance))
        return self._front.decode(encoding, self._front.predict_prosody(encoding))


class EvaluatorPool(ProcessPoolExecutor):
    """Runs an `Evaluator` on each core, each in a single-threaded process."""

    def __init__(
        self,
        work: Path,
        model_dir: Path | None,
        device: str,
        predictor: Path,
        precision: str = "auto",
    ) -> None:
        os.environ["OPENBLAS_NUM_THREADS"] = "1"
        arguments = (locate(work, model_dir), work, device, predictor, precision)
        super().__init__(None, multiprocessing.get_context("spawn"), _open, arguments)

    def measure(
        self, method: Callable[[Evaluator, Utterance], T], plan: Iterable[Utterance]
    ) -> list[T]:
        futures = [self.submit(_call, method, utterance) for utterance in plan]
        return [future.result() for future in track(futures, method.__name__)]


def _open(*arguments: Any) -> None:
    global _evaluator
    _evaluator = Evaluator(*arguments)


def _call(method: Callable[[Evaluator, Utterance], T], utterance: Utterance) -> T:
    return method(_evaluator, utterance)
