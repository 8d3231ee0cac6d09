"""Scores English heteronyms on WikipediaHomographData, by the phonemes that come out.

People labelled that data (Gorman, Mazovetskiy and Nikolaev, 2018; Apache 2.0), and wrote an
American pronunciation for each reading. A word is right if its phonemes are nearer to the labelled
reading than to any other. A tie is wrong.
"""

import csv
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from loadtest.readings.matching import Segments, words_between

# Both notations are reduced to one letter for each sound: Kokoro's American letters.
_LETTERS = (
    {"eɪ": "A", "aɪ": "I", "oʊ": "O", "aʊ": "W", "ɔɪ": "Y", "ɚ": "əɹ", "'": "ˈ", "ɜː": "əɹ"}
    | {"ɜ": "ə", "ᵊ": "ə", "ɐ": "ə", "ᵻ": "ə", "T": "t", "ɾ": "t", "Q": "O", "a": "æ", "ɒ": "ɑ"}
    | dict.fromkeys("ːˌ01", "")
)
_LETTER = re.compile("|".join(sorted(_LETTERS, key=len, reverse=True)))
_SIMPLE_VOWELS = frozenset("iuæɑɔəɛɪʊʌ")
_VOWELS = _SIMPLE_VOWELS | frozenset("AIOWY")
_SIMILAR_VOWELS = {frozenset(pair) for pair in ("əɪ", "əʌ", "əʊ", "əu", "iɪ", "uʊ", "ɑɔ")}

# Edit costs. Differences on which transcribers often disagree cost the least.
_SIMILAR_VOWEL_COST = 2
_STRESS_COST = 3
_VOWEL_COST = 4
_GAP_COST = 6
_OTHER_SOUND_COST = 8

_Sound = tuple[str, bool]
"""A letter, and whether it is a vowel with the main stress."""


@dataclass(frozen=True)
class Example:
    homograph: str
    word_id: str
    text: str
    start: int
    """The homograph's offset in `text`. Both `start` and `end` count characters."""
    end: int


def score(folder: Path, preview: Callable[[str], Segments], part: str = "eval") -> tuple[int, int]:
    """Returns how many of the examples in `data/<part>` are said right, and the total."""
    readings = pronunciations(folder)
    is_right = [
        nearest(_said(example, preview(example.text)), readings[example.homograph])
        == example.word_id
        for example in examples(folder, part)
    ]
    return sum(is_right), len(is_right)


def examples(folder: Path, part: str) -> Iterator[Example]:
    for path in sorted((folder / "data" / part).glob("*.tsv")):
        for row in _rows(path):
            encoded = row["sentence"].encode()
            start, end = (len(encoded[: int(row[edge])].decode()) for edge in ("start", "end"))
            yield Example(row["homograph"], row["wordid"], row["sentence"], start, end)


def pronunciations(folder: Path) -> dict[str, dict[str, str]]:
    """For each homograph, the IPA of each of its word ids."""
    found: dict[str, dict[str, str]] = defaultdict(dict)
    for row in _rows(folder / "data" / "wordids.tsv"):
        found[row["homograph"]][row["wordid"]] = row["pronunciation"]
    return dict(found)


def nearest(phonemes: str, readings: Mapping[str, str]) -> str | None:
    """The word id whose IPA is nearest, or None for a tie or for no phonemes.

    A written word such as "wind-up" gives several words of phonemes, of which the nearest counts.
    """
    words = [_sounds(word) for word in phonemes.split()]
    if not words:
        return None
    (best, word_id), (second, _), *_ = sorted(
        (min(_distance(word, _sounds(ipa)) for word in words), word_id)
        for word_id, ipa in readings.items()
    )
    return word_id if best < second else None


def _rows(path: Path) -> Iterator[dict[str, str]]:
    return csv.DictReader(path.read_text("utf-8").splitlines(), delimiter="\t")


def _said(example: Example, segments: Segments) -> str:
    words = words_between(segments, example.start, example.end)
    return " ".join(word["phonemes"] or "" for word in words)


def _sounds(ipa: str) -> list[_Sound]:
    """Parses IPA whose stress mark is before the syllable (the data) or the vowel (Kokoro)."""
    sounds, is_stressed = [], False
    for letter in _LETTER.sub(lambda found: _LETTERS[found[0]], ipa):
        if letter == "ˈ":
            is_stressed = True
        elif letter.isalpha():
            sounds.append((letter, is_stressed and letter in _VOWELS))
            is_stressed &= letter not in _VOWELS
    return sounds


def _distance(first: Sequence[_Sound], second: Sequence[_Sound]) -> int:
    """A weighted edit distance."""
    previous = [_GAP_COST * column for column in range(len(second) + 1)]
    for row, one in enumerate(first, 1):
        current = [_GAP_COST * row]
        for column, other in enumerate(second):
            replaced = previous[column] + _difference(one, other)
            current.append(min(replaced, min(previous[column + 1], current[-1]) + _GAP_COST))
        previous = current
    return previous[-1]


def _difference(one: _Sound, other: _Sound) -> int:
    letters = frozenset({one[0], other[0]})
    stress = _STRESS_COST * (one[1] != other[1])
    if len(letters) == 1:
        return stress
    if letters in _SIMILAR_VOWELS:
        return stress + _SIMILAR_VOWEL_COST
    return stress + (_VOWEL_COST if letters <= _SIMPLE_VOWELS else _OTHER_SOUND_COST)
