"""The numbers of a formula, with the units, fraction bars and repeating digits that follow them."""

from collections.abc import Callable
from functools import partial

import regex

from serve_app.text.mathematics.numbers import Numbers
from serve_app.text.mathematics.terms import Expression, Kind, Term
from serve_app.text.mathematics.tokens import TEXT, Tokens
from serve_app.text.mathematics.wording import say

_UNIT = regex.compile(r"(?!i[fns]|o[fnr]|a[nst]|to|by)[A-Za-z]{1,2}(?:/[A-Za-z]{1,3})?|mph|mol")


class Quantities:
    def __init__(self, tokens: Tokens, language: str, argument: Callable[[], Expression]) -> None:
        """`argument` reads a command's argument from the same tokens."""
        self._tokens, self._argument = tokens, argument
        self._numbers, self._say = Numbers(language), partial(say, language)

    def bare_number(self, token: str) -> Term:
        return Term(self._numbers.read(self._numbers.localised(token)), Kind.NUMBER, token)

    def number(self, token: str) -> Term:
        """With its unit if it has one, since the language's rules read the two together."""
        digits = self._numbers.localised(token)
        if self._tokens.skip("%"):
            return Term(self._numbers.read(f"{digits}%"))
        if self._tokens.peek() == "/" and len(self._tokens) > 1:
            following = self._tokens[2] if len(self._tokens) > 2 else ""
            if following != "^" and (said := self.small_fraction(token, self._tokens[1])):
                self._tokens.take(), self._tokens.take()
                return Term(said, Kind.SMALL_FRACTION)
        if "." in token + self._tokens.peek() and (repeating := self._repeating_decimal(digits)):
            return repeating
        if unit := self.unit():
            return Term(
                self._numbers.read(f"{digits}{'' if unit[0] == '°' else ' '}{unit}"), Kind.OTHER
            )
        return self.bare_number(token)

    def _repeating_decimal(self, digits: str) -> Term | None:
        point = ["."] * (self._tokens.peek() == ".")
        if not self._tokens.skip_all(*point, "\\bar"):
            return None
        written = digits + self._numbers.localised(".") * len(point) + self._argument().source
        return Term(self._say("repeating", self._numbers.read(written)))

    def unit(self) -> str:
        unit = ""
        if (
            self._tokens.skip("°")
            or self._tokens.skip_all("^", "∘")
            or self._tokens.skip_all("^", "{", "∘", "}")
        ):
            unit = "°" + self._tokens.skip("C", "F")
        while (text := TEXT.fullmatch(self._tokens.peek())) and text["command"] not in (
            "begin",
            "end",
        ):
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
        said = self._numbers.fraction(top, bottom)
        return said or self._say("fraction", self._numbers.read(top), self._numbers.read(bottom))

    def is_unit_next(self) -> bool:
        text = TEXT.fullmatch(self._tokens.peek())
        return bool(text and _UNIT.fullmatch(text["text"].strip()))
