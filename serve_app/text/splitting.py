"""Splits plain text into the sentences and clauses that are synthesised one at a time."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import regex

from serve_app.text.boundaries import (
    GAP,
    Boundary,
    Cut,
    find_boundary,
    is_gap_final,
    needs_next_word,
    spoken_length,
)
from serve_app.text.sentence import Sentence

# Lengths are measured by `spoken_length`. A longer sentence takes longer to give its first sound.
_SENTENCE_LENGTH = 200
_UNPUNCTUATED_LENGTH = 300
_SHORTEST_PART = 25
_LOOKAHEAD = _UNPUNCTUATED_LENGTH + _SHORTEST_PART
# A longer run of punctuation is decoration. It is trimmed, to keep a sentence's length bounded.
_STRAY_CHARS = 32

_SPEAKABLE = regex.compile(r"[\p{L}\p{N}]")
_LAST_SPEAKABLE = regex.compile(r"(?r)[\p{L}\p{N}]\p{M}{0,8}")
_VISIBLE = regex.compile(r"[^\s\p{Cc}\p{Cf}]")
_LAST_VISIBLE = regex.compile(r"(?r)[^\s\p{Cc}\p{Cf}]")
# Places to split a long run, best first. Chinese has no spaces, but 的 and 了 usually end a word.
_WORD_ENDS = (
    regex.compile(r"(?r)(?=\s)|(?<=[的了])(?=\p{Han})"),
    regex.compile(r"(?r)(?<=\p{Han})(?=[\p{L}\p{N}])|(?<=[^\p{L}\p{N}\p{M}'’])(?=\p{L})"),
)

MOST_WORDS = 12
_FEWEST_WORDS, _FEWEST_LEFT = 5, 2
_ENOUGH_WORDS = 8
"""After this many words, a safe cut is made at once, without waiting for a better one."""
_CONTEXT_CHARS = 200
# Two Han characters make a typical word.
_WORD = regex.compile(r"\p{Han}{1,2}|[[\p{L}\p{N}]--\p{Han}][^\s\p{Han}]*", regex.VERSION1)
# Matches before a word that nearly always begins a phrase. Those listed without a trailing space
# seldom begin a longer word, so the cut need not wait to see where they end.
_SAFE_CUT = regex.compile(
    r"(?<=\p{L})(?= (?:about|and|because|before|from|if|into|since|until|when|which|while"
    r"|with|(?:after|but|who) ))"
)
# The other cut points, best first: before a clause, before a phrase, between words, in Chinese.
_CUT_POINTS = tuple(
    regex.compile(rf"(?r){point}")
    for point in (
        r"(?<=\p{L})(?= (?:and|because|but|if|or|since|so|that|until|when|which|while|who) )",
        r"(?<=\p{L})(?= (?:about|after|at|before|by|for|from|in|into|on|to|with) )"
        r"|(?<=[的了])(?=\p{Han})",
        r"(?<=\p{L})(?= \p{L})",
        r"(?<=\p{Han})(?=\p{Han})|(?=\s)",
    )
)


def split(text: str) -> Iterator[Sentence]:
    """Yields sentences. Each has a letter or digit, and each letter or digit is in exactly one."""
    position = 0
    while found := split_next(text, position):
        sentence, position = found
        yield sentence


def has_words(text: str, position: int = 0) -> bool:
    return word_after(text, position) is not None


def word_after(text: str, position: int) -> int | None:
    """Returns the position of the next letter or digit."""
    return word.start() if (word := _SPEAKABLE.search(text, position)) else None


def split_next(
    text: str, position: int, *, is_whole: bool = True, by_clause: bool = False
) -> tuple[Sentence, int] | None:
    """Returns the first sentence after `position`, and where to look for the next one.

    Unless the text `is_whole`, a sentence is returned only once no further text could change it.
    With `by_clause`, the result is a clause, or a part of a long one.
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
    forced = forced_cut(text, first_word) if by_clause else None
    sentence: Cut | None = None
    position, length = first_word, 0.0
    while sentence is None and length <= _LOOKAHEAD:
        # The bound keeps one giant word from being rescanned for each part that it is cut into.
        bound = min(len(text), position + _LOOKAHEAD + 1)
        found = GAP.search(text, position, bound)
        gap_start = found.start() if found else bound
        gap = GAP.match(text, gap_start)
        gap_end = gap.end() if gap else gap_start
        length += spoken_length(text[position:gap_start])
        if forced and gap_start > forced.due_at:
            return forced.cut
        if length > _LOOKAHEAD:
            break
        if not is_whole and not is_gap_final(text, gap_start, gap_end):
            return None
        if gap_end == len(text):
            sentence = Cut(gap_end, Boundary.SENTENCE)
        elif cut := find_boundary(text, gap_start, gap_end):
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
    length = min(length, _LOOKAHEAD)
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


@dataclass(frozen=True)
class ForcedCut:
    cut: Cut
    due_at: int
    """The cut applies if no clause has ended by this position."""


def forced_cut(text: str, first_word: int) -> ForcedCut | None:
    """Chooses where to cut a first clause that has no punctuation yet, so that speech can start."""
    words = _WORD.finditer(text, first_word, first_word + _CONTEXT_CHARS)
    starts = [word.start() for word in islice(words, MOST_WORDS + 1)]
    if len(starts) > _ENOUGH_WORDS:
        bound = starts[MOST_WORDS] if len(starts) > MOST_WORDS else first_word + _CONTEXT_CHARS
        for found in _SAFE_CUT.finditer(text, starts[_ENOUGH_WORDS] - 1, bound):
            if not needs_next_word(text, point := found.start()):
                return ForcedCut(Cut(point, Boundary.WORD), point)
    if len(starts) <= MOST_WORDS:
        return None
    for pattern in _CUT_POINTS:
        for found in pattern.finditer(text, starts[_FEWEST_WORDS] - 1, starts[-1]):
            point = found.start()
            if point <= starts[-1 - _FEWEST_LEFT] and not needs_next_word(text, point):
                return ForcedCut(Cut(point, Boundary.WORD), starts[-1])
    return ForcedCut(Cut(starts[-1], Boundary.WORD), starts[-1])
