"""Has BERT label every token of the training text, for the small tagger to imitate."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from transformers import AutoModel, AutoTokenizer

from engines.kokoro.phonemes.tagger import Vocabulary
from engines.kokoro.training.heteronyms_corpora import Sentence

_MODEL = "google-bert/bert-base-uncased"
_REVISION = "86b5e0934494bd15c9632b12f734a8a67f723594"
_LAYERS = 8
"""BERT's middle layers know the most about grammar, so the last four are not run."""
_BATCH_PIECES = 1024
_PROBE_EPOCHS = 4
_PROBE_BATCH = 512


@dataclass(frozen=True)
class Targets:
    """What the small tagger is to predict. Each tensor has one row for each token."""

    tags: list[str]
    probabilities: Tensor
    states: Tensor
    """The principal components of BERT's hidden states."""


class Teacher:
    def __init__(self) -> None:
        self._ids = AutoTokenizer.from_pretrained(_MODEL, revision=_REVISION).get_vocab()
        bert = AutoModel.from_pretrained(_MODEL, revision=_REVISION, num_hidden_layers=_LAYERS)
        commonest_first = sorted(self._ids, key=self._ids.__getitem__)
        english = (piece for piece in commonest_first if piece.isascii() or piece in "“”—…")
        self.pieces = [
            "[UNK]",
            *(p for p in english if len(p) == 1 or p.removeprefix("##").isalpha()),
        ]
        """BERT's vocabulary without numbers and other scripts."""
        self._bert_ids = [self._ids[piece] for piece in self.pieces]
        self.embeddings: Tensor = bert.get_input_embeddings().weight.detach()[self._bert_ids]
        self._vocabulary = Vocabulary(self.pieces)
        self._bert = bert.eval().bfloat16()

    def states(self, sentences: Sequence[Sentence]) -> Tensor:
        """Return BERT's hidden state for each token of each sentence, averaged over its pieces."""
        split = [[self._vocabulary.split(token) for token in one.tokens] for one in sentences]
        by_length: dict[int, list[int]] = {}
        for index, tokens in enumerate(split):
            by_length.setdefault(sum(map(len, tokens)) + 2, []).append(index)
        states = {}
        for length, indices in by_length.items():
            size = max(1, _BATCH_PIECES // length)
            for start in range(0, len(indices), size):
                batch = indices[start : start + size]
                ids = torch.tensor([self._input_ids(split[index]) for index in batch])
                with torch.no_grad():
                    hidden = self._bert(ids).last_hidden_state[:, 1:-1]
                for index, rows in zip(batch, hidden, strict=True):
                    counts = torch.tensor([len(pieces) for pieces in split[index]])
                    states[index] = torch.segment_reduce(rows, "mean", lengths=counts)
        return torch.cat([states[index] for index in range(len(sentences))])

    def _input_ids(self, tokens: list[list[int]]) -> list[int]:
        ids = [self._bert_ids[piece] for pieces in tokens for piece in pieces]
        return [self._ids["[CLS]"], *ids, self._ids["[SEP]"]]


def targets(sentences: Sequence[Sentence], states: Tensor, components: int) -> Targets:
    """Fit a tagger on BERT's states of the labelled tokens, and tag every token with it."""
    labels = [one.tags.get(index) for one in sentences for index in range(len(one.tokens))]
    kinds = sorted({label for label in labels if label}, key=sorted)
    tags = sorted(frozenset().union(*kinds))
    # Row 0 is for an unlabelled token, which may have any tag.
    masks = torch.tensor(
        [[0.0] * len(tags)] + [[0.0 if tag in kind else -1e4 for tag in tags] for kind in kinds]
    )
    rows = {kind: row for row, kind in enumerate(kinds, 1)}
    mask_rows = torch.tensor([rows[label] if label else 0 for label in labels])

    probe = _fit_probe(states, masks, mask_rows)
    with torch.no_grad():
        logits = torch.cat([probe(chunk.float()) for chunk in states.split(8192)])
    probabilities = (logits + masks[mask_rows]).softmax(1)
    return Targets(tags, probabilities, principal_components(states, components))


def principal_components(rows: Tensor, count: int) -> Tensor:
    """Project rows on their `count` main directions, partly whitened and scaled to variance 1."""
    sample = rows[:: max(1, len(rows) // 50_000)].float()
    mean = sample.mean(0)
    variances, directions = torch.linalg.eigh(torch.cov(sample.T))
    basis = directions[:, -count:] * variances[-count:] ** -0.25
    projected = torch.cat([(chunk.float() - mean) @ basis for chunk in rows.split(8192)])
    return projected / projected.std()


def _fit_probe(states: Tensor, masks: Tensor, mask_rows: Tensor) -> nn.Module:
    """Maximise the total probability of the tags that each token's label allows."""
    probe = nn.Sequential(
        nn.Dropout(0.1), nn.Linear(states.shape[1], 256), nn.GELU(), nn.Linear(256, masks.shape[1])
    )
    labelled = mask_rows.nonzero()[:, 0]
    batches = [
        batch
        for _ in range(_PROBE_EPOCHS)
        for batch in labelled[torch.randperm(len(labelled))].split(_PROBE_BATCH)
    ]
    optimiser = torch.optim.AdamW(probe.parameters(), weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 2e-3, total_steps=len(batches))
    for batch in batches:
        allowed = probe(states[batch].float()).log_softmax(1) + masks[mask_rows[batch]]
        optimiser.zero_grad()
        (-allowed.logsumexp(1).mean()).backward()
        optimiser.step()
        schedule.step()
    return probe.eval()
