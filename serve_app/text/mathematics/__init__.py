"""Reads school-level LaTeX formulas in words."""

from collections.abc import Iterator

from serve_app.text.mathematics.lexer import COMMANDS, OPERATORS, RELATIONS, TOKEN, canonical
from serve_app.text.mathematics.reader import Reader

__all__ = ["COMMANDS", "is_silent", "parts", "read"]

_NESTING = {**dict.fromkeys("{([", 1), **dict.fromkeys("})]", -1)}
_LONGEST_PART_FACTOR = 3


def read(formula: str, language: str) -> str:
    """Returns the words for any input. What is not understood is read by its letters or name."""
    return Reader(formula, language).read()


def is_silent(formula: str) -> bool:
    """Whether the formula holds only spacing and layout."""
    return not read(formula, "und")


def parts(formula: str, chars: int) -> Iterator[tuple[int, int]]:
    """Yields the ranges of parts of about `chars` characters that can each be read alone.

    A part ends after a row or a top-level operator, or else at three times that length.
    """
    start = depth = 0
    cut: int | None = None
    for token in TOKEN.finditer(formula):
        if token.end() - start > (chars if cut else _LONGEST_PART_FACTOR * chars):
            end = cut or token.start()
            yield start, end
            start, cut = end, None
        name = canonical(token[0])
        depth += _NESTING.get(name, 0)
        if depth <= 0 and (name in OPERATORS or name in RELATIONS or name == "\\\\"):
            cut = token.end()
    if start < len(formula):
        yield start, len(formula)
