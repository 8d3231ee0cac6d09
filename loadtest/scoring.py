"""Compares a transcript with the text that should have been said."""

import functools
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import regex

_CONTEXT_UNITS = 3
# Hindi writers choose freely whether to dot a letter, and between two marks for a nasal vowel.
_HINDI_VARIANTS = str.maketrans({"\u093c": "", "\u0901": "\u0902"})


@dataclass(frozen=True)
class Mismatch:
    before: str
    expected: str
    heard: str
    errors: int
    """How many words, syllables or kana were substituted, dropped or added."""

    def __str__(self) -> str:
        return f"{self.before} [{self.expected}] heard as [{self.heard}]"


def toneless_syllables(text: str) -> list[str]:
    """Converts Chinese to toneless pinyin, since a recogniser can only guess between homophones."""
    import cn2an
    from pypinyin import lazy_pinyin

    spelled = " ".join(lazy_pinyin(cn2an.transform(text, "an2cn")))
    return re.findall(r"[^\W_]+", spelled.lower())


def plain_words(text: str, language: str) -> list[str]:
    """Splits into lower-case words, with no punctuation and numbers spelled out. Accents stay."""
    from num2words import CONVERTER_CLASSES, num2words

    if language in CONVERTER_CLASSES:
        spelling = "pt_BR" if language == "pt" else language
        text = re.sub(r"[0-9]{1,9}", lambda n: f" {num2words(int(n[0]), lang=spelling)} ", text)
    text = unicodedata.normalize("NFKC", text).lower().translate(_HINDI_VARIANTS)
    return regex.findall(r"[\p{L}\p{M}\p{N}]+", text)


def kana(text: str) -> list[str]:
    """Converts Japanese to its kana reading, since most words can be written in kanji or kana."""
    read = (
        node.feature.pron or node.surface for node in _tagger()("".join(plain_words(text, "ja")))
    )
    return regex.findall(r"\p{L}", "".join(read))


@functools.cache
def _tagger() -> Any:
    import fugashi

    return fugashi.Tagger()


def mismatches(expected: Sequence[str], heard: Sequence[str]) -> list[Mismatch]:
    """Aligns the two sequences with the fewest errors, and returns where they differ."""
    import jiwer

    found = []
    for chunk in jiwer.process_words(" ".join(expected), " ".join(heard)).alignments[0]:
        if chunk.type != "equal":
            start = chunk.ref_start_idx
            before = expected[max(0, start - _CONTEXT_UNITS) : start]
            wanted = expected[start : chunk.ref_end_idx]
            got = heard[chunk.hyp_start_idx : chunk.hyp_end_idx]
            errors = max(len(wanted), len(got))
            found.append(Mismatch(" ".join(before), " ".join(wanted), " ".join(got), errors))
    return found
