"""Whisper-small, which stands in for a listener. Needs the `quality` extra."""

import os
from typing import Any

import soxr

from loadtest.player import Samples

WINDOW_S = 30
"""Whisper does the same work for any clip up to this long."""
_MODEL = "openai/whisper-small"
_RATE = 16_000


def quiet_transformers() -> Any:
    """The library, with no telemetry and no warnings."""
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
            # Timestamps are how Whisper finds its place from one window to the next.
            return_timestamps=len(samples) > WINDOW_S * sample_rate,
            generate_kwargs={
                "language": language.split("-")[0].lower(),
                "task": "transcribe",
                "num_beams": 1,
            },
        )
        return str(result["text"]).strip()

    def english_words(self, text: str) -> list[str]:
        """By Whisper's normaliser, so that spelling, case and the form of numbers do not count."""
        return str(self._pipeline.tokenizer.normalize(text)).split()
