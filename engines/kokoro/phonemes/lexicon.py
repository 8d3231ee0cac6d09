"""English words by look-up, in the dictionaries that Kokoro's training text was read with."""

import functools
import json
from collections.abc import Iterator, Sequence
from importlib.resources import files

from engines.kokoro.phonemes.symbols import ENGLISH_VOWELS, PRIMARY, SECONDARY

Entry = str | dict[str, str | None]
"""Phonemes, or phonemes by grammatical role with a DEFAULT. None there means: spell it."""

Roles = tuple[str, ...]
"""Keys of an entry, likeliest first."""

PHRASE_END = "None"
"""The dictionaries' name for the role of a word that comes last before a pause."""

# Readings that the dictionaries lack: the role, then the American and the British phonemes.
_SECOND_READINGS = {
    "lead": ("NOUN", "lˈɛd", "lˈɛd"),
    "resume": ("NOUN", "ɹˈɛzəmˌA", "ɹˈɛzjuːmA"),
    "misread": ("VBD", "mˌɪsɹˈɛd", "mˌɪsɹˈɛd"),
    "proofread": ("VBD", "pɹˈufɹˌɛd", "pɹˈuːfɹɛd"),
}
_SIBILANTS = frozenset("szʃʒʧʤ")
_VOICELESS = frozenset("ptkfθsʃʧ")
_BEFORE_FLAP = frozenset("AIOWYiuæɑəɛɪɹʊʌ")


class Lexicon:
    def __init__(self, british: bool) -> None:
        self._british = british
        prefix = "gb" if british else "us"
        self._gold = _dictionary(f"{prefix}_gold")
        self._silver = _dictionary(f"{prefix}_silver")
        self._weak_vowel = "ɪ" if british else "ᵻ"

    def find(self, word: str, roles: Sequence[str] = ()) -> str | None:
        """The word as listed, or built from a listed stem. The first role that it has wins."""
        if phonemes := self.listed(word, roles):
            return phonemes
        for stem, ending in _stems(word):
            if phonemes := self.listed(stem, ("VERB",) if ending in ("ed", "ing") else roles):
                return self.inflect(phonemes, ending)
        return None

    def listed(self, word: str, roles: Sequence[str] = ()) -> str | None:
        role, american, british = _SECOND_READINGS.get(word.lower(), ("", "", ""))
        if role in roles and not word.isupper():
            return british if self._british else american
        forms = (word,) if word.isupper() else (word, word.lower(), word.capitalize())
        for dictionary in (self._gold, self._silver):
            for form in forms:
                entry = dictionary.get(form)
                if isinstance(entry, dict):
                    return entry[next((role for role in roles if role in entry), "DEFAULT")]
                if entry:
                    return entry
        return None

    def has_roles(self, word: str) -> bool:
        """Whether it has a reading for some part of speech, and not only for a pause."""
        entry = self._gold.get(word)
        return word in _SECOND_READINGS or (isinstance(entry, dict) and PHRASE_END not in entry)

    def is_common(self, word: str) -> bool:
        return word in self._gold

    def spell(self, letters: str) -> str:
        """Letter by letter, with the main stress on the last."""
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


def _stems(word: str) -> Iterator[tuple[str, str]]:
    """Ways to read the word as a stem and an ending, likeliest first."""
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
