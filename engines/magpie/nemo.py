"""Runs Magpie's open weights in this process. NeMo returns a sentence only once it is complete."""

import logging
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
from engines.digest import code_digest
from engines.magpie import checkpoint
from engines.magpie.speakers import GENDERS, SAMPLE_RATE
from engines.options import OwnOptions
from engines.runtimes.devices import uses_gpu
from engines.stepping import Stage, SteppedSynthesis, Steps

_LANGUAGES = {
    **{"en": "english", "de": "german", "es": "spanish", "fr": "french", "it": "italian"},
    **{"vi": "vietnamese", "zh": "mandarin", "hi": "hindi", "ja": "japanese"},
}
"""A checkpoint's tokenizer for a language has a name such as `italian_chartokenizer`."""
_LETTER_S = {"cuda": 0.03, "cpu": 0.5}
"""A generous guess at the compute time per letter. A step counts as hung after three times this."""


class _Options(OwnOptions):
    model: str = checkpoint.MAGPIE.repository
    """A name on the hub, or the path of a .nemo file. Only the default has a pinned revision."""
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
            version=f"{code_digest(Path(__file__).parent)} {self._own}",
        )
        self._generate = Stage.singly(self._whole)

    def fetch(self) -> None:
        if self._own.model == checkpoint.MAGPIE.repository:
            checkpoint.MAGPIE.locate(self._options)
            checkpoint.CODEC.locate(self._options)

    def load(self) -> None:
        os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
        try:
            from nemo.collections.tts.models import MagpieTTSModel
        except ImportError as error:
            raise EngineError(
                f"Magpie needs the `url` of a NIM, or pip install 'onset-tts[magpie]' ({error})."
            ) from error
        # NeMo logs several lines for each sentence, and its warnings quote the client's text.
        logging.getLogger("nemo_logger").setLevel(logging.ERROR)
        self._device, name = "cuda" if uses_gpu(self._options) else "cpu", self._own.model
        try:
            self._model, self._speakers = checkpoint.restore(
                MagpieTTSModel, name, self._options, self._device
            )
        except EngineError:
            raise
        except Exception as error:
            raise EngineError(f"Cannot load {name}: {error}") from error
        if (rate := self._model.output_sample_rate) != SAMPLE_RATE:
            raise EngineError(f"{name} speaks at {rate} Hz, and not at Magpie's {SAMPLE_RATE}.")
        self._choose_tokenizers()
        # NeMo leaves its tokenizers as in training, where they skip the dictionary at random.
        for tokenizer in self._model.tokenizer.tokenizers.values():
            if hasattr(getattr(tokenizer, "g2p", None), "phoneme_probability"):
                tokenizer.g2p.phoneme_probability = 1.0

    def _choose_tokenizers(self) -> None:
        """Add the checkpoint's tokenizers to NeMo's table of languages.

        NeMo 3.0 lacks those for Italian, Vietnamese and Hindi, and would use the English one.
        """
        from nemo.collections.tts.parts.utils.tts_dataset_utils import LANGUAGE_TOKENIZER_MAP

        for tag in self._options.languages:
            names = [n for n in self._model.tokenizer.tokenizers if n.startswith(_LANGUAGES[tag])]
            if not names:
                raise EngineError(f"languages: {self._own.model} has no tokenizer for {tag}.")
            known = LANGUAGE_TOKENIZER_MAP.setdefault(tag, [])
            known += [name for name in names if name not in known]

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
            speaker_index=self._speakers[segment.voice[0][0]],
        )
        if not (length := int(lengths[0])):
            raise EngineError("Magpie gave no audio for a sentence.")
        return np.asarray(audio[0, :length].detach().float().cpu(), np.float32)
