"""Aligns words with their phones, so that each letter stands for none, one or two of them."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from engines.kokoro.phonemes.cmudict import Phones

_ROUNDS = 6
_LETTERS = 26
_IMPOSSIBLE = 10**8

Integers = NDArray[np.int64]


def align(pairs: Sequence[tuple[str, Phones]]) -> list[list[str] | None]:
    """Return each word's phones by letter, joined by spaces, or None for one with too many phones.

    This is Viterbi training: it alternates between finding the cheapest alignments and setting
    each cost from how often they use it. Words of equal sizes are aligned together as arrays.
    """
    inventory = sorted({phone.rstrip("012") for _, phones in pairs for phone in phones})
    numbers = {phone: number for number, phone in enumerate(inventory, 1)}
    by_size = defaultdict(list)
    for index, (word, phones) in enumerate(pairs):
        if 0 < len(phones) <= 2 * len(word):
            by_size[len(word), len(phones)].append(index)
    groups = [
        (
            np.array([[ord(letter) - ord("a") for letter in pairs[i][0]] for i in indices]),
            np.array([[numbers[phone.rstrip("012")] for phone in pairs[i][1]] for i in indices]),
        )
        for indices in by_size.values()
    ]

    # counts[letter, first phone, second phone], where 0 is no phone. The first estimate comes
    # from the words that have as many phones as letters.
    shape = (_LETTERS, len(inventory) + 1, len(inventory) + 1)
    counts = np.zeros(shape)
    for letters, sounds in groups:
        if letters.shape == sounds.shape:
            np.add.at(counts[:, :, 0], (letters, sounds), 1)
    shares = counts[:, :, 0] / counts.sum(axis=(1, 2)).clip(min=1)[:, None]
    counts[:, 1:, 1:] = 0.02 * counts[:, 1:, :1] * (shares[:, None, 1:] + 0.02)
    counts[:, 0, 0] = 0.2 * counts.sum(axis=(1, 2))

    for _ in range(_ROUNDS):
        probabilities = (counts + 0.01) / counts.sum(axis=(1, 2), keepdims=True).clip(min=1)
        # Whole numbers, so that the two letters of "ll" tie exactly and always the same one wins.
        costs = np.rint(-100 * np.log(probabilities)).astype(np.int64)
        taken = [_cheapest(costs, letters, sounds) for letters, sounds in groups]
        counts = np.zeros(shape)
        for (letters, sounds), sizes in zip(groups, taken, strict=True):
            padded, starts = np.pad(sounds, ((0, 0), (0, 2))), sizes.cumsum(axis=1) - sizes
            first = np.take_along_axis(padded, starts, axis=1) * (sizes > 0)
            second = np.take_along_axis(padded, starts + 1, axis=1) * (sizes > 1)
            np.add.at(counts, (letters, first, second), 1)

    aligned: list[list[str] | None] = [None] * len(pairs)
    for indices, sizes in zip(by_size.values(), taken, strict=True):
        for index, ends in zip(indices, sizes.cumsum(axis=1).tolist(), strict=True):
            spans = zip([0, *ends], ends, strict=False)
            aligned[index] = [" ".join(pairs[index][1][start:end]) for start, end in spans]
    return aligned


def _cheapest(costs: Integers, letters: Integers, sounds: Integers) -> Integers:
    """Return how many phones each letter takes in the cheapest alignment of each word."""
    words, phone_count = sounds.shape
    totals = np.full((words, phone_count + 1), _IMPOSSIBLE)
    totals[:, 0] = 0
    choices = []
    for letter in letters.T[:, :, None]:
        options = np.full((3, *totals.shape), _IMPOSSIBLE)
        options[0] = totals + costs[letter, 0, 0]
        options[1, :, 1:] = totals[:, :-1] + costs[letter, sounds, 0]
        options[2, :, 2:] = totals[:, :-2] + costs[letter, sounds[:, :-1], sounds[:, 1:]]
        choices.append(options.argmin(axis=0))
        totals = options.min(axis=0)
    sizes, position = np.zeros_like(letters), np.full(words, phone_count)
    for index in reversed(range(len(choices))):
        sizes[:, index] = choices[index][np.arange(words), position]
        position -= sizes[:, index]
    return sizes
