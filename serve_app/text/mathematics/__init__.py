"""School mathematics, from LaTeX to words."""

from collections.abc import Iterator

from serve_app.text.mathematics.lexer import COMMANDS, OPERATORS, RELATIONS, TOKEN, canonical
from serve_app.text.mathematics.reader import Reader

__all__ = ["is_command", "is_silent", "parts", "read"]

_NESTING = {**dict.fromkeys("{([", 1), **dict.fromkeys("})]", -1)}
_LONGEST_PART_FACTOR = 3


def read(formula: str, language: str) -> str:
    """Any text gets a reading. What is not understood is read by its letters or its name."""
    return Reader(formula, language).read()


def is_silent(formula: str) -> bool:
    """Whether it is only spacing and layout."""
    return not read(formula, "und")


def is_command(name: str) -> bool:
    return name in COMMANDS


def parts(formula: str, chars: int) -> Iterator[tuple[int, int]]:
    """Cuts a formula into parts of about this length that can each be read alone.

    A part ends after a row, or after an operator outside all brackets. Failing that, it ends at
    three times the length.
    """
    start = depth = 0
    place: int | None = None
    for token in TOKEN.finditer(formula):
        if token.end() - start > (chars if place else _LONGEST_PART_FACTOR * chars):
            end = place or token.start()
            yield start, end
            start, place = end, None
        name = canonical(token[0])
        depth += _NESTING.get(name, 0)
        if depth <= 0 and (name in OPERATORS or name in RELATIONS or name == "\\\\"):
            place = token.end()
    if start < len(formula):
        yield start, len(formula)
