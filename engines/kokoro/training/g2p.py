"""Fits the grapheme-to-phoneme model: `python -m engines.kokoro.training.g2p`.

It learns from the CMU Pronouncing Dictionary (BSD licence), misaki's American gold lexicon
(Apache 2.0) and this project's supplement. It needs torch, drug-named-entity-recognition==2.0.9
for the list that splits off test drugs, and about twenty minutes of one core that has bfloat16
instructions. Every random choice is seeded.
"""

import argparse
import random
import time
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import nn

from engines.kokoro.phonemes.cmudict import supplement
from engines.kokoro.phonemes.g2p import WEIGHTS
from engines.kokoro.training.g2p_alignment import align
from engines.kokoro.training.g2p_data import Example, dictionary_examples, part_of

_EMBEDDING_SIZE = 64
_ENCODER_SIZE = 160
_DECODER_SIZE = 224
_DROPOUT = 0.1
_BATCH_WORDS = 256
_MIN_LABEL_COUNT = 5
_EPOCHS = 10
_PEAK_RATE = 0.007
_TUNING_RATE = 0.0008
_SUPPLEMENT_REPEATS = 6

Batch = tuple[torch.Tensor, torch.Tensor, torch.Tensor]


@dataclass(frozen=True)
class AlignedWord:
    word: str
    is_name: bool
    labels: list[str]
    """The phones of each letter."""


class Network(nn.Module):  # type: ignore[misc]
    """The same network as `engines.kokoro.phonemes.g2p` runs. It reads words from their end."""

    def __init__(self, label_count: int) -> None:
        super().__init__()
        self.letters = nn.Embedding(26, _EMBEDDING_SIZE)
        self.kinds = nn.Embedding(2, _EMBEDDING_SIZE)
        # One more row, for the start of the word.
        self.previous = nn.Embedding(label_count + 1, _EMBEDDING_SIZE)
        self.lower = nn.LSTM(_EMBEDDING_SIZE, _ENCODER_SIZE, bidirectional=True)
        self.upper = nn.LSTM(2 * _ENCODER_SIZE, _ENCODER_SIZE, bidirectional=True)
        self.decoder = nn.LSTM(2 * _ENCODER_SIZE + _EMBEDDING_SIZE, _DECODER_SIZE)
        self.output = nn.Linear(_DECODER_SIZE, label_count)
        nn.init.normal_(self.kinds.weight, std=0.3)

    def forward(
        self, letters: torch.Tensor, kinds: torch.Tensor, labels: torch.Tensor
    ) -> torch.Tensor:
        """Return each letter's scores for every label, given the true labels of earlier letters."""
        start = torch.full_like(labels[:1], self.output.out_features)
        previous = self.previous(torch.cat([start, labels[:-1]]))
        lower = self._dropout(self.lower(self.letters(letters) + self.kinds(kinds))[0])
        encoded = lower + self._dropout(self.upper(lower)[0])
        decoded = self.decoder(torch.cat([encoded, previous.to(encoded.dtype)], dim=-1))[0]
        return self.output(self._dropout(decoded))

    def _dropout(self, values: torch.Tensor) -> torch.Tensor:
        """Apply one dropout mask to all of a word's letters, because random numbers are slow."""
        return values * nn.functional.dropout(torch.ones_like(values[0]), _DROPOUT, self.training)


def aligned_words(examples: Sequence[Example]) -> list[AlignedWord]:
    """Align the examples, except those, like abbreviations, that do not spell their sounds."""
    alignments = align([(example.word, example.pronunciations[0]) for example in examples])
    return [
        AlignedWord(example.word, example.is_name, labels)
        for example, labels in zip(examples, alignments, strict=True)
        if labels and "".join(labels).count("1") == 1
    ]


def batches(words: Sequence[AlignedWord], labels: Sequence[str], seed: int) -> list[Batch]:
    """Return shuffled batches, each of words of one length, so that none needs padding."""
    numbers = {label: number for number, label in enumerate(labels)}
    shuffler, by_length = random.Random(seed), defaultdict(list)
    for word in shuffler.sample(words, len(words)):
        if all(label in numbers for label in word.labels):
            by_length[len(word.word)].append(word)
    groups = [
        same[start : start + _BATCH_WORDS]
        for same in by_length.values()
        for start in range(0, len(same), _BATCH_WORDS)
    ]
    return [
        (
            torch.tensor([[ord(c) - ord("a") for c in word.word[::-1]] for word in group]).T,
            torch.tensor([int(word.is_name) for word in group]),
            torch.tensor([[numbers[label] for label in word.labels[::-1]] for word in group]).T,
        )
        for group in shuffler.sample(groups, len(groups))
    ]


def train(
    network: Network, epochs: Sequence[list[Batch]], dev: list[Batch], rates: tuple[float, float]
) -> None:
    """Train with a learning rate that falls in a straight line between the two `rates`."""
    torch.manual_seed(0)
    matrices = [value for name, value in network.named_parameters() if ".weight_" in name]
    others = [value for name, value in network.named_parameters() if ".weight_" not in name]
    optimisers = [
        torch.optim.Muon(matrices, weight_decay=0.05, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(others, weight_decay=0.01),
    ]
    steps = sum(map(len, epochs))
    schedule = iter(np.linspace(*rates, steps) * np.minimum(1, np.arange(1, steps + 1) / 30))
    for number, epoch in enumerate(epochs, 1):
        network.train()
        for letters, kinds, labels in epoch:
            with torch.autocast("cpu", torch.bfloat16):
                scores = network(letters, kinds, labels)
            loss = nn.functional.cross_entropy(
                scores.float().flatten(0, 1), labels.flatten(), reduction="sum"
            )
            network.zero_grad()
            (loss / _BATCH_WORDS).backward()
            nn.utils.clip_grad_norm_(network.parameters(), 5.0)
            rate = float(next(schedule))
            for optimiser in optimisers:
                optimiser.param_groups[0]["lr"] = rate
                optimiser.step()
        print(
            f"Epoch {number} of {len(epochs)}: {_accuracy(network, dev):.1%} of dev words right "
            f"after {time.process_time():.0f} s of processor time",
            flush=True,
        )


def _accuracy(network: Network, dev: list[Batch]) -> float:
    network.eval()
    with torch.no_grad(), torch.autocast("cpu", torch.bfloat16):
        right = [(network(*batch).argmax(-1) == batch[2]).all(0) for batch in dev]
    return float(torch.cat(right).float().mean())


def export(network: Network, labels: Sequence[str], path: Path) -> None:
    """Save each matrix as 8-bit integers, with a scale for each row."""
    arrays = {"labels": np.array(labels)}
    for name, parameter in network.state_dict().items():
        values = parameter.numpy()
        if values.ndim == 2:
            arrays[f"{name}.scale"] = np.abs(values).max(axis=1, keepdims=True) / 127
            values = np.rint(values / arrays[f"{name}.scale"]).astype(np.int8)
        arrays[name] = values
    np.savez(path, allow_pickle=False, **arrays)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", type=Path, default=WEIGHTS)
    parser.add_argument(
        "--checkpoint",
        type=Path,
        help="where to keep the network before its last epoch; if the file exists, only that "
        "epoch is run, which is enough after a change to the supplement",
    )
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    torch.manual_seed(0)

    examples = [example for example in dictionary_examples() if part_of(example.word) == "train"]
    words = aligned_words(examples)
    counts = Counter(label for word in words for label in word.labels)
    labels = sorted(label for label, count in counts.items() if count >= _MIN_LABEL_COUNT)
    dev_examples = [example for example in dictionary_examples() if part_of(example.word) == "dev"]
    dev = batches(aligned_words(dev_examples), labels, seed=0)

    network = Network(len(labels))
    if arguments.checkpoint and arguments.checkpoint.exists():
        network.load_state_dict(torch.load(arguments.checkpoint))
    else:
        epochs = [batches(words, labels, seed) for seed in range(_EPOCHS)]
        train(network, epochs, dev, (_PEAK_RATE, _TUNING_RATE))
        if arguments.checkpoint:
            torch.save(network.state_dict(), arguments.checkpoint)

    # The dictionaries have few modern drugs and few names from outside Europe, so the last epoch
    # adds the supplement's, several times each.
    added = [
        Example(word, is_name, (phones,))
        for name, is_name in (("generic_drugs", False), ("brands", True), ("names", True))
        for word, phones in supplement(name).items()
        if word.isascii() and word.isalpha()
    ]
    words = aligned_words(examples + added * _SUPPLEMENT_REPEATS)
    train(network, [batches(words, labels, _EPOCHS)], dev, (_TUNING_RATE, 0))
    export(network, labels, arguments.output)


if __name__ == "__main__":
    main()
