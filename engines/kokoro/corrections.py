"""Calibrates an operator's own voices, which the statistics predictor was not fitted on.

Such a voice says a few lines, whose true statistics are measured. The predictor's mean error on
them is the voice's correction, which is cached on disk and added to each later prediction.
"""

import logging
from collections.abc import Callable, Iterable, Sequence
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from engines.contract import Blend, EngineOptions, OwnVoiceId, Span
from engines.derived import derived_file, prune
from engines.digest import code_digest, digest_of
from engines.kokoro.calibration.utterances import new_voice_lines
from engines.kokoro.files import VOICE_IDS, ModelFiles
from engines.kokoro.front import Decoding, Front
from engines.kokoro.layout import Floats
from engines.kokoro.phonemes import Phonemizer
from engines.kokoro.prepared import PreparedGraphs, graph_digest
from engines.kokoro.statistics import SHIPPED_PREDICTOR, Predictor, Statistics, summarise
from engines.kokoro.tokens import Tokenizer
from engines.kokoro.voices import describe, style_vector, voices_in
from engines.runtimes.native import Native, instruction_sets
from engines.runtimes.onnxruntime import OnnxRuntime

if TYPE_CHECKING:
    from engines.kokoro.native.front import NativeFront

logger = logging.getLogger(__name__)

_FILE = "correction.npy"


class ExactStatistics:
    """Measures an utterance's true statistics on the CPU, for the predictor to learn from."""

    _front: "Front | NativeFront"

    def __init__(self, graphs: PreparedGraphs, precision: str, threads: int | None) -> None:
        """`precision` applies to the native runtime. Without that, ONNX Runtime runs in fp32."""
        if instruction_sets.available():
            model = graphs.native(Native(precision, threads))
            self._front, self._measure = model.front, model.vocoder.measure
        else:
            runtime = OnnxRuntime(threads)
            self._whole = graphs.whole_vocoder(runtime)
            self._front, self._measure = graphs.front(runtime), self._measure_on_graph

    def __call__(self, tokens: Sequence[int], style: Floats, speed: float) -> tuple[Floats, Floats]:
        """Return the predictor's input, and the true statistics that it should predict."""
        encoding = self._front.encode(tokens, style, speed)
        decoding = self._front.decode(encoding, self._front.predict_prosody(encoding))
        return summarise(decoding), self._measure(decoding).vector()

    def _measure_on_graph(self, decoding: Decoding) -> Statistics:
        return Statistics.from_tensors(self._whole(decoding.tensors()))


class Corrections:
    """Looks up voices' corrections. Those in the model's folder are made when this is built."""

    def __init__(
        self,
        files: ModelFiles,
        options: EngineOptions,
        tokenizer: Tokenizer,
        phonemizer: Phonemizer,
        of_own_voice: Callable[[OwnVoiceId], Floats | None] = lambda _: None,
    ) -> None:
        self._of_own_voice = of_own_voice
        self._by_voice: dict[str, Floats] = {}
        prune(_folder(files, options.cache_dir))
        # The model is loaded only if a voice needs it, and is freed afterwards.
        load = cache(
            lambda: ExactStatistics(
                PreparedGraphs(files, options.cache_dir), "int8", options.threads
            )
        )

        def measure(name: str, language: str, into: Path) -> None:
            logger.info("Calibrating the voice %s, which takes a few seconds", name)
            lines = lines_for(language, tokenizer, phonemizer)
            np.save(into / _FILE, calibrate(load(), Predictor(), files.voices, name, lines))

        for name in sorted(voices_in(files.voices).difference(VOICE_IDS)):
            if (language := describe(name).language).partition("-")[0] in options.languages:
                digest = digest_of(files.voices / f"{name}.bin")
                path = correction_file(files, options.cache_dir, digest, name)
                try:
                    derived_file(path, partial(measure, name, language))
                    self._by_voice[name] = np.load(path)
                except ValueError:
                    logger.warning("The voice %s cannot speak: its file is damaged", name)

    def __call__(self, voice: Blend) -> Floats | None:
        """Return the blend's correction, or None if none of its voices has one."""
        found = [(self._of(name), weight) for name, weight in voice]
        parts = [weight * correction for correction, weight in found if correction is not None]
        return np.sum(parts, axis=0, dtype=np.float32) if parts else None

    def _of(self, name: str) -> Floats | None:
        return (
            self._of_own_voice(name) if isinstance(name, OwnVoiceId) else self._by_voice.get(name)
        )


def correction_file(files: ModelFiles, cache_dir: Path, voice_digest: str, label: str) -> Path:
    """`label` must determine the voice's language."""
    code = code_digest(SHIPPED_PREDICTOR, Path(__file__))
    return _folder(files, cache_dir) / f"{label}-{voice_digest[:16]}-{code[:8]}" / _FILE


def _folder(files: ModelFiles, cache_dir: Path) -> Path:
    return cache_dir / "corrections" / graph_digest(files)


def lines_for(language: str, tokenizer: Tokenizer, phonemizer: Phonemizer) -> list[Sequence[int]]:
    spans = [Span(text, language, 0, len(text)) for text in new_voice_lines(language)]
    return [tokenizer(phonemizer([span])) for span in spans]


def calibrate(
    measure: ExactStatistics,
    predictor: Predictor,
    folder: Path,
    name: str,
    lines: Iterable[Sequence[int]],
) -> Floats:
    """Return the correction for the voice `name` in `folder`, from lines given as tokens."""
    errors = []
    for tokens in lines:
        summary, measured = measure(tokens, style_vector(folder, ((name, 1.0),), len(tokens)), 1.0)
        errors.append(measured - predictor.from_summary(summary))
    correction: Floats = np.mean(errors, axis=0)
    if not np.isfinite(correction).all():
        raise ValueError(f"The voice {name} gives values that are not finite.")
    return correction
