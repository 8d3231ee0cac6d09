"""A small part-of-speech tagger for English: a bidirectional LSTM, run with NumPy.

`engines.kokoro.training.heteronyms` fits its weights.
"""

import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import regex
from numpy.typing import NDArray

from engines.kokoro.layout import Floats
from engines.kokoro.phonemes.lstm import run_lstm

TOKEN = regex.compile(
    r"(?:(?!n't\b)[\p{L}\p{M}])+|n't|(?<=\p{L})'(?:s|ll|ve|d|re|m)\b|\S", regex.IGNORECASE
)
"""Splits text as treebanks do: "don't" is two tokens, and so is "it's"."""

LAYERS = 2
_LSTM_PARTS = ("input", "recurrent", "bias")
SUFFIX_BUCKETS = 2048
SHAPES = 4
_SUFFIX_LETTERS = 3
_MAX_WORD_LETTERS = 24
"""The letters after these are not looked up, which bounds the work for one word."""


class Vocabulary:
    """WordPiece units, commonest first. A unit that continues a word starts with "##"."""

    def __init__(self, pieces: Sequence[str]) -> None:
        self._ids = {piece: index for index, piece in enumerate(pieces)}

    def rank(self, word: str) -> int:
        """Return a lower-case word's rank by frequency. A word that is not a unit ranks last."""
        return self._ids.get(word, len(self._ids))

    def split(self, word: str) -> list[int]:
        """Return the ids of the longest matching pieces, or just 0 if none matches."""
        rest, prefix, ids = word.lower()[:_MAX_WORD_LETTERS], "", []
        while rest:
            for end in range(len(rest), 0, -1):
                if (index := self._ids.get(prefix + rest[:end])) is not None:
                    ids.append(index)
                    prefix = "##" if rest[end - 1].isalpha() else ""
                    break
            rest = rest[end:]
        return ids or [0]


def stable_hash(text: str) -> int:
    """Hash a string to the same value in every process, which the built-in `hash` does not."""
    return zlib.crc32(text.encode(errors="replace"))


def suffix_bucket(word: str) -> int:
    return stable_hash(word[-_SUFFIX_LETTERS:].lower()) % SUFFIX_BUCKETS


def shape(word: str) -> int:
    """Return 0 for lower case, 1 for a capitalised word, 2 for capitals and 3 for anything else."""
    if word[:1].isupper():
        return 2 if word[1:].isupper() else 1
    return 0 if word.islower() else 3


@dataclass(frozen=True)
class Tagged:
    """The tagger's output for a sentence. Each array has one row for each token."""

    tokens: Sequence[str]
    embeddings: Floats
    """Each token's meaning without its context."""
    states: Floats
    """Each token's meaning in its context."""
    probabilities: Floats
    """One column for each of `Tagger.tags`."""


class Tagger:
    def __init__(self, arrays: Mapping[str, NDArray[Any]]) -> None:
        self.tags = unpack_strings(arrays["tags"])
        """Penn Treebank tags."""
        self.vocabulary = Vocabulary(unpack_strings(arrays["pieces"]))
        # The embeddings stay as 8-bit integers, which saves 5 MB.
        self._embeddings = arrays["embeddings"]
        self._weights: dict[str, Floats] = {
            name.removeprefix("tagger."): arrays[name].astype(np.float32)
            for name in arrays
            if name.startswith("tagger.")
        }
        self._layers = [
            [_read_lstm_weights(self._weights.pop(f"{part}{i}")) for part in _LSTM_PARTS]
            for i in range(LAYERS)
        ]

    def __call__(self, tokens: Sequence[str]) -> Tagged:
        """Tag one or more tokens, which `TOKEN` found."""
        weights, embeddings = self._weights, self._embed(tokens)
        suffixes = weights["suffixes"][[suffix_bucket(token) for token in tokens]]
        shapes = weights["shapes"][[shape(token) for token in tokens]]
        states = np.hstack([embeddings, suffixes, shapes])
        # The first axis of each weight is the direction, so both run in one loop.
        for weight, recurrent, bias in self._layers:
            projected = np.stack([states, states[::-1]]) @ weight + bias
            both = run_lstm(projected.transpose(1, 0, 2)[:, :, None], recurrent)
            states = np.hstack([both[:, 0, 0], both[::-1, 1, 0]])
        logits = states @ weights["output"] + weights["output_bias"]
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        return Tagged(tokens, embeddings, states, odds / odds.sum(axis=1, keepdims=True))

    def _embed(self, tokens: Sequence[str]) -> Floats:
        """Return the mean embedding of each token's pieces."""
        pieces = [self.vocabulary.split(token) for token in tokens]
        counts = np.array([len(ids) for ids in pieces])
        rows = self._embeddings[[index for ids in pieces for index in ids]].astype(np.float32)
        sums = np.add.reduceat(rows, np.cumsum(counts) - counts)
        means: Floats = (sums / counts[:, None]).astype(np.float32)
        return means * self._weights["embedding_scale"]


def pack_strings(strings: Sequence[str]) -> NDArray[np.uint8]:
    """Pack strings as lines of UTF-8, which are far smaller than NumPy's arrays of strings."""
    return np.frombuffer("\n".join(strings).encode(), np.uint8)


def unpack_strings(packed: NDArray[np.uint8]) -> list[str]:
    return packed.tobytes().decode().split("\n")


def _read_lstm_weights(stored: Floats) -> Floats:
    """Put gates in `run_lstm`'s order. The file has them halved, and with the candidate last."""
    in_gate, forget, out_gate, candidate = np.split(stored, 4, axis=-1)
    return np.concatenate([in_gate, forget, candidate, out_gate], axis=-1)
