"""A formula's numbers, in the words of a language's own rules."""

import regex

from serve_app.text.languages import primary
from serve_app.text.notation import decimal_mark, in_thousands
from serve_app.text.rulebook import rules_for

_LATEX_THOUSANDS = regex.compile(r"(?:\{,\}|\\,|,\\!|,)(?=[0-9]{3}(?![0-9]))")


class Numbers:
    """Reads each number by itself, so that a variable next to it is not taken for its unit."""

    def __init__(self, language: str) -> None:
        self._language, self._rules = primary(language), rules_for(language)

    def localised(self, number: str) -> str:
        """LaTeX's number as the language writes it, in a form that is not taken for a year."""
        whole, point, decimals = _LATEX_THOUSANDS.sub("", number).replace("{,}", ".").partition(".")
        if not whole.startswith("0"):
            whole = in_thousands(whole, self._language)
        return whole + decimal_mark(self._language) * bool(point) + decimals

    def read(self, text: str) -> str:
        for start, end, said in reversed(list(self._rules.rewrites(text))) if self._rules else ():
            text = f"{text[:start]} {said} {text[end:]}"
        return text.strip()

    def unit(self, unit: str) -> str:
        # The rules know a unit only after a number, so one is put there and taken off again.
        return self.read(f"5 {unit}").removeprefix(self.read("5"))

    def ordinal(self, source: str, words: str) -> str:
        """Only English needs one: "the fifth root". `words` is the usual reading of `source`."""
        if self._language != "en" or not words:
            return words
        return self.read(f"{source}th") if source.isdecimal() else f"{words}th"

    def fraction(self, top: str, bottom: str) -> str | None:
        """Such as "three quarters", if the rules have a name for it."""
        said = self.read(f"{top}/{bottom}")
        return None if "/" in said or self._language in ("zh", "ja") else said
