"""Looks English words up in the dictionaries that Kokoro's training text was phonemized with.

Those are misaki's gold lexicon, which is reliable, and its silver one, much of which came from
espeak-ng. This project's own lists correct both, and CMUdict corrects the silver one.
"""

import functools
import json
import re
import unicodedata
from collections.abc import Iterator, Sequence
from importlib.resources import files

from engines.kokoro.phonemes import chinese_names
from engines.kokoro.phonemes.accents import choose, to_phonemes
from engines.kokoro.phonemes.cmudict import cmudict, supplement
from engines.kokoro.phonemes.heteronym_readings import IRREGULAR
from engines.kokoro.phonemes.symbols import ENGLISH_VOWELS, PRIMARY, SECONDARY

Entry = str | dict[str, str | None]
"""Phonemes, or phonemes by grammatical role with a DEFAULT. A role's None means to spell it out."""

Roles = tuple[str, ...]
"""The keys to try in an entry, likeliest first."""

PHRASE_END = "None"
"""The dictionaries' name for the role of a word that comes last before a pause."""

# Readings that the dictionaries lack, and that `listed` adds to them under their first role.
_SECOND_READINGS = {
    word: next(reading for reading in IRREGULAR[word] if reading.american)
    for word in ("lead", "resume", "misread", "proofread")
}

_SIBILANTS = frozenset("szʃʒʧʤ")
_VOICELESS = frozenset("ptkfθsʃʧ")
_BEFORE_FLAP = frozenset("AIOWYiuæɑəɛɪɹʊʌ")
_SYLLABLE = re.compile(f"[{''.join(sorted(ENGLISH_VOWELS))}ᵊ][əʊ]?")


class Lexicon:
    def __init__(self, british: bool) -> None:
        self._british = british
        prefix = "gb" if british else "us"
        self._gold = _dictionary(f"{prefix}_gold")
        self._silver = _dictionary(f"{prefix}_silver")
        self._weak_vowel = "ɪ" if british else "ᵻ"
        self._cmudict = cmudict()
        self._names = supplement("names") | supplement("proper_nouns")
        self._acronyms = supplement("acronyms")
        self._phrases = supplement("phrases")
        self._words = supplement("generic_drugs") | supplement("brands") | supplement("loanwords")

    def find(self, word: str, roles: Sequence[str] = ()) -> str | None:
        """Look up the word, or inflect a listed stem. The first of `roles` that is listed wins."""
        if phonemes := self.listed(word, roles):
            return phonemes
        for stem, ending in _stems(word):
            if phonemes := self.listed(stem, ("VERB",) if ending in ("ed", "ing") else roles):
                return self._unless_name(word, self.inflect(phonemes, ending))
        return None

    def listed(self, word: str, roles: Sequence[str] = ()) -> str | None:
        second = _SECOND_READINGS.get(word.lower())
        if second and second.roles[0] in roles and not word.isupper():
            return second.british if self._british else second.american
        if word.isupper():
            return _in_role(self._gold.get(word) or self._silver.get(word), roles)
        if phonemes := self.supplemented(word):
            return phonemes
        forms = (word, word.lower(), word.capitalize())
        if entry := next(filter(None, map(self._gold.get, forms)), None):
            return _in_role(entry, roles)
        silver = _in_role(next(filter(None, map(self._silver.get, forms)), None), roles)
        return self._corrected(word, silver) if silver else None

    def _corrected(self, word: str, silver: str) -> str:
        """Prefer CMUdict's reading to a silver one, where that matches Wiktionary better.

        It does not for British English, nor for a gold word with an ending.
        """
        if any(stem in self._gold for stem, _ in _stems(word.lower())):
            return self._unless_name(word, silver)
        return silver if self._british else choose(self._in_cmudict(word) or [silver], silver)

    def _unless_name(self, word: str, inflected: str) -> str:
        """Prefer CMUdict for a name that only looks inflected: Torres is not the plural of torr."""
        if not (word.istitle() and word.endswith("es")):
            return inflected
        name = choose(self._in_cmudict(word) or [inflected], inflected)
        return name if _syllable_count(name) > _syllable_count(inflected) else inflected

    def name(self, words: Sequence[str]) -> str | None:
        """Look up a name of one or two capitalised words, which overrides the common words."""
        lower = [unicodedata.normalize("NFC", word).lower() for word in words]
        if phones := self._names.get("_".join(lower)):
            return to_phonemes(phones, " ".join(lower), self._british)
        if len(lower) == 2:
            syllables = chinese_names.full_name(*lower)
        elif len(lower) == 1 and lower[0] not in self._words and words[0] not in self._gold:
            syllables = [only] if (only := chinese_names.unmistakable(lower[0])) else None
        else:
            return None
        said = (chinese_names.to_phonemes(word, self._british) for word in syllables or ())
        return " ".join(said) or None

    def supplemented(self, word: str) -> str | None:
        """Look the word up in this project's own lists, or read it as a Chinese name."""
        if word.istitle() and (name := self.name([word])):
            return name
        phones = self._words.get(word.lower())
        return to_phonemes(phones, word.lower(), self._british) if phones else None

    def acronym(self, word: str) -> str | None:
        """Look up a listed acronym or computing term, or its plural."""
        if phonemes := self._listed_acronym(word):
            return phonemes
        # A capital S makes a plural only of a longer acronym: REITS is one, and SLAS may not be.
        is_plural = word.endswith("s") or (word.endswith("S") and len(word) > 4)
        singular = self._listed_acronym(word[:-1]) if is_plural else None
        return singular and self.inflect(singular, "s")

    def _listed_acronym(self, word: str) -> str | None:
        phones = self._acronyms.get(word) or self._acronyms.get(word.lower())
        return to_phonemes(phones, word.lower(), self._british) if phones else None

    def phrase(self, words: Sequence[str]) -> list[str] | None:
        """Return each word's phonemes for a listed phrase, given in lower case without accents."""
        phones = self._phrases.get("_".join(words))
        return to_phonemes(phones, " ".join(words), self._british).split() if phones else None

    def _in_cmudict(self, word: str) -> list[str]:
        lower = word.lower()
        return [
            to_phonemes(phones, lower, self._british) for phones in self._cmudict.variants(lower)
        ]

    def has_roles(self, word: str) -> bool:
        """Whether the word's reading depends on its part of speech, and not only on a pause."""
        entry = self._gold.get(word)
        return word in _SECOND_READINGS or (isinstance(entry, dict) and PHRASE_END not in entry)

    def is_common(self, word: str) -> bool:
        return word in self._gold

    def spell(self, letters: str) -> str:
        """Say the letters one by one, with the main stress on the last."""
        names = "".join(self.listed(letter.upper()) or "" for letter in letters)
        return PRIMARY.join(names.replace(PRIMARY, SECONDARY).rsplit(SECONDARY, 1))

    def inflect(self, stem: str, ending: str) -> str:
        last = stem[-1:]
        if ending == "s":
            if last in _SIBILANTS:
                return f"{stem}{self._weak_vowel}z"
            return stem + ("s" if last in _VOICELESS else "z")
        if ending == "ed" and last not in ("t", "d"):
            return stem + ("t" if last in _VOICELESS else "d")
        if ending in ("ed", "ing"):
            if not self._british and last == "t" and stem[-2:-1] in _BEFORE_FLAP:
                stem = stem[:-1] + "ɾ"
            if self._british and stem.endswith(("ə", "ɑː", "ɔː", "ɜː", "ɛː")):
                stem += "ɹ"
            return stem + ("ɪŋ" if ending == "ing" else f"{self._weak_vowel}d")
        # What is left is a contraction: 'll, 've, 'd or 're.
        consonant = {"ll": "l", "ve": "v", "d": "d", "re": "" if self._british else "ɹ"}[ending]
        after_vowel = last in ENGLISH_VOWELS or last == "ː"
        return stem + (consonant if after_vowel and consonant else f"ə{consonant}")


@functools.cache
def _dictionary(name: str) -> dict[str, Entry]:
    entries: dict[str, Entry] = json.loads((files("misaki.data") / f"{name}.json").read_bytes())
    return entries


def _in_role(entry: Entry | None, roles: Sequence[str]) -> str | None:
    if isinstance(entry, dict):
        return entry[next((role for role in roles if role in entry), "DEFAULT")]
    return entry


def _syllable_count(phonemes: str) -> int:
    return len(_SYLLABLE.findall(phonemes))


def _stems(word: str) -> Iterator[tuple[str, str]]:
    """Yield the ways to split the word into a stem and an ending, likeliest first."""
    if len(word) < 4:
        return
    if word.endswith("ies"):
        yield word[:-3] + "y", "s"
    if word.endswith("s") and not word.endswith("ss"):
        yield word[:-1], "s"
    if word.endswith("es"):
        yield word[:-2], "s"
    if word.endswith("ied"):
        yield word[:-3] + "y", "ed"
    for ending in ("ed", "ing"):
        stem = word.removesuffix(ending)
        if stem != word and len(stem) > 2:
            yield stem + "e", ending
            yield stem, ending
            if stem[-1] == stem[-2] or stem.endswith("ck"):
                yield stem[:-1], ending
