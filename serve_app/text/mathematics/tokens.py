"""The tokens of a formula that are still to be read."""

import unicodedata
from collections import deque

import regex

from serve_app.text.mathematics.lexer import FUNCTIONS, TOKEN, canonical

TEXT = regex.compile(r"(?s)\\(?P<command>[a-z]+) ?\{(?P<text>.*)\}")
"""A token that holds plain text, such as `\\text{kg}`."""
_SUPERSCRIPTS = regex.compile("[⁰¹²³⁴-⁹⁺⁻ⁿ]+")
_WORD = regex.compile(
    r"(?!(?:abc|xyz|uvw)[a-z]?$)(?:[A-Z]?(?=.*[aeiou])[a-z]{4,}|[A-Z][a-z]{3}|[^\WaeiouA-Z][aeiou][a-z]"
    r"|and|or|if|in|of|to|is|the|avg|old|age|odd)"
)
"""Other runs of letters, such as "ab" and "mgh", are products."""


class Tokens(deque[str]):
    def __init__(self, formula: str) -> None:
        formula = _SUPERSCRIPTS.sub(
            lambda m: f"^{{{unicodedata.normalize('NFKC', m[0])}}}", formula
        )
        super().__init__(part for token in TOKEN.findall(formula) for part in _split(token))

    def peek(self) -> str:
        return self[0] if self else ""

    def take(self) -> str:
        return self.popleft() if self else ""

    def skip(self, *expected: str) -> str:
        return self.take() if self.peek() in expected else ""

    def skip_all(self, *expected: str) -> bool:
        if len(self) < len(expected):
            return False
        if any(self[index] != token for index, token in enumerate(expected)):
            return False
        for _ in expected:
            self.take()
        return True


def _split(token: str) -> list[str]:
    """A run of letters is a word, a function's name, or a product of variables."""
    token = canonical(token)
    is_name = token in FUNCTIONS or token in ("lim", "mod") or _WORD.fullmatch(token)
    return (
        list(token)
        if token.isascii() and token.isalpha() and not is_name
        else [token] * bool(token)
    )
