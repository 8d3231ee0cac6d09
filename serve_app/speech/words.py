"""Maps the words that an engine spoke back to the words that the caller wrote."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate
from typing import TypeVar

import regex

from engines.contract import Span, Word, WordPhonemes
from serve_app.speech.events import TimedWord
from serve_app.text.boundaries import spoken_length
from serve_app.text.parsed import ParsedText

SpokenWord = TypeVar("SpokenWord", Word, WordPhonemes)

_WORD = regex.compile(r"\p{Han}|[[\p{L}\p{M}\p{N}'’]--\p{Han}]+", regex.VERSION1)
_LETTER_S = 0.06
"""A typical pace, with the space after a word counted as a letter."""


def estimated_words(spans: Sequence[Span], speed: float) -> list[Word]:
    """Times each word by its length, for a voice that gives no timings."""
    words, at_s = [], 0.0
    for word in _WORD.finditer("".join(span.spoken for span in spans)):
        start_s, at_s = at_s, at_s + (spoken_length(word[0]) + 1) * _LETTER_S / speed
        words.append(Word(*word.span(), start_s, at_s))
    return words


def by_written_word(
    parsed: ParsedText, spans: Sequence[Span], words: Sequence[SpokenWord]
) -> list[tuple[int, int, list[SpokenWord]]]:
    """Each written word's start and end, and the words that it became: "$4.75" becomes five."""
    plain = parsed.plain
    starts = list(accumulate((len(span.spoken) for span in spans), initial=0))

    def origin(offset: int) -> tuple[int, int]:
        span = spans[index := bisect_right(starts, offset) - 1]
        if span.spoken != plain[span.start : span.end]:
            return span.start, span.end
        return (start := span.start + offset - starts[index]), start + 1

    groups: list[tuple[int, int, list[SpokenWord]]] = []
    for word in words:
        left, right = origin(word.start)[0], origin(word.end - 1)[1]
        start, end = parsed.written(left, right)
        # Words that touch are one, as in "MP3", except in a script that has no spaces.
        if groups and start < groups[-1][1] + plain[left - 1 : left + 1].isascii():
            start, _, members = groups.pop()
            members.append(word)
            groups.append((start, end, members))
        else:
            groups.append((start, end, [word]))
    return groups


def as_written(
    parsed: ParsedText, spans: Sequence[Span], words: Sequence[Word], delay_s: float
) -> tuple[TimedWord, ...]:
    """All the words that one token became are timed as that token."""
    return tuple(
        TimedWord(start, end, group[0].start_s + delay_s, group[-1].end_s + delay_s)
        for start, end, group in by_written_word(parsed, spans, words)
    )
