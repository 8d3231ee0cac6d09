"""Loads the parts of Kokoro that all streams share, on the best runtime that works."""

import logging
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING

from engines.contract import EngineOptions, Segment
from engines.kokoro import self_check
from engines.kokoro.calibrator import Calibrator
from engines.kokoro.corrections import Corrections
from engines.kokoro.files import locate
from engines.kokoro.front import Decoding, Front
from engines.kokoro.layout import Floats
from engines.kokoro.phonemes import Phonemizer
from engines.kokoro.prepared import PreparedGraphs
from engines.kokoro.signals import to_audio
from engines.kokoro.stages import Stages
from engines.kokoro.statistics import MAX_PREDICTED_SPEED, Predictor
from engines.kokoro.tokens import Tokenizer
from engines.kokoro.vocoder import Progress, Vocoder, VocoderStream
from engines.runtimes import Runtime, Session, cpu_runtimes, native
from engines.runtimes.devices import uses_gpu
from engines.runtimes.onnxruntime import OnnxRuntime
from engines.stepping import Stage, opening_stage

if TYPE_CHECKING:
    from engines.kokoro.native.front import NativeFront
    from engines.kokoro.native.vocoder import NativeStream, NativeVocoder

logger = logging.getLogger(__name__)

_WHOLE_VOCODER_LOAD_S = 2


class BaseModel:
    stages: Stages

    def __init__(self, options: EngineOptions) -> None:
        self.files = locate(options.cache_dir, options.model_dir)
        self.tokenizer = Tokenizer(self.files.tokenizer)
        with ThreadPoolExecutor(1) as pool:
            loading = pool.submit(self._load, options)
            self.phonemizer = Phonemizer(options.languages, options.cache_dir)
            self.stages = loading.result()
        self.calibrator = Calibrator(self.files, options.cache_dir)
        self.corrections = Corrections(
            self.files, options, self.tokenizer, self.phonemizer, self.calibrator.correction
        )

    def can_stream(self, segment: Segment) -> bool:
        """Whether the predictor covers this speed, as it does all that the API accepts."""
        return segment.speed <= MAX_PREDICTED_SPEED

    def _load(self, options: EngineOptions) -> Stages:
        raise NotImplementedError

    def _checked(self, stages: Stages) -> Stages:
        phrase = self_check.known_phrase(self.files.voices)
        self_check.check(stages, phrase, self_check.ReferenceOutput.shipped())
        return stages


def open_stream(
    vocoder: "Vocoder | NativeVocoder",
    predictor: Predictor,
    decoding: Decoding,
    start: int,
    stop: int,
    correction: Floats | None,
) -> "VocoderStream | NativeStream":
    """Begin vocoding frames `start` to `stop` on the CPU, for serving and for the quality gate."""
    statistics = vocoder.measure_if_brief(decoding) or predictor(decoding).corrected(correction)
    return vocoder.open(decoding.between(start, stop), statistics)


class Model(BaseModel):
    """Kokoro on the CPU."""

    front: "Front | NativeFront"
    vocoder: "Vocoder | NativeVocoder"
    predictor: Predictor

    def whole_vocoder_cost_s(self, frames: int) -> float:
        """Estimate the time that `whole_vocoder` takes, including its loading on first use."""
        loading_s = 0 if "whole_vocoder" in vars(self) else _WHOLE_VOCODER_LOAD_S
        return self._whole_slowness * frames * self.vocoder.frame_cost_s + loading_s

    @cached_property
    def whole_vocoder(self) -> Session:
        return self._graphs.whole_vocoder(OnnxRuntime(self._threads))

    def _load(self, options: EngineOptions) -> Stages:
        self._threads = options.threads
        self._graphs = PreparedGraphs(self.files, options.cache_dir)
        return self_check.first_that_works(self._attempts(options))

    def _attempts(self, options: EngineOptions) -> Iterator[tuple[str, Callable[[], Stages]]]:
        """Yield each runtime's name and loader, best first, importing libraries only as needed."""
        name = options.runtime
        if native.is_preferred(name, options.precision):
            best, name = native.Native(options.precision, options.threads), "auto"
            yield f"{best.name} in {best.precision}", partial(self._use_native, best)
        for each in cpu_runtimes(name, options.precision, options.threads):
            yield f"{each.name} in {each.precision}", partial(self._use_graphs, each)

    def _use_native(self, runtime: native.Native) -> Stages:
        from engines.kokoro.native.model import NativePredictor

        logger.info("Compiling for %s, on %d threads", runtime.instructions.name, runtime.threads)
        model = self._graphs.native(runtime)
        self.front, self.vocoder = model.front, model.vocoder
        self.predictor = NativePredictor(model.threads)
        return self._stages(runtime.precision)

    def _use_graphs(self, runtime: Runtime) -> Stages:
        self.vocoder = self._graphs.streaming_vocoder(runtime)
        # The front stages take a new length with every sentence, which ONNX Runtime is quick at.
        any_length = OnnxRuntime(self._threads, reuses_memory=True)
        self.front = self._graphs.front(any_length, int8=runtime.precision == "int8")
        self.predictor = Predictor()
        return self._stages(runtime.precision)

    def _stages(self, precision: str) -> Stages:
        self._whole_slowness, front = 2 if precision == "fp32" else 4, self.front
        stages = Stages(
            opening_stage(),
            Stage.singly(lambda phrase: front.encode(*phrase)),
            Stage.singly(front.predict_prosody),
            Stage.singly(lambda pair: front.decode(*pair)),
            self._open,
            Stage(lambda streams, budget_s: [stream.advance(budget_s) for stream in streams]),
            Stage.singly(self._vocode_exactly),
            self.whole_vocoder_cost_s,
        )
        return self._checked(stages)

    def _open(
        self, decoding: Decoding, start: int, stop: int, correction: Floats | None = None
    ) -> Progress:
        return open_stream(self.vocoder, self.predictor, decoding, start, stop, correction)

    def _vocode_exactly(self, decoding: Decoding) -> Floats:
        return to_audio(self.whole_vocoder(decoding.tensors())["spectrum"][0])


class GpuModel(BaseModel):
    def _load(self, options: EngineOptions) -> Stages:
        from engines.kokoro.gpu.loading import attempts

        return self_check.first_that_works(attempts(self.files, options, self._checked))


def load_model(options: EngineOptions) -> BaseModel:
    if not uses_gpu(options):
        return Model(options)
    from engines.kokoro.gpu.loading import wants_tensorrt
    from engines.runtimes.cuda_graphs import release_memory

    try:
        return GpuModel(options)
    except self_check.NoRuntimeError:
        if options.device != "auto" or (options.building and wants_tensorrt(options)):
            raise
    release_memory()
    return Model(replace(options, runtime="auto", precision="auto"))
