"""Converts phonemes to the model's token ids."""

import json
from pathlib import Path

from engines.contract import UnspeakableError


class Tokenizer:
    def __init__(self, path: Path) -> None:
        self.vocabulary: dict[str, int] = json.loads(path.read_bytes())["model"]["vocab"]

    def __call__(self, phonemes: str) -> list[int]:
        try:
            return [self.vocabulary[symbol] for symbol in phonemes]
        except KeyError as unknown:
            raise UnspeakableError(f"Kokoro has no phoneme {unknown}.") from None
