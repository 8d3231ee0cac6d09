"""Calibrates an operator's own voices, which the statistics predictor was not fitted on.

Such a voice says a few lines, whose true statistics are measured. The predictor's mean error on
them is the voice's correction, which is cached on disk and added to each later prediction.
"""

import logging
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
from filelock import FileLock

from engines.contract import Blend, EngineOptions, Span
from engines.digest import digest_of
from engines.kokoro.calibration.utterances import new_voice_lines
from engines.kokoro.files import VOICE_IDS, ModelFiles
from engines.kokoro.layout import Floats
from engines.kokoro.measurer import Measurer
from engines.kokoro.phonemes import Phonemizer
from engines.kokoro.prepared import PreparedGraphs, recipe
from engines.kokoro.statistics import SHIPPED_PREDICTOR, Predictor
from engines.kokoro.tokens import Tokenizer
from engines.kokoro.voices import describe, style_vector, voices_in

logger = logging.getLogger(__name__)


class Corrections:
    """Calibrates the operator's voices when it is built, and then looks up their corrections."""

    def __init__(
        self,
        files: ModelFiles,
        options: EngineOptions,
        tokenizer: Tokenizer,
        phonemizer: Phonemizer,
    ) -> None:
        self._files, self._options = files, options
        self._tokenizer, self._phonemizer = tokenizer, phonemizer
        self._by_voice: dict[str, Floats] = {}
        for name in sorted(voices_in(files.voices).difference(VOICE_IDS)):
            if describe(name).language.partition("-")[0] in options.languages:
                try:
                    self._by_voice[name] = self._read_or_measure(name)
                except ValueError:
                    logger.warning("The voice %s cannot speak: its file is damaged", name)
        vars(self).pop("_measurer", None)

    def __call__(self, voice: Blend) -> Floats | None:
        """Return the blend's correction, or None if it has only published voices."""
        parts = [weight * self._by_voice[name] for name, weight in voice if name in self._by_voice]
        return np.sum(parts, axis=0, dtype=np.float32) if parts else None

    def _read_or_measure(self, name: str) -> Floats:
        files, language = self._files, describe(name).language
        digest = digest_of(files.voices / f"{name}.bin", SHIPPED_PREDICTOR, Path(__file__))
        folder = self._options.cache_dir / "corrections" / recipe(files)
        folder.mkdir(parents=True, exist_ok=True)
        path = folder / f"{name}-{digest[:16]}.npy"
        with FileLock(path.with_suffix(".lock")):
            if not path.exists():
                logger.info("Calibrating the voice %s, which takes a few seconds", name)
                spans = [Span(text, language, 0, len(text)) for text in new_voice_lines(language)]
                lines = [self._tokenizer(self._phonemizer([span])) for span in spans]
                found = calibrate(self._measurer, Predictor(), files.voices, name, lines)
                np.save(unfinished := path.with_suffix(".part.npy"), found)
                unfinished.replace(path)
        correction: Floats = np.load(path)
        return correction

    @cached_property
    def _measurer(self) -> Measurer:
        graphs = PreparedGraphs(self._files, self._options.cache_dir)
        return Measurer(graphs, "int8", self._options.threads)


def calibrate(
    measurer: Measurer,
    predictor: Predictor,
    folder: Path,
    name: str,
    lines: Iterable[Sequence[int]],
) -> Floats:
    """Return the correction for the voice `name` in `folder`, from lines given as tokens."""
    errors = []
    for tokens in lines:
        summary, measured = measurer(tokens, style_vector(folder, ((name, 1.0),), len(tokens)), 1.0)
        errors.append(measured - predictor.from_summary(summary))
    correction: Floats = np.mean(errors, axis=0)
    if not np.isfinite(correction).all():
        raise ValueError(f"The voice {name} gives values that are not finite.")
    return correction
