"""Reduces the many ways to write a letter, digit or mark to those that the readers know."""

import unicodedata

import regex

_MARKS = str.maketrans(
    dict.fromkeys("‘’ʼʻ´`′", "'")
    | dict.fromkeys("«‹《〈「『【", " “")
    | dict.fromkeys("»›》〉」』】", "” ")
    | dict.fromkeys("[{", "(")
    | dict.fromkeys("]}", ")")
    | dict.fromkeys("‐‑", "-")
    | dict.fromkeys("–―‒", "—")
    | dict.fromkeys("™℠", "")
    | dict.fromkeys("।॥", ".")
    # Full-width marks carry their own spacing.
    | {"，": ", ", "、": ", ", "､": ", ", "。": ". ", "｡": ". ", "．": ". ", "！": "! ", "？": "? "}
    | {"：": ": ", "；": "; ", "（": " (", "）": ") ", "„": "“", "⋯": "…", "\u200b": " "}
)
_INVISIBLE = regex.compile(r"[\p{Cf}\p{Variation_Selector}]")
_DIGIT = regex.compile(r"[^\P{Nd}0-9]")
HAN = regex.compile(r"\p{Han}")
_DASH = regex.compile(r"-{2,}|(?<=\s)-(?=\s)")
_LOOSE_SPACE = regex.compile(r"(?<! ) ++(?=[,.;:!?…”)])|(?<=[“(]) ++")


def has_han(text: str) -> bool:
    return HAN.search(text) is not None


def simplify(text: str) -> str:
    text = unicodedata.normalize("NFKC", _INVISIBLE.sub("", text.translate(_MARKS)))
    text = _DIGIT.sub(lambda digit: str(unicodedata.decimal(digit[0], "")), text)
    return _DASH.sub("—", text).replace("...", "…")


def set_marks(phonemes: str) -> str:
    """Remove the spaces between each punctuation mark and the word that it belongs to."""
    return _LOOSE_SPACE.sub("", phonemes)
