"""Reads a formula's numbers with the units, fraction bars and repeating digits that follow them."""

from collections.abc import Callable
from functools import partial

import regex

from serve_app.text.languages import primary
from serve_app.text.mathematics.lexer import TEXT, Tokens
from serve_app.text.mathematics.terms import WORDS, Expression, Kind, Term
from serve_app.text.notation import decimal_mark, in_thousands
from serve_app.text.registry import rules_for

_LATEX_THOUSANDS = regex.compile(r"(?:\{,\}|\\,|,\\!|,)(?=[0-9]{3}(?![0-9]))")
_UNIT = regex.compile(r"(?!i[fns]|o[fnr]|a[nst]|to|by)[A-Za-z]{1,2}(?:/[A-Za-z]{1,3})?|mph|mol")


class Numbers:
    """Applies the language's rules to each number alone, so a variable is not taken for a unit."""

    def __init__(self, tokens: Tokens, language: str, argument: Callable[[], Expression]) -> None:
        """`argument` reads a command's argument from the same tokens."""
        self._language, self._rules = primary(language), rules_for(language)
        self._tokens, self._argument, self._say = tokens, argument, partial(WORDS.say, language)

    def localised(self, number: str) -> str:
        """Rewrites a LaTeX number in the language's format, so that it is not read as a year."""
        whole, point, decimals = _LATEX_THOUSANDS.sub("", number).replace("{,}", ".").partition(".")
        if not whole.startswith("0"):
            whole = in_thousands(whole, self._language)
        return whole + decimal_mark(self._language) * bool(point) + decimals

    def read(self, text: str) -> str:
        for start, end, said in reversed(list(self._rules.rewrites(text))) if self._rules else ():
            text = f"{text[:start]} {said} {text[end:]}"
        return text.strip()

    def unit(self) -> str:
        # The rules know a unit only after a number, so one is put there and taken off again.
        return self.read(f"5 {self._take_unit()}").removeprefix(self.read("5"))

    def ordinal(self, source: str, words: str) -> str:
        """Makes `words`, the reading of `source`, ordinal ("fifth root"). Only English needs it."""
        if self._language != "en" or not words:
            return words
        return self.read(f"{source}th") if source.isdecimal() else f"{words}th"

    def bare_number(self, token: str) -> Term:
        return Term(self.read(self.localised(token)), Kind.NUMBER, token)

    def number(self, token: str) -> Term:
        """Reads a number with its unit, if any, since the rules read the two together."""
        digits = self.localised(token)
        if self._tokens.skip("%"):
            return Term(self.read(f"{digits}%"))
        if self._tokens.peek() == "/" and len(self._tokens) > 1:
            following = self._tokens[2] if len(self._tokens) > 2 else ""
            if following != "^" and (said := self.small_fraction(token, self._tokens[1])):
                self._tokens.take(), self._tokens.take()
                return Term(said, Kind.SMALL_FRACTION)
        if "." in token + self._tokens.peek() and (repeating := self._repeating_decimal(digits)):
            return repeating
        if unit := self._take_unit():
            return Term(self.read(f"{digits}{'' if unit[0] == '°' else ' '}{unit}"), Kind.OTHER)
        return self.bare_number(token)

    def _repeating_decimal(self, digits: str) -> Term | None:
        point = ["."] * (self._tokens.peek() == ".")
        if not self._tokens.skip_all(*point, "\\bar"):
            return None
        written = digits + self.localised(".") * len(point) + self._argument().source
        return Term(self._say("repeating", self.read(written)))

    def _take_unit(self) -> str:
        unit = ""
        if (
            self._tokens.skip("°")
            or self._tokens.skip_all("^", "∘")
            or self._tokens.skip_all("^", "{", "∘", "}")
        ):
            unit = "°" + self._tokens.skip("C", "F")
        while text := TEXT.fullmatch(self._tokens.peek()):
            if text["command"] in ("begin", "end"):
                break
            unit += text["text"].strip() if unit[-1:] in ("°", "/") else f" {text['text'].strip()}"
            self._tokens.take()
            for digit, power in ("2²", "3³"):
                if self._tokens.skip_all("^", digit) or self._tokens.skip_all("^", "{", digit, "}"):
                    unit += power
            if len(self._tokens) > 1 and TEXT.fullmatch(self._tokens[1]):
                unit += self._tokens.skip("/")
        return unit.strip()

    def small_fraction(self, top: str, bottom: str) -> str | None:
        if not (top.isdecimal() and bottom.isdecimal() and 0 < int(top) < int(bottom) <= 10):
            return None
        said = self.read(f"{top}/{bottom}")
        # The rules may have a name for it, such as "three quarters".
        if said and "/" not in said and self._language not in ("zh", "ja"):
            return said
        return self._say("fraction", self.read(top), self.read(bottom))

    def is_unit_next(self) -> bool:
        text = TEXT.fullmatch(self._tokens.peek())
        return bool(text and _UNIT.fullmatch(text["text"].strip()))
