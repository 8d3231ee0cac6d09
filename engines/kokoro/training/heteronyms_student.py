"""Trains the small tagger of `engines.kokoro.phonemes.tagger` to imitate BERT."""

import random
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from engines.kokoro.phonemes import tagger
from engines.kokoro.training.heteronyms_corpora import Sentence
from engines.kokoro.training.heteronyms_teacher import Targets, principal_components

_BERT_COMPONENTS = 256
_EMBEDDING_SIZE = 64
_SUFFIX_SIZE = 12
_SHAPE_SIZE = 4
_HIDDEN_SIZE = 96
_EPOCHS = 8
_BATCH_TOKENS = 768
_LEARNING_RATE = 6e-3
_STATE_WEIGHT = 2.0
"""How much predicting BERT's states counts, next to predicting its tags."""
_HETERONYM_WEIGHT = 4.0
"""How much more the tag of a labelled heteronym counts than that of another token."""
_WORD_DROPOUT = 0.05
"""The share of words that are hidden, so that the tagger learns to rely on their context."""
_LOWER_CASE_SHARE = 0.1
_UNPUNCTUATED_SHARE = 0.15


class _Network(nn.Module):  # type: ignore[misc]
    def __init__(self, tags: int, components: int) -> None:
        super().__init__()
        self.projection = nn.Linear(_BERT_COMPONENTS, _EMBEDDING_SIZE, bias=False)
        self.suffixes = nn.Embedding(tagger.SUFFIX_BUCKETS, _SUFFIX_SIZE)
        nn.init.normal_(self.suffixes.weight, std=0.1)
        self.shapes = nn.Embedding(tagger.SHAPES, _SHAPE_SIZE)
        self.dropout = nn.Dropout(0.1)
        inputs = _EMBEDDING_SIZE + _SUFFIX_SIZE + _SHAPE_SIZE
        self.lstm = nn.LSTM(
            inputs, _HIDDEN_SIZE, tagger.LAYERS, batch_first=True, bidirectional=True
        )
        self.output = nn.Linear(2 * _HIDDEN_SIZE, tags)
        self.bert_states = nn.Linear(2 * _HIDDEN_SIZE, components)

    def forward(self, words: Tensor, suffixes: Tensor, shapes: Tensor) -> tuple[Tensor, Tensor]:
        spelling = torch.cat([self.projection(words), self.suffixes(suffixes)], -1)
        shown = torch.rand(*shapes.shape, 1) > _WORD_DROPOUT
        inputs = torch.cat([self.dropout(spelling) * shown, self.shapes(shapes)], -1)
        states = self.lstm(inputs)[0]
        return self.output(states), self.bert_states(states)


def fit_tagger(
    sentences: Sequence[Sentence], targets: Targets, pieces: Sequence[str], embeddings: Tensor
) -> dict[str, NDArray[Any]]:
    """Train a `Tagger` and return its arrays. `embeddings` has BERT's row for each of `pieces`."""
    embeddings = principal_components(embeddings, _BERT_COMPONENTS)
    vocabulary = tagger.Vocabulary(pieces)
    tokens = [token for sentence in sentences for token in sentence.tokens]
    rows = {word: row for row, word in enumerate(dict.fromkeys(tokens))}
    word_vectors = torch.stack([embeddings[vocabulary.split(word)].mean(0) for word in rows])
    words = torch.tensor([rows[token] for token in tokens])
    suffixes = torch.tensor([tagger.suffix_bucket(token) for token in tokens])
    shapes = torch.tensor([tagger.shape(token) for token in tokens])
    lower_shapes = torch.tensor([tagger.shape(token.lower()) for token in tokens])
    weights = torch.tensor(
        [
            _HETERONYM_WEIGHT if index in sentence.readings else 1.0
            for sentence in sentences
            for index in range(len(sentence.tokens))
        ]
    )

    network = _Network(len(targets.tags), targets.states.shape[1])
    batches = [batch for _ in range(_EPOCHS) for batch in _batches(sentences)]
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, _LEARNING_RATE, total_steps=len(batches), pct_start=0.1
    )
    for batch in batches:
        is_lower = torch.rand(len(batch), 1) < _LOWER_CASE_SHARE
        cases = torch.where(is_lower, lower_shapes[batch], shapes[batch])
        with torch.autocast("cpu", torch.bfloat16):
            logits, states = network(word_vectors[words[batch]], suffixes[batch], cases)
        tag_loss = -(logits.float().log_softmax(-1) * targets.probabilities[batch]).sum(-1)
        state_loss = (states.float() - targets.states[batch]).square().mean(-1)
        loss = (weights[batch] * (tag_loss + _STATE_WEIGHT * state_loss)).sum() / _BATCH_TOKENS
        optimiser.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimiser.step()
        schedule.step()
    names = {"tags": tagger.pack_strings(targets.tags), "pieces": tagger.pack_strings(pieces)}
    with torch.no_grad():
        return names | _export(network, embeddings)


def _batches(sentences: Sequence[Sentence]) -> list[Tensor]:
    """Return one epoch of token indices, batched by sentence length so that none is padded."""
    by_length: dict[int, list[int]] = {}
    starts = accumulate((len(sentence.tokens) for sentence in sentences), initial=0)
    for start, sentence in zip(starts, sentences, strict=False):
        length = len(sentence.tokens)
        if length > 1 and sentence.tokens[-1] in ".?!" and random.random() < _UNPUNCTUATED_SHARE:
            length -= 1
        by_length.setdefault(length, []).append(start)
    batches = []
    for length, group in by_length.items():
        random.shuffle(group)
        indices = torch.tensor(group)[:, None] + torch.arange(length)
        batches += indices.split(max(1, _BATCH_TOKENS // length))
    random.shuffle(batches)
    return batches


def _export(network: _Network, embeddings: Tensor) -> dict[str, NDArray[Any]]:
    table = network.projection(embeddings)
    scale = table.abs().amax(0) / 127
    weights = {
        "embedding_scale": scale,
        "suffixes": network.suffixes.weight,
        "shapes": network.shapes.weight,
        "output": network.output.weight.T,
        "output_bias": network.output.bias,
    } | dict(_lstm_weights(network.lstm))
    arrays = {f"tagger.{name}": one.half().contiguous().numpy() for name, one in weights.items()}
    return arrays | {"embeddings": (table / scale).round().numpy().astype(np.int8)}


def _lstm_weights(lstm: nn.LSTM) -> Iterator[tuple[str, Tensor]]:
    """Convert from PyTorch's layout to the one that `tagger._read_lstm_weights` describes."""

    def both_directions(name: str) -> Tensor:
        stacked = torch.stack([getattr(lstm, name), getattr(lstm, f"{name}_reverse")])
        input_gate, forget_gate, cell, output_gate = stacked.chunk(4, 1)
        gates = torch.cat([input_gate / 2, forget_gate / 2, output_gate / 2, cell], 1)
        return gates.mT if gates.ndim == 3 else gates[:, None]

    for layer in range(tagger.LAYERS):
        yield f"input{layer}", both_directions(f"weight_ih_l{layer}")
        yield f"recurrent{layer}", both_directions(f"weight_hh_l{layer}")
        biases = both_directions(f"bias_ih_l{layer}") + both_directions(f"bias_hh_l{layer}")
        yield f"bias{layer}", biases
