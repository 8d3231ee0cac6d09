"""Transcribes speech with Whisper-small. Needs the `quality` extra."""

import os
from typing import Any

import soxr

from loadtest.player import Samples

WINDOW_S = 30
"""Whisper does the same work for any clip up to this long."""
_MODEL = "openai/whisper-small"
_RATE = 16_000


def quiet_transformers() -> Any:
    """Imports and returns `transformers`, with its telemetry and warnings turned off."""
    # The hub's client reads this once, when it is imported.
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    import transformers

    transformers.logging.set_verbosity_error()
    return transformers


class Recogniser:
    def __init__(self) -> None:
        self._pipeline = quiet_transformers().pipeline("automatic-speech-recognition", model=_MODEL)

    def transcribe(self, samples: Samples, sample_rate: int, language: str) -> str:
        """`language` is a tag such as `en` or `zh-CN`."""
        result = self._pipeline(
            soxr.resample(samples, sample_rate, _RATE),
            # Whisper needs timestamps to transcribe audio that is longer than one window.
            return_timestamps=len(samples) > WINDOW_S * sample_rate,
            generate_kwargs={
                "language": language.split("-")[0].lower(),
                "task": "transcribe",
                "num_beams": 1,
            },
        )
        return str(result["text"]).strip()

    def english_words(self, text: str) -> list[str]:
        """Splits into words, with spelling, case and numbers normalised as Whisper does."""
        return str(self._pipeline.tokenizer.normalize(text)).split()
