"""Describes a polyphone's context as the features that its reading is chosen from."""

import math
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate

import regex

from engines.kokoro.layout import Floats
from engines.kokoro.phonemes import surnames
from engines.kokoro.phonemes.polyphone_network import PolyphoneNetwork
from engines.kokoro.phonemes.polyphones import OTHER_WORDS, VERBS, Polyphones
from engines.kokoro.phonemes.segmenter import WordFacts

LONGEST_NGRAM = 4
# An n-gram is a whole word, lies inside one, is several whole words, or cuts through a word.
_ALIGNMENTS = _WORD, _INSIDE, _WORDS, _ACROSS = range(4)
NGRAM_KINDS = 3 * len(_ALIGNMENTS)
"""The kinds are each alignment of a listed pair, a longer listed phrase, or a pair within one."""

# Each n-gram that can cover a character, as its length and the character's offset in it.
_SHAPES = [(length, offset) for length in range(2, LONGEST_NGRAM + 1) for offset in range(length)]
_MIN_LOG_ODDS = -8.0
_NOT_HAN = regex.compile(r"\P{Han}")
_NUMERAL = regex.compile("[零一二两三四五六七八九十百千万亿几]")
_PERSON = regex.compile("[我你您他她它咱]们?")
# Each of these is matched at a character, and suggests that it is a verb by itself.
_VERB_SIGNS = (
    regex.compile(r".(?:[了着过得点个]|一[下会点些]|不[了下上动住开出到完进])"),
    regex.compile(r".[好完到在上下进出起回给成掉住开满错来去我你您他她它这那一两三几]"),
    regex.compile(r"(?<=[别再先请去来要想会能没就刚正我你您他她们]|[帮给替].|可以|喜欢|怎么)"),
    regex.compile(r"(?<=把\p{Han}{1,6})|(.)[一了不]?\1|(?<=(.)[一了不]?)\2"),
)
# A word of degree or of number comes before an adjective, a noun or a measure word.
_OTHER_SIGNS = (
    regex.compile(r"(?<=[很太真挺最更较的个条道颗一两三四五几]|非常|特别|有点儿?|[这那多]么)"),
)


@dataclass(frozen=True)
class Features:
    """The model's inputs for one polyphone in a sentence."""

    index: int
    character: str
    informality: float
    """From 0 for a sentence that reads like Wikipedia, to 1 for one that is conversation."""
    votes: list[list[float]]
    """For each candidate reading, a row of how far the network and each rule support it."""
    contexts: list[int]
    """Hashes of facts about the neighbours. Each has a fitted weight for each reading."""
    ngrams: list[int]
    """Hashes of the n-grams that cover the character. Phrase dictionaries give their readings."""
    ngram_kinds: list[int]
    """How each n-gram lies among the sentence's words, which decides how far it is trusted."""


def ngram_hash(ngram: str, offset: int, *, is_listed: bool) -> int:
    """Hash the character at `offset` of an n-gram that is a listed phrase, or part of one."""
    return zlib.crc32(ngram.encode(), 2 * offset + is_listed)


class FeatureExtractor:
    def __init__(
        self,
        is_word: Callable[[str], bool],
        facts: WordFacts,
        candidates: Mapping[str, Sequence[str]],
        informality: Mapping[str, float],
    ) -> None:
        """`candidates` gives the readings of each polyphone, with its usual one first.

        `informality` gives the log odds that a character is from conversation, not Wikipedia.
        """
        self._is_word = is_word
        self._facts = facts
        self._candidates = candidates
        self._informality = informality
        self._network = PolyphoneNetwork()
        self._rules = Polyphones()

    def __call__(self, words: Sequence[str]) -> Iterator[Features]:
        """Yield the features of every polyphone in a sentence's words."""
        text = "".join(words)
        indices = [index for index, character in enumerate(text) if character in self._candidates]
        if not indices:
            return
        # jieba also guesses at words that it does not know, and is often wrong about those.
        words = [part for word in words for part in self._known_parts(word)]
        edges = list(accumulate(map(len, words), initial=0))
        owners = [number for number, word in enumerate(words) for _ in word]
        # Marks and Latin letters all look alike, and so do the ends of the text.
        masked = f"|||{_NOT_HAN.sub('|', text)}|||"
        classes = ["|", "|", *map(self._class_of, words), "|", "|"]
        informality = self._informality_of(masked.replace("|", ""))
        for index, scores in zip(indices, self._network(text, indices), strict=True):
            own = owners[index]
            word, offset, around = words[own], index - edges[own], masked[index : index + 7]
            votes = self._votes(text, index, scores, word, offset)
            facts = _facts(around, word, offset, classes[own : own + 5], informality)
            yield Features(
                index,
                text[index],
                informality,
                votes,
                list(map(zlib.crc32, map(str.encode, facts), range(len(facts)))),
                *_ngrams(around, index, owners, edges),
            )

    def _known_parts(self, word: str) -> Sequence[str]:
        return [word] if self._is_word(word) or _NOT_HAN.match(word) else word

    def _class_of(self, word: str) -> str:
        if _NOT_HAN.match(word):
            return "|"
        if _PERSON.fullmatch(word):
            return "person"
        if _NUMERAL.match(word[-1]):
            return "number"
        if len(word) > 1 and word[-1] == word[-2]:
            return "doubled"
        return self._facts.classes.get(word, "")

    def _informality_of(self, han: str) -> float:
        log_odds = sum(self._informality.get(character, 0) for character in han)
        return 0.5 + 0.5 * math.tanh(log_odds / math.sqrt(len(han)) + 0.25)

    def _votes(
        self, text: str, index: int, scores: Floats, word: str, offset: int
    ) -> list[list[float]]:
        character = text[index]
        readings = self._candidates[character]
        outputs = map(self._network.outputs.get, readings)
        logits = [-1e9 if output is None else scores.item(output) for output in outputs]
        by_rule = self._rules.by_context(text, index)
        is_alone = len(word) == 1
        # jieba's rarer entries are often phrases, such as 塞不进, in which the character is a word.
        is_free = is_alone or word not in self._facts.classes
        surname = surnames.SURNAMES.get(character) if offset == 0 else None
        as_surname = surnames.hints(text, index, self._facts.name_characters) if surname else []
        rows = []
        for reading, logit in zip(readings, logits, strict=True):
            network = max(logit - max(logits), _MIN_LOG_ODDS) / -_MIN_LOG_ODDS
            row = [network, network * is_alone, reading == readings[0]]
            row += [reading == by_rule, reading == by_rule and is_alone]
            for words, signs in (VERBS, _VERB_SIGNS), (OTHER_WORDS, _OTHER_SIGNS):
                if is_free and (character, reading) in words:
                    row += [is_alone, *(bool(sign.match(text, index)) for sign in signs)]
                else:
                    row += [0] * (1 + len(signs))
            row += as_surname if reading == surname else [0] * surnames.HINTS
            rows.append(row)
        return rows


def _facts(
    around: str, word: str, offset: int, classes: Sequence[str], informality: float
) -> tuple[str, ...]:
    """Return facts about the middle one of seven characters, which is at `offset` in `word`.

    `classes` are those of the five words that have `word` in their middle.
    """
    place = "alone" if len(word) == 1 else "first" if offset == 0 else "later"
    left, character, right = around[2], around[3], around[4]
    before = classes[1] if offset == 0 else "within"
    after = classes[3] if offset == len(word) - 1 else "within"
    repeats = left == character, right == character, character in (around[1], around[5])
    return (
        "",
        f"{informality > 0.5}",
        place,
        f"{place} {classes[2]}",
        f"{word} {offset}",
        left,
        right,
        left + right,
        around[1:3],
        around[4:6],
        around[1],
        around[5],
        before,
        after,
        f"{before} {after}",
        f"{after} {classes[4]}",
        f"{classes[0]} {before}",
        f"{repeats}",
    )


def _ngrams(
    around: str, index: int, owners: Sequence[int], edges: Sequence[int]
) -> tuple[list[int], list[int]]:
    """Return the hash and the kind of each n-gram that covers `index`. Their number is fixed."""
    hashes, kinds = [], []
    for length, offset in _SHAPES:
        ngram = around[3 - offset : 3 - offset + length]
        start, end = index - offset, index - offset + length
        alignment = _ACROSS
        # No dictionary has an n-gram with a mark in it, so its kind does not matter.
        if "|" not in ngram:
            first, last = owners[start], owners[end - 1]
            if edges[first] == start and edges[last + 1] == end:
                alignment = _WORD if first == last else _WORDS
            elif first == last:
                alignment = _INSIDE
        hashes.append(ngram_hash(ngram, offset, is_listed=True))
        kinds.append(alignment + len(_ALIGNMENTS) * (length > 2))
        if length == 2:
            hashes.append(ngram_hash(ngram, offset, is_listed=False))
            kinds.append(alignment + 2 * len(_ALIGNMENTS))
    return hashes, kinds
