"""Pronunciations for English words that the lexicon lacks, from espeak-ng's spelling rules."""

import functools
import re
import unicodedata

from engines.espeak import TIE, Espeak
from engines.kokoro.phonemes.symbols import ALPHABET

# espeak-ng drops the end of a very long word.
_MAX_WORD_LETTERS = 40

# From espeak-ng's IPA to the smaller set that the lexicons use.
_SHARED = (
    {"a^ɪ": "I", "a^ʊ": "W", "e^ɪ": "A", "ɔ^ɪ": "Y", "d^ʒ": "ʤ", "t^ʃ": "ʧ", "ə^l": "ᵊl"}
    | {"ʔˌn\u0329": "ʔn", "ʔn\u0329": "ʔn", "n\u0329": "ᵊn", "l\u0329": "ᵊl", "m\u0329": "ᵊm"}
    | {"e": "A", "o": "ɔ", "ɐ": "ə", "ɚɹ": "əɹ", "ɚ": "əɹ", "r": "ɹ", "x": "k", "ç": "k", "ɬ": "l"}
    | {"ʲo": "jɔ", "ʲə": "jə", "ʲ": "", "\u0303": "", "g": "ɡ"}
)
_AMERICAN = _SHARED | {"o^ʊ": "O", "ɜːɹ": "ɜɹ", "ɜː": "ɜɹ", "ː": ""}
_BRITISH = _SHARED | {"ə^ʊ": "Q", "e^ə": "ɛː", "i^ə": "ɪə"}

_LIGATURES = str.maketrans({"ß": "ss", "æ": "ae", "œ": "oe", "þ": "th", "ð": "th", "ŋ": "ng"})


class Guesser:
    def __init__(self, espeak: Espeak, british: bool) -> None:
        self._espeak = espeak
        self._voice = "en" if british else "en-us"
        self._table = _BRITISH if british else _AMERICAN
        self._pattern = re.compile("|".join(map(re.escape, sorted(self._table, key=len)[::-1])))
        # Names recur, and each call reloads a voice under the process-wide lock.
        self._remembered = functools.lru_cache(maxsize=4096)(self._guess)

    def __call__(self, word: str) -> str:
        # espeak-ng has rules for the accents of western Europe, and spells out some of the rest.
        letters = "".join(c if "à" <= c <= "ü" else to_ascii(c) for c in word.lower())
        return " ".join(
            self._remembered(letters[start : start + _MAX_WORD_LETTERS])
            for start in range(0, len(letters), _MAX_WORD_LETTERS)
        )

    def _guess(self, letters: str) -> str:
        ipa = self._espeak.ipa(letters, self._voice)
        ipa = self._pattern.sub(lambda found: self._table[found[0]], ipa).replace(TIE, "")
        return "".join(symbol for symbol in ipa if symbol in ALPHABET)


def to_ascii(word: str) -> str:
    """Strip accents. Other letters become their names, which for π or ł is what a reader says."""
    return "".join(map(_ascii_letter, unicodedata.normalize("NFD", word)))


def _ascii_letter(letter: str) -> str:
    if letter.isascii():
        return letter
    if not letter.isalpha() or unicodedata.category(letter) == "Lm":
        return ""
    name = unicodedata.name(letter, "LETTER").partition(" WITH ")[0].split()[-1]
    plain = letter.lower().translate(_LIGATURES)
    plain = plain if plain.isascii() else name.lower()
    return plain.capitalize() if letter.isupper() else plain
