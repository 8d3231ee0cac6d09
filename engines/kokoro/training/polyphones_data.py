"""The labelled sentences and the phrase dictionaries that the polyphone model is fitted on."""

import functools
import math
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import regex
from pypinyin.constants import PHRASES_DICT, PINYIN_DICT
from pypinyin.contrib.tone_convert import to_tone3

from engines.kokoro.phonemes.polyphone_features import LONGEST_NGRAM, ngram_hash
from engines.kokoro.phonemes.polyphone_model import SparseTable, first_rows
from engines.kokoro.phonemes.polyphone_network import from_cpp
from engines.kokoro.phonemes.polyphones import USUAL
from engines.kokoro.phonemes.typography import HAN, simplify

EVERYDAY_PATH = Path(__file__).with_name("polyphones_everyday.txt")

_MARKED = regex.compile(r"(\p{Han})([a-z]+[1-5])|.")
_COMMON_CHARACTERS = 1000
_PARTICLES = "了的吗吧呢么个这那"
# The evidence for a pair within longer phrases is kept only if it is at least this strong.
_MIN_COUNT_IN_PHRASES = 2


@dataclass(frozen=True)
class Sentence:
    text: str
    labels: Mapping[int, str]
    """The syllable of each labelled character, by its index in `text`."""
    is_everyday: bool
    """In an everyday sentence, a polyphone without a label has its usual reading."""


@functools.cache
def numbered(syllable: str) -> str:
    return str(to_tone3(syllable, neutral_tone_with_five=True))


def usual_reading(character: str) -> str:
    return USUAL.get(character) or numbered(PINYIN_DICT[ord(character)].split(",")[0])


def cpp_dev(clone: Path) -> Iterator[Sentence]:
    """Read CPP's dev part from a clone of https://github.com/kakaobrain/g2pM."""
    lines = (clone / "data/dev.sent").read_text(encoding="utf-8").splitlines()
    labels = (clone / "data/dev.lb").read_text(encoding="utf-8").split()
    for line, label in zip(lines, labels, strict=True):
        before, character, after = map(simplify, line.split("▁"))
        yield Sentence(before + character + after, {len(before): from_cpp(label)}, False)


def everyday(path: Path = EVERYDAY_PATH) -> Iterator[Sentence]:
    """Read the project's model-labelled sentences, in which a syllable follows its character."""
    for line in path.read_text(encoding="utf-8").splitlines():
        for marked in () if line.startswith("#") else line.split():
            found = list(_MARKED.finditer(simplify(marked)))
            labels = {index: match[2] for index, match in enumerate(found) if match[2]}
            yield Sentence("".join(match[0][0] for match in found), labels, True)


def candidates(sentences: Sequence[Sentence]) -> dict[str, list[str]]:
    """Return the readings of each character that is labelled somewhere, its usual reading first."""
    from g2pM import G2pM

    listed = G2pM().cedict
    found: dict[str, set[str]] = {}
    for sentence in sentences:
        for index, label in sentence.labels.items():
            character = sentence.text[index]
            found.setdefault(character, set(map(from_cpp, listed.get(character, ())))).add(label)
    ordered = {
        character: [usual_reading(character), *sorted(readings - {usual_reading(character)})]
        for character, readings in sorted(found.items())
    }
    return {character: readings for character, readings in ordered.items() if len(readings) > 1}


def informality(sentences: Sequence[Sentence], polyphones: Collection[str]) -> dict[str, float]:
    """Return each common character's log odds of being from an everyday sentence and not CPP."""
    formal, informal = Counter[str](), Counter[str]()
    for sentence in sentences:
        (informal if sentence.is_everyday else formal).update(HAN.findall(sentence.text))
    totals = [(counts, counts.total()) for counts in (informal, formal)]
    shares = {
        character: [(counts[character] + 1) / total for counts, total in totals]
        for character in formal | informal
    }
    common = sorted(shares, key=lambda character: -sum(shares[character]))[:_COMMON_CHARACTERS]
    return {
        character: math.log(shares[character][0] / shares[character][1])
        for character in common
        # Both sets were written around polyphones, so their counts say nothing about style.
        if character not in polyphones or character in _PARTICLES
    }


def ngram_evidence(readings: Mapping[str, Sequence[str]]) -> SparseTable:
    """Count how strongly the phrase dictionaries tie each n-gram to a polyphone's reading."""
    rows = {
        (character, reading): first_row + rank
        for character, first_row in first_rows(readings).items()
        for rank, reading in enumerate(readings[character])
    }
    listed: Counter[int] = Counter()
    in_phrases: Counter[int] = Counter()
    for phrase, syllables, weight in _dictionary_entries():
        for offset, pair in enumerate(zip(phrase, syllables, strict=False)):
            if (row := rows.get(pair)) is None:
                continue
            if len(phrase) <= (LONGEST_NGRAM if weight > 1 else 3):
                listed[row << 32 | ngram_hash(phrase, offset, is_listed=True)] += weight
            for start in (offset - 1, offset) if len(phrase) > 2 else ():
                if 0 <= start < len(phrase) - 1:
                    key = ngram_hash(phrase[start : start + 2], offset - start, is_listed=False)
                    in_phrases[row << 32 | key] += weight
    counts = listed + Counter({k: n for k, n in in_phrases.items() if n >= _MIN_COUNT_IN_PHRASES})
    return SparseTable.of({key: math.log1p(count) for key, count in counts.items()})


def _dictionary_entries() -> Iterator[tuple[str, list[str], int]]:
    """Yield each phrase with its syllables, and a weight for how reliable its dictionary is."""
    from pypinyin_dict.phrase_pinyin_data import cc_cedict, large_pinyin

    dictionaries = (cc_cedict.phrases_dict, 3), (PHRASES_DICT, 2), (large_pinyin.phrases_dict, 1)
    for dictionary, weight in dictionaries:
        for phrase, syllables in dictionary.items():
            yield phrase, [numbered(choices[0]) for choices in syllables], weight
