"""Cuts text into the pieces that are synthesised one at a time."""

from collections.abc import Iterator
from dataclasses import dataclass

import regex

from serve_app.text.boundaries import GAP, Boundary, Cut, judge, spoken_length

__all__ = ["Boundary", "Piece", "split"]

# Lengths are as `spoken_length` gives them. The time to first sound grows with a piece's length.
_SENTENCE_LENGTH = 200
_UNPUNCTUATED_LENGTH = 300
_SHORTEST_PART = 25
_HORIZON = _UNPUNCTUATED_LENGTH + _SHORTEST_PART
# A longer run of punctuation is decoration, and would make the piece as long as it liked.
_STRAY_CHARS = 32

_SPEAKABLE = regex.compile(r"[\p{L}\p{N}]")
_LAST_SPEAKABLE = regex.compile(r"(?r)[\p{L}\p{N}]\p{M}{0,8}")
_VISIBLE = regex.compile(r"[^\s\p{Cc}\p{Cf}]")
_LAST_VISIBLE = regex.compile(r"(?r)[^\s\p{Cc}\p{Cf}]")
# Best first. Chinese has no spaces, but these particles nearly always end a word.
_WORD_ENDS = (
    regex.compile(r"(?r)(?=\s)|(?<=[的了])(?=\p{Han})"),
    regex.compile(r"(?r)(?<=\p{Han})(?=[\p{L}\p{N}])|(?<=[^\p{L}\p{N}\p{M}'’])(?=\p{L})"),
)


@dataclass(frozen=True)
class Piece:
    start: int
    end: int
    boundary: Boundary
    """What follows the piece. The end of the text counts as the end of a sentence."""


def split(text: str) -> Iterator[Piece]:
    """Every letter and digit is in exactly one piece, and every piece has at least one."""
    position = 0
    while word := _SPEAKABLE.search(text, position):
        lead = _VISIBLE.search(text, max(position, word.start() - _STRAY_CHARS)) or word
        cut = _next_cut(text, lead.start(), word.start())
        yield Piece(lead.start(), _trimmed_end(text, word.start(), cut.position), cut.boundary)
        position = cut.position


def _next_cut(text: str, start: int, first_word: int) -> Cut:
    clauses: list[tuple[float, Cut]] = []
    sentence: Cut | None = None
    position, length = first_word, 0.0
    while sentence is None and length <= _HORIZON:
        # The bound keeps one giant word from being scanned again for every piece of it.
        bound = min(len(text), position + _HORIZON + 1)
        found = GAP.search(text, position, bound)
        gap_start = found.start() if found else bound
        gap = GAP.match(text, gap_start)
        gap_end = gap.end() if gap else gap_start
        length += spoken_length(text[position:gap_start])
        if length > _HORIZON:
            break
        if gap_end == len(text):
            sentence = Cut(gap_end, Boundary.SENTENCE)
        elif cut := judge(text, gap_start, gap_end):
            if cut.boundary >= Boundary.SENTENCE:
                sentence = cut
            else:
                clauses.append((length, cut))
        if sentence is None:
            length += gap_end - gap_start
        position = gap_end

    if sentence and length <= _SENTENCE_LENGTH:
        return sentence
    length = min(length, _HORIZON)
    usable = [(at, cut) for at, cut in clauses if _SHORTEST_PART <= at <= length - _SHORTEST_PART]
    if usable:
        return min(usable, key=lambda clause: abs(clause[0] - length / 2))[1]
    return sentence or Cut(_word_cut(text, start, first_word), Boundary.WORD)


def _word_cut(text: str, start: int, first_word: int) -> int:
    limit, length = start, 0.0
    while limit < len(text) and length < _UNPUNCTUATED_LENGTH:
        length += spoken_length(text[limit])
        limit += 1
    earliest = max(first_word + 1, (start + limit) // 2)
    for pattern in _WORD_ENDS:
        if found := pattern.search(text, earliest, limit + 1):
            return found.start()
    return max(limit, earliest)


def _trimmed_end(text: str, first_word: int, end: int) -> int:
    if last_word := _LAST_SPEAKABLE.search(text, first_word, end):
        end = min(end, last_word.end() + _STRAY_CHARS)
    visible = _LAST_VISIBLE.search(text, first_word, end)
    return visible.end() if visible else end
