"""Everything of Kokoro's that is loaded once and shared by all streams."""

import logging
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property

from engines.contract import EngineOptions, Segment
from engines.kokoro.files import VOICE_IDS, locate
from engines.kokoro.phonemes import Phonemizer
from engines.kokoro.prepared import PreparedGraphs
from engines.kokoro.statistics import MAX_PREDICTED_SPEED, Predictor
from engines.kokoro.tokens import Tokenizer
from engines.runtimes import Session, choose_runtime
from engines.runtimes.onnxruntime import OnnxRuntime

logger = logging.getLogger(__name__)

_WHOLE_VOCODER_LOAD_S = 2


class Model:
    def __init__(self, options: EngineOptions) -> None:
        runtime = choose_runtime(options.runtime, options.precision, options.threads)
        # The front stages take a new length with every sentence, which ONNX Runtime is quick at.
        # They stay in fp32, since bf16 can flip the rounding of a duration.
        self._any_length = OnnxRuntime(options.threads)
        self.files = locate(options.cache_dir, options.model_dir)
        self._graphs = PreparedGraphs(self.files, options.cache_dir)
        with ThreadPoolExecutor(1) as pool:
            vocoder = pool.submit(self._graphs.streaming_vocoder, runtime)
            self.phonemizer = Phonemizer(options.languages, options.cache_dir)
            self.front = self._graphs.front(self._any_length)
            self.vocoder = vocoder.result()
        self.tokenizer = Tokenizer(self.files.tokenizer)
        self.predictor = Predictor()
        logger.info("Loaded Kokoro, with its vocoder on %s in %s", runtime.name, runtime.precision)

    def can_stream(self, segment: Segment) -> bool:
        """The predictor knows the published voices and their blends, and nothing else."""
        known = all(name in VOICE_IDS for name, _ in segment.voice)
        return known and segment.speed <= MAX_PREDICTED_SPEED

    def whole_vocoder_cost_s(self, frames: int) -> float:
        """An estimate. It is about half as quick as the streaming one, and loads on first use."""
        loading_s = 0 if "whole_vocoder" in vars(self) else _WHOLE_VOCODER_LOAD_S
        return 2 * frames * self.vocoder.frame_cost_s + loading_s

    @cached_property
    def whole_vocoder(self) -> Session:
        return self._graphs.whole_vocoder(self._any_length)
