"""Reads the digits and signs that none of a language's rules has read, in any language.

A sign that carries meaning where it stands is said. One that only decorates or separates becomes a
pause or a space, so that nothing is left for a phonemiser to drop or to guess at.
"""

import unicodedata
from dataclasses import dataclass

import regex

from serve_app.text import cldr, signs
from serve_app.text.notation import after, before, unstyled
from serve_app.text.rules import Match

_OPERAND_BEFORE = regex.compile(r"(?r)(?:[\p{N})%]|(?<![\p{Latin}\p{M}])\p{Latin}|\p{Greek}) ?")
_OPERAND_AFTER = regex.compile(r" ?(?:[-(√]?\p{Sc}?\p{N}|\(|\p{Latin}(?!\p{Latin})|\p{Greek})")
_AMOUNT_AFTER = regex.compile(r" ?-?\p{Sc}?[0-9]")
_CHANGE_AFTER = regex.compile(r" ?(?:\p{Sc}[0-9]|[0-9][0-9.,]* ?%)")
_DIGIT_BEFORE = regex.compile(r"(?r)[0-9] ?")
_WORD_BEFORE = regex.compile(r"(?r)[\p{L}\p{M}\p{N}] *")
_WORD_AFTER = regex.compile(r" *[\p{L}\p{N}]")
_QUOTES = ("''", '""', "“”", "‘’", "«»", "「」")
_SEPARATORS = "∶|¦•‣⁃▪●◦■▶►→←↔⇒<>"
_REPEATED_AS_ORNAMENT = 3
_PAUSES = {"zh": "，", "ja": "、"}
"""The comma of each language that is written without spaces."""


@dataclass(frozen=True)
class CatchAll:
    language: str

    def __call__(self, match: Match) -> str:
        """Reads a run of digits or one sign. The result may hold ASCII digits, for the rules."""
        written = match[0]
        if match["elided"]:
            return f"'{match['elided']}"
        if unicodedata.category(written[0]).startswith("N"):
            return self._number(match)
        if len(written) < _REPEATED_AS_ORNAMENT and (words := self._sign(match)):
            return words
        return self._silence(match)

    def _number(self, match: Match) -> str:
        written = match[0]
        plain = unstyled(written)
        if regex.fullmatch("[0-9]+(?:/[0-9]+)?", plain):
            return plain
        # Roman, circled and ancient numerals have a value, but no digits.
        value = unicodedata.numeric(written[0], None)
        return "" if value is None else f"{value:.15g}"

    def _sign(self, match: Match) -> str | None:
        written = match[0][0]
        if written in "™℠®":
            return None
        plain = unicodedata.normalize("NFKC", written)
        sign = signs.USUAL_FORM.get(written, plain if len(plain) == 1 else written)
        meanings, names = signs.MEANINGS[self.language], signs.NAMES[self.language]
        if sign in names and self._is_mentioned(sign, match):
            return names[sign]
        if sign == "*":
            return meanings["×"] if _is_operator(match) else None
        if sign in meanings:
            # "C++" has two pluses, but "&&" and "==" are one sign each.
            repeats = len(match[0]) if sign == "+" else 1
            words = ("" if self.language in _PAUSES else " ").join([meanings[sign]] * repeats)
            return words if _has_its_meaning(sign, match) else None
        if name := cldr.currency(sign, self.language) or cldr.unit(sign, self.language):
            return name.other
        if unicodedata.category(sign) == "Sc":
            # CLDR has no name for a few historical signs.
            return unicodedata.name(sign).lower().removesuffix(" sign")
        # Letters in circles and squares, such as Ⓐ and ㈱.
        return " ".join(regex.findall(r"\p{L}[\p{L}\p{M}]*|[0-9]+", plain))

    def _is_mentioned(self, sign: str, match: Match) -> bool:
        """Whether the text means the sign itself, as a key to press or as part of a path."""
        left, right = before(match, 2), after(match, 1)
        if left[-1:] + right in _QUOTES:
            return True
        if sign == "\\":
            return right.isalnum() and left[-1:] not in ("", " ")
        stands_alone = len(match[0]) == 1 and left[1:] == " " and right in " .,;?!"
        return sign in "*#" and stands_alone and not _is_operator(match)

    def _silence(self, match: Match) -> str:
        left, right = before(match, 1), after(match, 1)
        if match[0][0] in _SEPARATORS and _is_between(match, _WORD_BEFORE, _WORD_AFTER):
            return _PAUSES.get(self.language, "," if right == " " else ", ")
        return " " if left.strip() and right.strip() and right not in ".,;:?!" else ""


def _has_its_meaning(sign: str, match: Match) -> bool:
    """Whether the sign has its usual meaning here, and is not a bracket, bullet or ornament."""
    amount_follows = bool(_AMOUNT_AFTER.match(after(match)))
    if sign in "<>":
        return len(match[0]) == 1 and (amount_follows or _is_operator(match))
    if sign in "^→⇒⇔≪≫∧∨∀":
        return _is_operator(match) or (sign == "∀" and bool(_OPERAND_AFTER.match(after(match))))
    if sign in "↑↓":
        return bool(_CHANGE_AFTER.match(after(match)))
    if sign == "~":
        return amount_follows and not before(match, 1).isalnum()
    return sign != "★" or bool(_DIGIT_BEFORE.match(before(match)))


def _is_operator(match: Match) -> bool:
    return _is_between(match, _OPERAND_BEFORE, _OPERAND_AFTER)


def _is_between(match: Match, left: regex.Pattern[str], right: regex.Pattern[str]) -> bool:
    return bool(left.match(before(match)) and right.match(after(match)))
