"""Guesses pronunciations for English words that the lexicon lacks.

The sources are, in order: CMUdict, pinyin, French spelling rules, a learned model, and espeak-ng's
English spelling rules.
"""

import functools
import re
import unicodedata

from engines.espeak import TIE, Espeak
from engines.kokoro.phonemes import chinese_names, french
from engines.kokoro.phonemes.accents import choose, to_phonemes
from engines.kokoro.phonemes.cmudict import cmudict
from engines.kokoro.phonemes.g2p import g2p_model
from engines.kokoro.phonemes.lexicon import Lexicon
from engines.kokoro.phonemes.prediction import agrees_with_accents, predict
from engines.kokoro.phonemes.symbols import ALPHABET

# espeak-ng drops the end of a very long word.
_MAX_WORD_LETTERS = 40
_MAX_MODEL_LETTERS = 24
_MIN_SINGULAR_LETTERS = 4
_VOWEL = re.compile("[aeiouy]")
_SHORT_WORD = re.compile("[a-z]{1,3}")
_UNLIKE_A_WORD = re.compile(r"(.)\1\1|^[^aeiouyhlrwz]{3}|^ht|[^aeiouy]{6}|[bcdfgkptv][jqx]s?$")
_ONSET = re.compile("[aeiouy]|.[aeiouyh]|[bcfgkps]l|[bcdfgkpt]r|s[ckmnptw]|[dt]w|p[ns]|[kg]n|wr")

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
    """Returns phonemes for any word. Give the word in its written case and with its accents."""

    def __init__(self, espeak: Espeak, british: bool) -> None:
        self._espeak = espeak
        self._british = british
        self._lexicon = Lexicon(british)
        self._model = g2p_model()
        self._spelling_rules = SpellingRules(espeak, british)
        # Names recur, and a guess takes far longer than a look-up.
        self._remembered = functools.lru_cache(maxsize=4096)(self._guess)

    def __call__(self, word: str) -> str:
        word = unicodedata.normalize("NFC", word)
        if len(word) > _MAX_WORD_LETTERS:
            return self._spelling_rules(word)
        return self._remembered(word)

    def _guess(self, word: str) -> str:
        plain = to_ascii(word).lower()
        if not _VOWEL.search(plain) or _SHORT_WORD.fullmatch(word):
            # These are mostly abbreviations and foreign particles, which espeak-ng knows. CMUdict
            # would say "street" for st, and "dee" for de.
            return self._spelling_rules(word)
        if phonemes := self._look_up(word):
            return phonemes
        for singular in _singulars(word):
            if phonemes := self._look_up(singular):
                return self._lexicon.inflect(phonemes, "s")
        is_name = word[0].isupper()
        if is_name and (syllables := chinese_names.likely(plain)):
            return chinese_names.to_phonemes(syllables, self._british)
        lower = word.lower()
        phones = french.anglicised(lower, self._espeak) if french.looks_french(lower) else None
        if not phones and self._suits_model(plain, is_name):
            phones = predict(self._model, lower, is_name)
        return to_phonemes(phones, plain, self._british) if phones else self._spelling_rules(word)

    def _suits_model(self, plain: str, is_name: bool) -> bool:
        """Whether the letters look like a word, unlike "nooo", "gdrive" and "httpclient"."""
        if len(plain) > _MAX_MODEL_LETTERS or _UNLIKE_A_WORD.search(plain):
            return False
        # Names such as Mkhize and Ndlovu begin as no English word does.
        return bool(_ONSET.match(plain)) or (is_name and not self._lexicon.is_common(plain[1:]))

    def _look_up(self, word: str) -> str | None:
        # No common word has this spelling, so it is the name whatever its case.
        if phonemes := self._lexicon.supplemented(word.capitalize()):
            return phonemes
        plain = to_ascii(word).lower()
        variants = [
            to_phonemes(phones, plain, self._british)
            for phones in cmudict().variants(plain)
            if agrees_with_accents(word.lower(), phones)
        ]
        if len(variants) > 1:
            return choose(variants, self._spelling_rules(word))
        return variants[0] if variants else None


class SpellingRules:
    """Pronounces a word by espeak-ng's spelling rules, in Kokoro's phonemes."""

    def __init__(self, espeak: Espeak, british: bool) -> None:
        self._espeak = espeak
        self._voice = "en" if british else "en-us"
        self._table = _BRITISH if british else _AMERICAN
        self._pattern = re.compile("|".join(map(re.escape, sorted(self._table, key=len)[::-1])))

    def __call__(self, word: str) -> str:
        # espeak-ng has rules for the accents of western Europe, and spells out some of the rest.
        letters = "".join(c if "à" <= c <= "ü" else to_ascii(c) for c in word.lower())
        return " ".join(
            self._read(letters[start : start + _MAX_WORD_LETTERS])
            for start in range(0, len(letters), _MAX_WORD_LETTERS)
        )

    def _read(self, letters: str) -> str:
        ipa = self._espeak.ipa(letters, self._voice)
        ipa = self._pattern.sub(lambda found: self._table[found[0]], ipa).replace(TIE, "")
        return "".join(symbol for symbol in ipa if symbol in ALPHABET)


def _singulars(word: str) -> list[str]:
    """Return what the word may be the plural of, as in "the Byrnes" and "the Muñozes"."""
    if not word.endswith("s") or word.endswith("ss") or len(word) <= _MIN_SINGULAR_LETTERS:
        return []
    return [word[:-2]] if re.search("(?:[sxz]|[cs]h)es$", word) else [word[:-1]]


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
