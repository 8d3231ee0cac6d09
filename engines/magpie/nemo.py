"""Runs Magpie's open weights in this process. NeMo returns a sentence only once it is complete."""

import os
from pathlib import Path

import numpy as np

from engines.contract import (
    Audio,
    Capabilities,
    EngineError,
    EngineOptions,
    Samples,
    Segment,
    Started,
    Synthesis,
    Voice,
)
from engines.digest import digest_of
from engines.magpie.speakers import GENDERS, SAMPLE_RATE
from engines.options import OwnOptions
from engines.runtimes.devices import uses_gpu
from engines.stepping import Stage, SteppedSynthesis, Steps

_LANGUAGES = ("en", "de", "es", "fr", "it", "vi", "zh", "hi", "ja")
"""NeMo would read any other language as English."""
_LETTER_S = {"cuda": 0.03, "cpu": 0.5}
"""A generous guess at the compute time per letter. A step counts as hung after three times this."""


class _Options(OwnOptions):
    model: str = "nvidia/magpie_tts_multilingual_357m"
    """A name on the hub, or the path of a .nemo file."""
    use_cfg: bool = True


class NemoMagpie:
    def __init__(self, options: EngineOptions) -> None:
        self._options, self._own = options, _Options.of(options)
        if unknown := [tag for tag in options.languages if tag not in _LANGUAGES]:
            raise EngineError(f"languages: Magpie has {', '.join(_LANGUAGES)}, not {unknown[0]}.")
        names = sorted(GENDERS, key=lambda name: name != "Sofia")
        self.capabilities = Capabilities.bare(
            tuple(Voice(n.lower(), n, tag, GENDERS[n]) for tag in options.languages for n in names),
            SAMPLE_RATE,
            version=f"{digest_of(Path(__file__).parent)} {self._own}",
        )
        self._generate = Stage.singly(self._whole)

    def fetch(self) -> None:
        """NeMo downloads as it loads."""

    def load(self) -> None:
        os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
        try:
            from nemo.collections.tts.models import MagpieTTSModel
        except ImportError as error:
            raise EngineError(
                f"Magpie needs the `url` of a NIM, or pip install 'onset-tts[magpie]' ({error})."
            ) from error
        self._device, name = "cuda" if uses_gpu(self._options) else "cpu", self._own.model
        is_file = name.endswith(".nemo")
        load = MagpieTTSModel.restore_from if is_file else MagpieTTSModel.from_pretrained
        try:
            self._model = load(name, map_location=self._device).eval()
        except Exception as error:
            raise EngineError(f"Cannot load {name}: {error}") from error
        if (rate := self._model.output_sample_rate) != SAMPLE_RATE:
            raise EngineError(f"{name} speaks at {rate} Hz, and not at Magpie's {SAMPLE_RATE}.")

    def open(self, segment: Segment) -> Synthesis:
        return SteppedSynthesis(self._steps(segment))

    def _steps(self, segment: Segment) -> Steps[None]:
        yield Started(b"")
        if not segment.preview:
            expected_s = len(segment.spoken) * _LETTER_S[self._device]
            yield Audio((yield from self._generate(segment, expected_s)))

    def _whole(self, segment: Segment) -> Samples:
        audio, lengths = self._model.do_tts(
            segment.spoken,
            language=segment.language,
            apply_TN=False,
            use_cfg=self._own.use_cfg,
            speaker_index=list(GENDERS).index(segment.voice[0][0].title()),
        )
        if not (length := int(lengths[0])):
            raise EngineError("Magpie gave no audio for a sentence.")
        return np.asarray(audio[0, :length].detach().float().cpu(), np.float32)
