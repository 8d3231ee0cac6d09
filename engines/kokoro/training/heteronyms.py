"""Fits the English tagger and heteronym classifier, and writes `phonemes/heteronyms.npz`.

    python -m engines.kokoro.training.heteronyms HOMOGRAPHS TREEBANK WORDNET

HOMOGRAPHS is a clone of google-research-datasets/WikipediaHomographData at 8f008f0 (Apache 2.0),
of which only `data/train` is read. TREEBANK is a clone of UniversalDependencies/UD_English-EWT at
15d613d (CC BY-SA 4.0). WORDNET holds the `data.*` files of Princeton's WordNet 3.0, which Debian's
wordnet-base puts in /usr/share/wordnet. The teacher, bert-base-uncased (Apache 2.0), is downloaded.

It needs torch and transformers, and takes about 17 minutes on one core that has bfloat16.
"""

import random
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
import typer
from numpy.typing import NDArray

from engines.kokoro.phonemes import heteronyms
from engines.kokoro.phonemes.heteronym_readings import readings_of
from engines.kokoro.phonemes.tagger import Tagger, pack_strings
from engines.kokoro.training import heteronyms_corpora as corpora
from engines.kokoro.training.heteronyms_corpora import Sentence
from engines.kokoro.training.heteronyms_student import fit_tagger
from engines.kokoro.training.heteronyms_teacher import Teacher, targets

_MAX_TOKENS = 80
_STATE_COMPONENTS = 128
_CONVERSATION_REPEATS = 3
"""The conversational lines are few, so the tagger sees each this many times in an epoch."""
_HELD_OUT_EVERY = 8
"""One training sentence in this many is withheld from the tagger, to score settings on."""
# The L2 penalties of the logistic regression.
_CONTEXT_PENALTY = 1.0
_CUE_PENALTY = 0.3


def main(
    homographs: Path, treebank: Path, wordnet: Path, output: Path = heteronyms.MODEL_FILE
) -> None:
    torch.set_num_threads(1)
    # Denormal gradients are slow to compute with.
    torch.set_flush_denormal(True)
    prose = list(corpora.homographs(homographs))
    held_out = prose[::_HELD_OUT_EVERY]
    del prose[::_HELD_OUT_EVERY]
    conversation = list(corpora.conversation())
    public = (prose, corpora.treebank(treebank), corpora.wordnet(wordnet))
    parts = [[one for one in part if len(one.tokens) <= _MAX_TOKENS] for part in public]
    parts += [conversation] * _CONVERSATION_REPEATS
    sentences = [sentence for part in parts for sentence in part]

    teacher = Teacher()
    states = torch.cat([teacher.states(part) for part in parts])
    random.seed(0)
    torch.manual_seed(0)
    labels = targets(sentences, states, _STATE_COMPONENTS)
    arrays = fit_tagger(sentences, labels, teacher.pieces, teacher.embeddings)

    trial = heteronyms.Classifier(arrays | fit_classifier(Tagger(arrays), prose + conversation))
    print(f"Right on {accuracy(trial, held_out):.1%} of {len(held_out)} held-out sentences.")
    arrays |= fit_classifier(Tagger(arrays), prose + conversation + held_out)
    np.savez_compressed(output, allow_pickle=False, **arrays)


def fit_classifier(tagger: Tagger, sentences: Sequence[Sentence]) -> dict[str, NDArray[Any]]:
    """Fit a logistic regression for each word, as a correction to the tagger's probabilities."""
    examples: dict[str, list[tuple[heteronyms.Features, int]]] = {}
    for sentence in sentences:
        tagged = heteronyms.tag(tagger, sentence.tokens)
        for index, reading in sentence.readings.items():
            word = sentence.tokens[index].lower()
            found = heteronyms.features(word, tagged, index, tagger.tags)
            examples.setdefault(word, []).append((found, readings_of(word).index(reading)))

    names, context_weights = [], []
    cue_weights = np.zeros(heteronyms.CUE_BUCKETS, np.float32)
    for word, labelled in sorted(examples.items()):
        context, buckets, cues = _fit_word(labelled)
        names += [f"{word} {reading.name}" for reading in readings_of(word)]
        context_weights.append(context)
        cue_weights[buckets] += cues
    return {
        "readings": pack_strings(names),
        "context_weights": np.vstack(context_weights).astype(np.float16),
        "cue_weights": cue_weights.astype(np.float16),
    }


def _fit_word(examples: Sequence[tuple[heteronyms.Features, int]]) -> tuple[NDArray[Any], ...]:
    """Fit one word. Return its context weights, the cue buckets that occur, and their weights."""
    priors = torch.tensor(np.stack([found.log_probabilities for found, _ in examples])).float()
    contexts = torch.tensor(np.stack([found.context for found, _ in examples]))
    labels = torch.tensor([label for _, label in examples])
    buckets = np.unique(np.hstack([found.cues for found, _ in examples]))
    counts = torch.zeros(*priors.shape, len(buckets))
    for example, (found, _) in enumerate(examples):
        for row, cues in enumerate(np.searchsorted(buckets, found.cues)):
            counts[example, row] = torch.tensor(np.bincount(cues, minlength=len(buckets)))

    context = torch.zeros(priors.shape[1], contexts.shape[1], requires_grad=True)
    cue = torch.zeros(len(buckets), requires_grad=True)
    optimiser = torch.optim.LBFGS([context, cue], max_iter=40, line_search_fn="strong_wolfe")

    def loss() -> torch.Tensor:
        optimiser.zero_grad()
        scores = priors + contexts @ context.T + counts @ cue
        total = torch.nn.functional.cross_entropy(scores, labels, reduction="sum")
        total += _CONTEXT_PENALTY * context.square().sum() + _CUE_PENALTY * cue.square().sum()
        total.backward()
        return total

    optimiser.step(loss)
    return context.detach().numpy(), buckets, cue.detach().numpy()


def accuracy(classifier: heteronyms.Classifier, sentences: Sequence[Sentence]) -> float:
    is_right = [
        classifier(sentence.tokens, [index]) == [reading]
        for sentence in sentences
        for index, reading in sentence.readings.items()
    ]
    return sum(is_right) / len(is_right)


if __name__ == "__main__":
    typer.run(main)
