"""Cuts text into the pieces that are synthesised one at a time."""

from collections.abc import Iterator

import regex

from serve_app.text import opening
from serve_app.text.boundaries import GAP, Boundary, Cut, is_settled, judge, spoken_length
from serve_app.text.sentence import Sentence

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


def split(text: str) -> Iterator[Sentence]:
    """Every letter and digit is in exactly one piece, and every piece has at least one."""
    position = 0
    while found := split_next(text, position):
        piece, position = found
        yield piece


def has_words(text: str, position: int = 0) -> bool:
    return word_after(text, position) is not None


def word_after(text: str, position: int) -> int | None:
    """Where the next letter or digit is."""
    return word.start() if (word := _SPEAKABLE.search(text, position)) else None


def split_next(
    text: str, position: int, *, is_whole: bool = True, by_clause: bool = False
) -> tuple[Sentence, int] | None:
    """The first piece after `position`, and where to look for the one after it.

    Unless the text `is_whole`, a piece is given only once no further text could change it.
    In a `by_clause` it is a clause, or a part of a long one.
    """
    if (word := _SPEAKABLE.search(text, position)) is None:
        return None
    lead = _VISIBLE.search(text, max(position, word.start() - _STRAY_CHARS)) or word
    if (cut := _next_cut(text, lead.start(), word.start(), is_whole, by_clause)) is None:
        return None
    end = _trimmed_end(text, word.start(), cut.position)
    return Sentence(lead.start(), end, cut.boundary), cut.position


def _next_cut(
    text: str, start: int, first_word: int, is_whole: bool, by_clause: bool
) -> Cut | None:
    clauses: list[tuple[float, Cut]] = []
    forced = opening.forced_cut(text, first_word) if by_clause else None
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
        if forced and gap_start > forced.due_at:
            return forced.cut
        if length > _HORIZON:
            break
        if not is_whole and not is_settled(text, gap_start, gap_end):
            return None
        if gap_end == len(text):
            sentence = Cut(gap_end, Boundary.SENTENCE)
        elif cut := judge(text, gap_start, gap_end):
            if by_clause:
                return cut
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
