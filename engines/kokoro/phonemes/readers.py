"""Loads a reader (text to phonemes) for served languages only, as each costs time and memory."""

import functools
from collections.abc import Collection
from pathlib import Path

from engines.espeak import Espeak
from engines.kokoro.phonemes.chinese import Chinese
from engines.kokoro.phonemes.english import English
from engines.kokoro.phonemes.espeak_languages import EspeakReader
from engines.kokoro.phonemes.japanese import Japanese

_ESPEAK_VOICES = {"es": "es", "fr": "fr", "hi": "hi", "it": "it", "pt": "pt-br"}


class Readers:
    def __init__(self, languages: Collection[str], cache_dir: Path) -> None:
        espeak = Espeak()
        # Languages with a script of their own need this too, for the Latin words in them.
        american = functools.cache(lambda: English(espeak, british=False))
        self.english: dict[str, English] = {}
        if "en" in languages:
            self.english = {"en-US": american(), "en-GB": English(espeak, british=True)}
        self.chinese = Chinese(american(), cache_dir) if "zh" in languages else None
        self.japanese = Japanese(american()) if "ja" in languages else None
        self.phrases = {
            language: EspeakReader(espeak, voice, american() if language == "hi" else None)
            for language, voice in _ESPEAK_VOICES.items()
            if language in languages
        }
