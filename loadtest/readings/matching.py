"""Compares a text's preview with its acceptable readings and ARPAbet pronunciations.

A pattern lists acceptable readings, with `{a|b}` for alternatives and `*` for any name.
"""

import re
from collections.abc import Mapping, Sequence
from difflib import SequenceMatcher
from itertools import pairwise
from typing import Any

Segments = Sequence[Mapping[str, Any]]
"""The `segments` of a text's preview, each with its `words`."""

_INNERMOST = re.compile(r"\{([^{}]*)\}")
_MARKS = str.maketrans({"{": "(?:", "}": ")", "*": ".{1,40}"})
_PAIRS = """
    AA=ɑ AE=æ AH=ə AO=ɔ AW=aʊ AY=aɪ EH=ɛ ER=əɹ EY=eɪ IH=ɪ IY=i OW=oʊ OY=ɔɪ UH=ʊ UW=u
    CH=tʃ DH=ð G=ɡ HH=h JH=dʒ NG=ŋ R=ɹ SH=ʃ TH=θ Y=j ZH=ʒ
"""
_ARPABET = dict(pair.split("=") for pair in _PAIRS.split())
# Maps Kokoro's and espeak-ng's phoneme letters to the IPA that `_ARPABET` uses.
_PLAIN = str.maketrans(
    {"A": "eɪ", "I": "aɪ", "O": "oʊ", "W": "aʊ", "Y": "ɔɪ", "ʤ": "dʒ", "ʧ": "tʃ", "T": "t"}
    | {"ɾ": "t", "ʌ": "ə", "ᵊ": "ə", "ɐ": "ə", "ɜ": "ə", "ɚ": "əɹ", "ᵻ": "ɪ", "ˌ": "", "ː": ""}
)
_SOUND = re.compile(r"ˈ?(?:[ea]ɪ|[oa]ʊ|ɔɪ|tʃ|dʒ|[^\Wˈ])")
_VOWEL = re.compile("[aeiouɑæəɔɛɪʊ]")


def words_between(segments: Segments, start: int, end: int) -> list[Mapping[str, Any]]:
    words = (word for segment in segments for word in segment.get("words", ()))
    return [word for word in words if word["text_start"] < end and start < word["text_end"]]


def says_the_first(phonemes: str, first: str, second: str) -> bool:
    """Whether some word in `phonemes` is closer to `first` than any word is to `second`."""
    words = ["".join(filter(str.isalpha, word.translate(_PLAIN))) for word in phonemes.split()]

    def likeness(arpabet: str) -> float:
        ipa = "".join(map(_ipa, arpabet.split()))
        return max((SequenceMatcher(None, ipa, word).ratio() for word in words), default=0)

    return likeness(first) > likeness(second)


def _ipa(phone: str) -> str:
    name = phone.rstrip("012")
    return "ˈ" * phone.endswith("1") + _ARPABET.get(name, name.lower())


def matches(phonemes: str, arpabet: str, *, anywhere: bool = False) -> bool:
    """Whether a word has these consonants, full vowels and main stress.

    Dictionaries differ on weak vowels, so an unstressed vowel also matches a reduced one.
    With `anywhere`, the phonemes may go on before and after the word.
    """
    said = _sounds(phonemes.replace("T", "D").translate(_PLAIN))
    wanted = _sounds(" ".join(map(_ipa, arpabet.split())))
    spare = len(said) - len(wanted)
    starts = range(spare + 1) if anywhere or spare == 0 else ()
    return any(_agree(said[start : start + len(wanted)], wanted) for start in starts)


def _sounds(ipa: str) -> list[str]:
    """Splits IPA into sounds. A consonant that is doubled across two words counts once."""
    found = _SOUND.findall(re.sub("ɔ(?!ɪ| ?ɹ)", "ɑ", ipa))
    return [b for a, b in pairwise(["", *found]) if a != b or _VOWEL.search(b)]


def _agree(said: list[str], wanted: list[str]) -> bool:
    def is_alike(a: str, b: str) -> bool:
        if a.lstrip("ˈ") == b.lstrip("ˈ") or (a == "D" and b in "td"):
            return True
        are_vowels = _VOWEL.search(a) and _VOWEL.search(b)
        return bool(are_vowels and b[0] != "ˈ" and {a, b} & {"ə", "ɪ"})

    stressed = [(a[0] == "ˈ", b[0] == "ˈ") for a, b in zip(said, wanted, strict=True)]
    is_stress_right = (True, True) in stressed or not all(map(any, zip(*stressed, strict=True)))
    return is_stress_right and all(map(is_alike, said, wanted))


def accepts(pattern: str, spoken: str) -> bool:
    """Whether `spoken` matches the pattern, comparing only letters and digits."""
    kept = "".join(c for c in pattern.lower() if c.isalnum() or c in "{|}*")
    return bool(re.fullmatch(kept.translate(_MARKS), "".join(filter(str.isalnum, spoken.lower()))))


def readings(pattern: str, most: int) -> list[str]:
    """Expands the pattern into at most `most` of its readings."""
    found = [pattern]
    while any("{" in one for one in found):
        chosen = (reading for one in found for reading in _choices(one))
        found = list(dict.fromkeys(chosen))[:most]
    return found


def _choices(pattern: str) -> list[str]:
    if not (group := _INNERMOST.search(pattern)):
        return [pattern]
    return [pattern[: group.start()] + one + pattern[group.end() :] for one in group[1].split("|")]
