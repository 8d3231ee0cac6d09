"""Kokoro's phoneme alphabet, and the conversion of other IPA to it."""

import re
import unicodedata

from engines.contract import UnspeakableError

PRIMARY = "ˈ"
SECONDARY = "ˌ"
PAUSES = frozenset(";:,.!?—…")
PUNCTUATION = PAUSES | frozenset('"()“”')
SOUNDS = frozenset(
    "AIOQSTWYabcdefhijklmnopqrstuvwxyzʣʥʦʨʤʧꭧᵝᵊᵻɑɐɒæβɔɕçɖðəɚɛɜɟɡɥɨɪʝɯɰŋɳɲɴøɸθœɹɾɻʁɽʂʃʈʊʋʌɣɤχʎʒʔ"
)
SUFFIX_MARKS = frozenset("\u0303ːʰʲ↓→↗↘")
"""Marks that modify the sound before them."""
ALPHABET = SOUNDS | SUFFIX_MARKS | PUNCTUATION | {PRIMARY, SECONDARY, " "}
PHONEME_WORD = re.compile(f'[{PRIMARY}{SECONDARY}]*[{"".join(sorted(SOUNDS))}][^ ;:,.!?—…"()“”]*')

ENGLISH_VOWELS = frozenset("AIOQWYaiuæɐɑɒɔəɛɜɪʊʌᵻ")
"""The capitals are diphthongs: those of day, eye, go (US), go (GB), how and boy."""

_NEAREST = str.maketrans(
    {"g": "ɡ", "ɝ": "ɜɹ", "ɫ": "l", "ɬ": "l", "ɭ": "l", "ʍ": "w", "ɦ": "h", "ʱ": "ʰ", "ɱ": "m"}
    | {"ʐ": "ʒ", "ʑ": "ʒ", "ʀ": "ʁ", "ʏ": "y", "ʉ": "u", "ɵ": "ə", "ɘ": "ə", "ᵿ": "ʊ"}
)


def nearest(ipa: str) -> str:
    """Replace each sound with the model's closest, and drop the diacritics that it lacks."""
    symbols = (
        symbol
        for written in ipa.translate(_NEAREST)
        for symbol in (written if written in ALPHABET else unicodedata.normalize("NFD", written))
    )
    return "".join(" " if s.isspace() else s for s in symbols if s in ALPHABET or s.isspace())


def join(left: str, right: str) -> str:
    """Concatenate, with a space where two words would otherwise run together."""
    ends_word = left[-1:] in SOUNDS or left[-1:] in SUFFIX_MARKS
    starts_word = right[:1] in SOUNDS or right[:1] in (PRIMARY, SECONDARY)
    return f"{left} {right}" if ends_word and starts_word else left + right


_TIE = "\u0361"
_SYLLABIC = "\u0329"
_TYPED = str.maketrans({"'": PRIMARY, "’": PRIMARY, "\u035c": _TIE, "\u030d": _SYLLABIC})
_DIPHTHONGS = {"eɪ": "A", "aɪ": "I", "oʊ": "O", "əʊ": "Q", "aʊ": "W", "ɔɪ": "Y"}
_PAIRS = _DIPHTHONGS | {"dʒ": "ʤ", "tʃ": "ʧ", "dʑ": "ʥ", "tɕ": "ʨ"}
# Without a tie, ts and dz are left alone, since they may be separate sounds, as in "cats".
_ANY_LANGUAGE = (
    _PAIRS
    | {_TIE.join(pair): symbol for pair, symbol in _PAIRS.items()}
    | {f"t{_TIE}s": "ʦ", f"d{_TIE}z": "ʣ"}
)
# English dictionaries write the simplest letter, which the model takes for a trill or a close e.
_ENGLISH = (
    _ANY_LANGUAGE
    | {"r": "ɹ", "e": "ɛ", "ɚ": "əɹ", "ɾ": "T", "ʌɪ": "I", "ɑɪ": "I", "ɑʊ": "W", "ɛɪ": "A"}
    | {sound + _SYLLABIC: "ᵊ" + sound for sound in "lmn"}
)
_VOWELS = "".join(sorted(ENGLISH_VOWELS)) + "eoyøœɚɨɯɤᵊ"
_CONSONANTS = "".join(sorted(SOUNDS.difference(_VOWELS))) + "ʰʲ"
_TYPED_LENGTH = re.compile(f"(?<=[{_VOWELS}]):(?! )")
_OPTIONAL_SOUND = re.compile(r"\((\w)\)")
_SYLLABLE_BREAK = re.compile(r"(?<=[^ .])\.(?=\w)")
_STRESSED_ONSET = re.compile(f"([{PRIMARY}{SECONDARY}])([{_CONSONANTS}]{{1,4}})(?=[{_VOWELS}])")


def _is_modifier(letter: str) -> bool:
    return unicodedata.category(letter) == "Lm"


IPA_LETTERS = "".join(
    letter
    # Every Latin, Greek and phonetic block lies below the mathematical signs.
    for letter in [*map(chr, range(ord("∀"))), "ꭧ"]
    if letter.isalpha() and (nearest(letter) or _is_modifier(letter))
)
"""The letters that `from_ipa` accepts."""
_ACCEPTED = frozenset(IPA_LETTERS)


def from_ipa(ipa: str, language: str = "") -> str:
    """Convert IPA to Kokoro's alphabet. Unknown diacritics are dropped; unknown sounds raise."""
    for letter in ipa:
        if letter.isalnum() and letter not in _ACCEPTED and not _is_modifier(letter):
            raise UnspeakableError(f"Kokoro has no phoneme {letter!r}.")
    table = _ENGLISH if language.partition("-")[0] == "en" else _ANY_LANGUAGE
    ipa = _OPTIONAL_SOUND.sub(r"\1", _TYPED_LENGTH.sub("ː", ipa.translate(_TYPED)))
    ipa = re.sub("|".join(sorted(table, key=len, reverse=True)), lambda old: table[old[0]], ipa)
    # A dictionary marks stress before the syllable, and the model expects it before the vowel.
    return _STRESSED_ONSET.sub(r"\2\1", _SYLLABLE_BREAK.sub("", nearest(ipa)))
