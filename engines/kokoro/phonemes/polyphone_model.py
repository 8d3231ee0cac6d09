"""Chooses among a polyphone's readings with a log-linear model.

A reading's score adds up the votes of a neural network and of a few rules, the evidence of phrase
dictionaries, and weights for the neighbouring characters, words and word classes.
`engines.kokoro.training.polyphones` fits the weights.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from engines.kokoro.phonemes.polyphone_features import NGRAM_KINDS, Features
from engines.kokoro.phonemes.polyphone_network import Floats

WEIGHTS_PATH = Path(__file__).with_name("polyphone_model.npz")
STEP = 1 / 16
"""A table's values are stored as whole multiples of this, in one byte each."""

Keys = NDArray[np.int64]

_ONE_HOT = np.eye(NGRAM_KINDS)


def table_keys(first_row: int, readings: int, hashes: Sequence[int]) -> Keys:
    """The keys of a character's features: a row for each reading and a column for each hash."""
    rows = np.arange(first_row, first_row + readings, dtype=np.int64)
    keys: Keys = rows[:, None] << 32 | np.array(hashes, np.int64)
    return keys


@dataclass(frozen=True)
class SparseTable:
    """Values for sorted keys, and zero for every other key."""

    keys: Keys
    steps: NDArray[np.int8]

    @classmethod
    def of(cls, values: Mapping[int, float]) -> Self:
        keys = np.array(sorted(values), np.int64)
        steps = np.rint([values[key] / STEP for key in keys.tolist()]).clip(-127, 127)
        return cls(keys[steps != 0], steps[steps != 0].astype(np.int8))

    def __getitem__(self, keys: Keys) -> NDArray[np.float64]:
        places = self.keys.searchsorted(keys)
        is_found = self.keys.take(places, mode="clip") == keys
        return np.where(is_found, self.steps.take(places, mode="clip") * STEP, 0.0)


def first_rows(candidates: Mapping[str, Sequence[str]]) -> dict[str, int]:
    """Numbers all characters' readings in a row, and gives the number of each one's first."""
    rows, count = {}, 0
    for character, readings in candidates.items():
        rows[character] = count
        count += len(readings)
    return rows


def signals(features: Features, first_row: int, ngrams: SparseTable) -> NDArray[np.float64]:
    """For each reading, its votes and then the dictionaries' evidence of each kind."""
    evidence = ngrams[table_keys(first_row, len(features.votes), features.ngrams)]
    return np.hstack([features.votes, evidence @ _ONE_HOT[features.ngram_kinds]])


class PolyphoneModel:
    def __init__(
        self,
        candidates: Mapping[str, Sequence[str]],
        informality: Mapping[str, float],
        trust: Floats,
        ngrams: SparseTable,
        contexts: SparseTable,
    ) -> None:
        """`trust` has a row for each character of `candidates`, with a weight for each signal."""
        self.candidates = candidates
        self.informality = informality
        self._trust = dict(zip(candidates, trust, strict=True))
        self._ngrams = ngrams
        self._contexts = contexts
        self._first_rows = first_rows(candidates)

    def __call__(self, character: str, features: Features) -> str:
        """The most likely reading of the polyphone that `features` describe."""
        readings, first_row = self.candidates[character], self._first_rows[character]
        scores = signals(features, first_row, self._ngrams) @ self._trust[character]
        scores += self._contexts[table_keys(first_row, len(readings), features.contexts)].sum(1)
        return readings[int(scores.argmax())]

    @classmethod
    def load(cls, path: Path = WEIGHTS_PATH) -> Self:
        with np.load(path) as stored:
            rows = map(str.split, stored["candidates"].tolist())
            ngrams, contexts = (
                SparseTable(stored[f"{name}_gaps"].T.copy().view("<i8").cumsum(), stored[name])
                for name in ("ngrams", "contexts")
            )
            candidates = {character: readings for character, *readings in rows}
            log_odds = stored["informality"].tolist()
            informality = dict(zip(stored["common_characters"].tolist(), log_odds, strict=True))
            return cls(
                candidates, informality, stored["trust"].astype(np.float32), ngrams, contexts
            )

    def save(self, path: Path = WEIGHTS_PATH) -> None:
        def gaps(table: SparseTable) -> NDArray[np.uint8]:
            # The gaps between sorted keys compress well once their high bytes stand together.
            differences = np.diff(table.keys, prepend=0).astype("<i8")
            return differences.view(np.uint8).reshape(-1, 8).T.copy()

        np.savez_compressed(
            path,
            candidates=[" ".join([key, *readings]) for key, readings in self.candidates.items()],
            common_characters=list(self.informality),
            informality=np.array(list(self.informality.values()), np.float16),
            trust=np.array(list(self._trust.values()), np.float16),
            ngrams=self._ngrams.steps,
            ngrams_gaps=gaps(self._ngrams),
            contexts=self._contexts.steps,
            contexts_gaps=gaps(self._contexts),
        )
