"""The model that is checked: Kokoro itself, or random weights of the same shapes."""

import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from engines.kokoro.architecture.weights import RandomWeights, Weights
from engines.kokoro.gpu.stages import batched_stages
from engines.kokoro.gpu.vocoder import Step
from engines.kokoro.layout import STYLE_SIZE, Floats
from engines.kokoro.self_check import TOKENS, ReferenceOutput, known_phrase
from engines.kokoro.stages import Phrase, Stages
from engines.kokoro.statistics import Predictor
from engines.kokoro.voices import style_vector, voices_in
from engines.runtimes.cuda_graphs import GraphRunner
from serve_app.gpu_check.traffic import USUAL_PHONEMES


@dataclass(frozen=True)
class CheckedModel:
    description: str
    weights: Weights
    predictor: Predictor
    styles: Floats
    phrase: Phrase
    expected: ReferenceOutput

    def stages_on(self, runner: GraphRunner, precision: str, step: Step | None = None) -> Stages:
        return batched_stages(runner, self.weights, self.predictor, precision, step)

    @classmethod
    def published(cls, folder: Path) -> "CheckedModel":
        """Load Kokoro's real weights, which needs the rest of Onset's dependencies."""
        from engines.kokoro.files import locate
        from engines.kokoro.published import PublishedGraph

        with tempfile.TemporaryDirectory() as scratch:
            files = locate(Path(scratch), folder)
        voices = [((name, 1.0),) for name in sorted(voices_in(files.voices))]
        styles = np.stack([style_vector(files.voices, voice, USUAL_PHONEMES) for voice in voices])
        weights, phrase = PublishedGraph(files.graph), known_phrase(files.voices)
        return cls("Kokoro's own", weights, Predictor(), styles, phrase, ReferenceOutput.shipped())

    @classmethod
    def random(cls) -> "CheckedModel":
        weights, predictor = RandomWeights(), Predictor()
        # Kokoro's statistics would overflow these weights. This predicts 0 and 1 at the same cost.
        for name in ("output_mean", "output_scale"):
            predictor.arrays[name][:] = 0
        styles = np.random.default_rng(0).normal(0, 0.1, (8, STYLE_SIZE)).astype(np.float32)
        # Random weights give each token about 25 steps, which the high speed makes up for.
        phrase = Phrase(TOKENS, styles[0], speed=8)
        reference = batched_stages(GraphRunner("cpu", batch_limit=0), weights, predictor, "fp32")
        description = "RANDOM, of the real shapes: the compute time is real, and the sound is noise"
        return cls(
            description, weights, predictor, styles, phrase, ReferenceOutput.of(reference, phrase)
        )
