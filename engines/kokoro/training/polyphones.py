"""Fits the Mandarin polyphone model, and writes it where the phonemiser loads it from.

    pip install pypinyin-dict==0.9.0
    git clone https://github.com/kakaobrain/g2pM
    python -m engines.kokoro.training.polyphones g2pM

It learns from three sources:

- the dev part of CPP (Kyubyong Park and Seanie Lee, Apache-2.0), Wikipedia sentences that people
  labelled. The test part is never read.
- the project's model-labelled everyday sentences, because Wikipedia has little conversation.
- the phrase dictionaries of pypinyin and pypinyin-dict (MIT), among them CC-CEDICT (CC BY-SA 4.0).
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Self

import numpy as np
import typer
from numpy.typing import NDArray

from engines.kokoro.phonemes.chinese import parse
from engines.kokoro.phonemes.polyphone_features import FeatureExtractor, Features
from engines.kokoro.phonemes.polyphone_model import (
    WEIGHTS_PATH,
    PolyphoneModel,
    SparseTable,
    design_matrix,
    first_rows,
)
from engines.kokoro.phonemes.segmenter import Segmenter
from engines.kokoro.training import polyphones_data as data

Array = NDArray[np.float64]

_STEPS = 150
_LEARNING_RATE = 0.15
# L2 penalties on the weights of signals, on each character's change to them, and on contexts.
_PENALTIES = (0.02, 1.0, 0.5)


@dataclass(frozen=True)
class Tables:
    """The parts of the model that come from counting, before any weight is fitted."""

    candidates: Mapping[str, Sequence[str]]
    informality: Mapping[str, float]
    ngrams: SparseTable

    @classmethod
    def of(cls, sentences: Sequence[data.Sentence]) -> Self:
        candidates = data.candidates(sentences)
        informality = data.informality(sentences, candidates)
        return cls(candidates, informality, data.ngram_evidence(candidates))


@dataclass(frozen=True)
class Example:
    sentence: int
    features: Features
    reading: str


def examples(
    sentences: Sequence[data.Sentence], tables: Tables, segmenter: Segmenter
) -> Iterator[Example]:
    """Yield the labelled polyphones, with the features that they would have when spoken."""
    candidates = tables.candidates
    extract = FeatureExtractor(segmenter.is_word, segmenter.facts, candidates, tables.informality)
    for number, sentence in enumerate(sentences):
        parsed = parse(sentence.text, segmenter)
        for features in extract(parsed.words):
            character = features.character
            usual = candidates[character][0] if sentence.is_everyday else ""
            reading = sentence.labels.get(parsed.origins[features.index], usual)
            if reading in candidates[character]:
                yield Example(number, features, reading)


def fit(labelled: Sequence[Example], tables: Tables) -> PolyphoneModel:
    """Maximises the penalised likelihood of the examples' readings, by full-batch Adam."""
    candidates, ngrams = tables.candidates, tables.ngrams
    numbers = {character: number for number, character in enumerate(candidates)}
    # Each of these has one row for each reading of each example.
    dense, sparse = design_matrix(
        [one.features for one in labelled], first_rows(candidates), ngrams
    )
    is_right = np.array(
        [r == one.reading for one in labelled for r in candidates[one.features.character]]
    )
    sizes = [len(one.features.votes) for one in labelled]
    owners = np.repeat(np.arange(len(labelled)), sizes)
    characters = np.repeat([numbers[one.features.character] for one in labelled], sizes)
    keys, columns = np.unique(sparse, return_inverse=True)
    width = dense.shape[1]
    cells = (characters[:, None] * width + np.arange(width)).ravel()

    shared, own, contexts = np.zeros(width), np.zeros((len(candidates), width)), np.zeros(len(keys))
    optimisers = [_Adam(weights) for weights in (shared, own, contexts)]
    for step in range(_STEPS):
        odds = np.exp((dense * (shared + own)[characters]).sum(1) + contexts[columns].sum(1))
        errors = odds / np.bincount(owners, odds)[owners] - is_right
        by_character = np.bincount(cells, (dense * errors[:, None]).ravel(), own.size)
        gradients = (
            by_character.reshape(own.shape).sum(0),
            by_character.reshape(own.shape),
            np.bincount(columns.ravel(), errors.repeat(columns.shape[1]), len(keys)),
        )
        for optimiser, gradient, penalty in zip(optimisers, gradients, _PENALTIES, strict=True):
            rate = _LEARNING_RATE * (1 - step / _STEPS)
            optimiser.step(gradient + penalty * optimiser.weights, rate)
    table = SparseTable.of(dict(zip(keys.tolist(), contexts.tolist(), strict=True)))
    signal_weights = (shared + own).astype(np.float32)
    return PolyphoneModel(candidates, tables.informality, signal_weights, ngrams, table)


class _Adam:
    """Updates `weights` in place."""

    def __init__(self, weights: Array) -> None:
        self.weights = weights
        self._mean = np.zeros_like(weights)
        self._square = np.zeros_like(weights)
        self._steps = 0

    def step(self, gradient: Array, rate: float) -> None:
        self._steps += 1
        self._mean += 0.1 * (gradient - self._mean)
        self._square += 0.1 * (gradient**2 - self._square)
        correction = 1 - 0.9**self._steps
        self.weights -= rate * self._mean / correction / (np.sqrt(self._square / correction) + 1e-3)


def cross_validate(
    labelled: Sequence[Example], tables: Tables, folds: int
) -> Iterator[tuple[Example, str]]:
    """Yield each example with the reading chosen by a model fitted without its sentence."""
    for fold in range(folds):
        model = fit([one for one in labelled if one.sentence % folds != fold], tables)
        held_out = [one for one in labelled if one.sentence % folds == fold]
        yield from zip(held_out, model([one.features for one in held_out]), strict=True)


def main(
    clone: Annotated[Path, typer.Argument(help="A clone of kakaobrain/g2pM.")],
    output: Annotated[Path, typer.Option(help="Where to write the model.")] = WEIGHTS_PATH,
    folds: Annotated[int, typer.Option(help="Also cross-validate, with this many folds.")] = 0,
) -> None:
    sentences = [*data.cpp_dev(clone), *data.everyday()]
    tables = Tables.of(sentences)
    with TemporaryDirectory() as folder:
        labelled = list(examples(sentences, tables, Segmenter(Path(folder))))
    fit(labelled, tables).save(output)
    typer.echo(f"Fitted {len(tables.candidates)} characters on {len(labelled)} examples: {output}")
    if folds:
        results = list(cross_validate(labelled, tables, folds))
        for name, is_everyday in (("CPP dev", False), ("Everyday", True)):
            marks = [
                one.reading == chosen
                for one, chosen in results
                if sentences[one.sentence].is_everyday == is_everyday
            ]
            typer.echo(f"{name}: {sum(marks)} of {len(marks)} in cross-validation")


if __name__ == "__main__":
    typer.run(main)
