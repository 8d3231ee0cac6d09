"""Chooses how an English word with several pronunciations is said in its sentence.

A tagger gives the probability of each reading's parts of speech. For the words that have training
examples, a logistic regression adds what the word's own examples show, such as which "bass" goes
with fishing. `engines.kokoro.training.heteronyms` fits both.
"""

import functools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engines.kokoro.layout import Floats
from engines.kokoro.phonemes.heteronym_readings import FIXED, IRREGULAR, Reading, readings_of
from engines.kokoro.phonemes.lexicon import Roles
from engines.kokoro.phonemes.tagger import TOKEN, Tagged, Tagger, shape, stable_hash, unpack_strings

MODEL_FILE = Path(__file__).with_name("heteronyms.npz")
CUE_BUCKETS = 2**17

_TOPIC_REACH = 12
"""How many tokens on each side of a word count as its topic."""
_MIN_PROBABILITY = 1e-3
"""A reading that the tagger rules out can still win on strong evidence from the other features."""
# The tagger's vocabulary splits these into pieces that hide the verb.
_TAGGED_AS = dict.fromkeys(("misread", "proofread", "reread"), "read")


@dataclass(frozen=True)
class Features:
    """The classifier's inputs for one word in a sentence."""

    log_probabilities: Floats
    """For each reading, how likely the tagger finds its parts of speech."""
    context: Floats
    """The tagger's state at the word, the mean embedding of the words around it, and a 1."""
    cues: NDArray[np.int64]
    """For each reading, the hashes of its pairings with nearby words and with the letter case."""


def tag(tagger: Tagger, tokens: Sequence[str]) -> Tagged:
    return tagger([_TAGGED_AS.get(token.lower(), token) for token in tokens])


def features(word: str, tagged: Tagged, index: int, tags: Sequence[str]) -> Features:
    """Return the features of token `index`, which is `word` lowered. `tags` are the tagger's."""
    readings = readings_of(word)
    allowed = np.array([[one in reading.tags for one in tags] for reading in readings])
    probabilities = allowed @ tagged.probabilities[index] + _MIN_PROBABILITY
    near = slice(max(0, index - _TOPIC_REACH), index + _TOPIC_REACH + 1)
    topic = tagged.embeddings[near].mean(axis=0)
    context = np.concatenate([tagged.states[index], topic, [1]], dtype=np.float32)

    def at(offset: int) -> str:
        is_inside = 0 <= index + offset < len(tagged.tokens)
        return tagged.tokens[index + offset].lower() if is_inside else ""

    cues = [f"{offset} {at(offset)}" for offset in (-2, -1, 1, 2)]
    cues += [f"before {at(-2)} {at(-1)}", f"after {at(1)} {at(2)}"]
    is_first = not at(-1) or at(-1) in '.?!:“"'
    # The letter case is counted three times, so that the fit's penalty shrinks it less.
    cues += [f"shape {shape(tagged.tokens[index])} {is_first}"] * 3
    # Where two readings share a part of speech, only the meaning tells them apart.
    if allowed.sum(axis=0).max() > 1:
        cues += sorted({token.lower() for token in tagged.tokens[near] if len(token) > 3})
    hashes = [[stable_hash(f"{word} {one.name} {cue}") for cue in cues] for one in readings]
    return Features(np.log(probabilities), context, np.array(hashes) % CUE_BUCKETS)


class Classifier:
    def __init__(self, arrays: Mapping[str, NDArray[Any]]) -> None:
        self.tagger = Tagger(arrays)
        weights = arrays["context_weights"].astype(np.float32)
        self._context_weights = dict(zip(unpack_strings(arrays["readings"]), weights, strict=True))
        self._cue_weights = arrays["cue_weights"].astype(np.float32)

    def __call__(self, tokens: Sequence[str], indices: Sequence[int]) -> list[Reading]:
        """Return the likeliest reading of each token in `indices`."""
        tagged = tag(self.tagger, tokens)
        return [self._choose(tokens[index].lower(), tagged, index) for index in indices]

    def _choose(self, word: str, tagged: Tagged, index: int) -> Reading:
        found, readings = features(word, tagged, index, self.tagger.tags), readings_of(word)
        scores = found.log_probabilities
        for row, reading in enumerate(readings):
            if (weights := self._context_weights.get(f"{word} {reading.name}")) is not None:
                scores[row] += weights @ found.context + self._cue_weights[found.cues[row]].sum()
            if reading.name == "verb" and _modifies_participle(tagged.tokens, index):
                scores[row] = -np.inf
        return readings[int(scores.argmax())]


def _modifies_participle(tokens: Sequence[str], index: int) -> bool:
    """Whether the token starts a compound such as "record-breaking", which a verb cannot."""
    match tokens[index + 1 : index + 3]:
        case ["-", participle]:
            return len(participle) > 4 and participle.lower().endswith(("ing", "ed"))
    return False


@functools.cache
def shipped_classifier() -> Classifier:
    with np.load(MODEL_FILE) as arrays:
        return Classifier(arrays)


def choose(text: str, has_roles: Callable[[str], bool]) -> dict[int, Reading]:
    """Return the reading of each heteronym in `text`, by its offset.

    `has_roles` tells whether the lexicon has several readings for a word in lower case.
    """
    tokens = list(TOKEN.finditer(text))
    chosen, undecided = {}, []
    for index, token in enumerate(tokens):
        word = token[0].lower()
        if word in FIXED:
            chosen[token.start()] = FIXED[word]
        elif word in IRREGULAR or has_roles(word):
            undecided.append(index)
    if undecided:
        readings = shipped_classifier()([token[0] for token in tokens], undecided)
        chosen |= {tokens[i].start(): one for i, one in zip(undecided, readings, strict=True)}
    return chosen


def roles(sentence: Sequence[str], index: int) -> Roles:
    """Return the lexicon keys for word `index`, likeliest first. "" stands for punctuation."""
    words = [word or "," for word in sentence]
    offset = sum(len(word) + 1 for word in words[:index])
    reading = choose(" ".join(words), lambda word: word == words[index].lower()).get(offset)
    return reading.roles if reading else ()
