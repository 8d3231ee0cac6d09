"""Chooses among a polyphone's readings with a log-linear model.

A reading's score adds up the votes of a neural network and of a few rules, the evidence of phrase
dictionaries, and weights for the neighbouring characters, words and word classes.
`engines.kokoro.training.polyphones` fits the weights.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, islice
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from engines.kokoro.layout import Floats
from engines.kokoro.phonemes.polyphone_features import NGRAM_KINDS, Features

WEIGHTS_PATH = Path(__file__).with_name("polyphone_model.npz")
STEP = 1 / 16
"""A table's values are stored as whole multiples of this, in one byte each."""

Keys = NDArray[np.int64]

_ONE_HOT = np.eye(NGRAM_KINDS)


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
    """Number all readings consecutively, and return the number of each character's first."""
    starts = accumulate(map(len, candidates.values()), initial=0)
    return dict(zip(candidates, starts, strict=False))


def design_matrix(
    found: Sequence[Features], rows: Mapping[str, int], ngrams: SparseTable
) -> tuple[NDArray[np.float64], Keys]:
    """Return the model's inputs, with a row for each reading of each polyphone in `found`.

    They are the signals (votes, then the dictionaries' evidence of each kind), and the keys of the
    contexts. `rows` is the result of `first_rows`. A key is a reading's number, then a hash.
    """
    owners = [number for number, one in enumerate(found) for _ in one.votes]
    numbers = [rows[one.character] + rank for one in found for rank in range(len(one.votes))]
    readings = np.array(numbers, np.int64)[:, None] << 32
    votes = np.array([row for one in found for row in one.votes], np.float64)
    # The network knows only Wikipedia, so each vote has another weight in conversation.
    informal = votes * np.array([[one.informality] for one in found])[owners]
    evidence = ngrams[readings | np.array([one.ngrams for one in found])[owners]]
    kinds = _ONE_HOT[np.array([one.ngram_kinds for one in found])[owners]]
    signals = np.hstack([votes, informal, (evidence[:, None] @ kinds)[:, 0]])
    return signals, readings | np.array([one.contexts for one in found])[owners]


class PolyphoneModel:
    def __init__(
        self,
        candidates: Mapping[str, Sequence[str]],
        informality: Mapping[str, float],
        signal_weights: Floats,
        ngrams: SparseTable,
        contexts: SparseTable,
    ) -> None:
        """`signal_weights` has a row per character of `candidates`, and a column per signal."""
        self.candidates = candidates
        self.informality = informality
        self._signal_weights = dict(zip(candidates, signal_weights, strict=True))
        self._ngrams = ngrams
        self._contexts = contexts
        self._first_rows = first_rows(candidates)

    def __call__(self, found: Sequence[Features]) -> Iterator[str]:
        """Yield the most likely reading of each polyphone."""
        if not found:
            return
        signals, contexts = design_matrix(found, self._first_rows, self._ngrams)
        signal_weights = np.array(
            [self._signal_weights[one.character] for one in found for _ in one.votes]
        )
        scores = iter(
            ((signals * signal_weights).sum(1) + self._contexts[contexts].sum(1)).tolist()
        )
        for one in found:
            own = list(islice(scores, len(one.votes)))
            yield self.candidates[one.character][own.index(max(own))]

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
            trust=np.array(list(self._signal_weights.values()), np.float16),
            ngrams=self._ngrams.steps,
            ngrams_gaps=gaps(self._ngrams),
            contexts=self._contexts.steps,
            contexts_gaps=gaps(self._contexts),
        )
