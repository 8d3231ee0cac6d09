"""Pronounces spelled-out sounds (Shhh, Mm-hmm), and words with stretched letters (Sooo)."""

from collections.abc import Callable
from itertools import groupby, product

import regex

from engines.kokoro.phonemes.tagger import Vocabulary

# The key is a sound's letters without repeats. The value is a pattern for the shortest spelling
# that is not an abbreviation, and the American phonemes.
_SOUNDS = {
    "sh": ("sh{2}|s{3}h", "ʃʃ"),
    "hm": ("hm", "hmm"),
    "m": ("m{3}", "mm"),
    "mhm": ("mhm", "əmhˈʌm"),
    "m-hm": ("m-hm", "əmhˈʌm"),
    "m-m": ("m{2}-m{2}", "ˈʌmˌʌm"),
    "hmph": ("hmph", "hˈʌmf"),
    "gr": ("gr{2}", "ɡˈɜɹ"),
    "br": ("br{2}", "bˈɜɹ"),
    "pr": ("pr{3}", "pˈɜɹ"),
    "pst": ("ps{2}t", "pst"),
    "psh": ("psh{2}|ps{2}h", "pʃʃ"),
    "pft": ("pf{2}t", "pft"),
    "pf": ("pf{2}", "pff"),
    "tsk": ("tsk", "tˈɪsk"),
    "s": ("s{4}", "ss"),
    "z": ("z{3}", "zz"),
    "bz": ("bz{2}", "bzz"),
    "bzt": ("bz{2}t", "bzzt"),
    "oh": ("o{2}h", "ˈu"),
    "ew": ("ew{2}|e{2}w", "ˈiu"),
    "ugh": ("ugh", "ˈʌɡ"),
    "argh": ("argh", "ˈɑɹɡ"),
    "uh-huh": ("uh-huh", "əhˈʌ"),
    "nuh-uh": ("nuh-uh", "nˈʌˌʌ"),
}
_BRITISH = {"ɜɹ": "ɜː", "ɑɹ": "ɑː", "u": "uː"}
_AMERICAN_VOWEL = regex.compile("|".join(_BRITISH))
# Each letter may be written more often than in the shortest spelling.
_SPELLINGS = {
    letters: regex.compile(regex.sub(r"([a-z])(?!\{)", r"\1+", shortest).replace("}", ",}"))
    for letters, (shortest, _) in _SOUNDS.items()
}

_STRETCHED = regex.compile(r"([a-z])\1\1|([hmwy])\2$|^noo$")
_ROMAN_NUMERAL = regex.compile(r"[ivxlcdm]+")
_MAX_LETTERS = 60
_MAX_RUNS = 4
"""Each run is tried with one letter and with two, so this limits the spellings to 16."""
_MAX_RANK_OF_DOUBLE = 8_000
"""A spelling with a double letter wins if it is this frequent: "goood" is good, not god."""


def sound(word: str, british: bool) -> str | None:
    """Return the phonemes of a listed sound, however often its letters repeat, or else None."""
    lower = word.lower()
    letters = "".join(letter for letter, _ in groupby(lower))
    if letters not in _SOUNDS or not _SPELLINGS[letters].fullmatch(lower):
        return None
    # HM and TSK are initials, and HMM is not.
    if word.isupper() and letters == lower and set(lower).isdisjoint("aeiou-"):
        return None
    phonemes = _SOUNDS[letters][1]
    return _AMERICAN_VOWEL.sub(lambda vowel: _BRITISH[vowel[0]], phonemes) if british else phonemes


def unstretched(word: str, is_common: Callable[[str], bool], vocabulary: Vocabulary) -> str | None:
    """Return the usual lower-case spelling, if the word is a common one with letters repeated."""
    lower = word.lower()
    if len(word) > _MAX_LETTERS or not _STRETCHED.search(lower) or is_common(lower):
        return None
    runs = ["".join(run) for _, run in groupby(lower)]
    if len(runs) < 2 or sum(len(run) > 1 for run in runs) > _MAX_RUNS:
        return None
    # III and IEEE are not stretched, and nor is an initialism of three letters.
    if _ROMAN_NUMERAL.fullmatch(lower) or (word.isupper() and len(word) < 4):
        return None
    choices = [(run[:2], run[0]) if len(run) > 1 else (run,) for run in runs]
    known = [one for one in map("".join, product(*choices)) if is_common(one)]
    frequent = (one for one in known if vocabulary.rank(one) < _MAX_RANK_OF_DOUBLE)
    return next(frequent, None) or min(known, key=vocabulary.rank, default=None)
