"""Readers that go over the text before the general rules, and may decline what they match."""

from collections.abc import Callable, Iterable, Iterator

import regex

from serve_app.text.rules import Match

Rewrite = tuple[int, int, str]
"""A token's start and end, and its reading."""
Pass = Callable[[str], Iterable[Rewrite]]


def matching(pattern: str, read: Callable[[Match], str | None]) -> Pass:
    """A pass over the pattern's matches. `read` returns None to leave one to later readers."""
    find = regex.compile(pattern).finditer

    def rewrites(text: str) -> Iterator[Rewrite]:
        for match in find(text):
            if (reading := read(match)) is not None:
                yield match.start(), match.end(), reading

    return rewrites


def run_passes(passes: Iterable[Pass], text: str) -> list[Rewrite]:
    """Every pass sees the whole text as context. Where rewrites overlap, the first one wins."""
    taken, rewrites = bytearray(len(text)), []
    for find in passes:
        for start, end, reading in find(text):
            if not any(taken[start:end]):
                taken[start:end] = b"\1" * (end - start)
                rewrites.append((start, end, reading))
    return rewrites
