"""Kokoro's alphabet."""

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
"""These modify the sound before them."""
ALPHABET = SOUNDS | SUFFIX_MARKS | PUNCTUATION | {PRIMARY, SECONDARY, " "}
PHONEME_WORD = re.compile(f'[{PRIMARY}{SECONDARY}]*[{"".join(sorted(SOUNDS))}][^ ;:,.!?—…"()“”]*')

ENGLISH_VOWELS = frozenset("AIOQWYaiuæɐɑɒɔəɛɜɪʊʌᵻ")
"""The capitals are diphthongs: those of day, eye, go (US), go (GB), how and boy."""

_NEAREST = str.maketrans(
    {"g": "ɡ", "'": PRIMARY, "ɝ": "ɜɹ", "ɫ": "l", "ɬ": "l", "ʍ": "w", "ɦ": "h", "ɱ": "m"}
    | {"ʐ": "ʒ", "ʑ": "ʒ", "ʀ": "ʁ", "ʏ": "y", "ʉ": "u", "ɵ": "ə", "ɘ": "ə", "ᵿ": "ʊ"}
)


def from_ipa(ipa: str) -> str:
    """Fit a caller's phonemes to the alphabet. Diacritics may go; a whole sound may not."""
    kept = []
    for written in ipa.translate(_NEAREST):
        for symbol in written if written in ALPHABET else unicodedata.normalize("NFD", written):
            if symbol in ALPHABET:
                kept.append(symbol)
            elif symbol.isspace():
                kept.append(" ")
            elif symbol.isalnum() and unicodedata.category(symbol) != "Lm":
                raise UnspeakableError(f"Kokoro has no phoneme {written!r}.")
    return "".join(kept)


def join(left: str, right: str) -> str:
    """Concatenate, with a space where two words would otherwise run together."""
    ends_word = left[-1:] in SOUNDS or left[-1:] in SUFFIX_MARKS
    starts_word = right[:1] in SOUNDS or right[:1] in (PRIMARY, SECONDARY)
    return f"{left} {right}" if ends_word and starts_word else left + right
