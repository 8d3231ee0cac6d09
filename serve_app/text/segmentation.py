"""Splits parsed text into sentences with their style and pauses. No sentence crosses a mark."""

from collections.abc import Iterator
from dataclasses import replace

import regex

from serve_app.text.boundaries import Boundary, find_boundary
from serve_app.text.parsed import ParsedText
from serve_app.text.sentence import Cursor, Sentence
from serve_app.text.splitting import split_next, word_after

_CLOSING = regex.compile(r"(?:[^\S\r\n]{0,8}[\p{Term}\p{Pe}\p{Pf}…](?![0-9])){0,16}")
_CONTEXT_CHARS = 60
_WORDS_BEFORE = regex.compile(r"(?r)(?<!\S)(?:\S*[\p{L}\p{N}#,:] +)+")
_LAST_GAP = regex.compile(r"(?r)[^\p{L}\p{N}\p{M}]*")


def next_sentence(
    parsed: ParsedText, cursor: Cursor, known_chars: int, *, is_whole: bool, by_clause: bool
) -> Sentence | None:
    """Returns the sentence after the cursor, as `split_next` finds it in `plain[:known_chars]`."""
    plain = parsed.plain[:known_chars]
    if (word := word_after(plain, cursor.position)) is None:
        return None
    count = parsed.marks_before(word)
    prior, passage, following = parsed.marks[count - 1], plain, None
    if count < len(parsed.marks) and parsed.marks[count].position < len(plain):
        closing = _CLOSING.match(plain, parsed.marks[count].position)
        assert closing
        passage, following = plain[: closing.end()], word_after(plain, closing.end())
    is_closed = is_whole or following is not None
    if not (found := split_next(passage, cursor.position, is_whole=is_closed, by_clause=by_clause)):
        return None

    sentence, position = found
    boundary, paused_s, has_pause = sentence.boundary, prior.paused_s, False
    if word_after(passage, position) is None:
        marks = parsed.marks[count : parsed.marks_before(following or len(plain) - 1)]
        paused_s = max([paused_s, *(mark.paused_s for mark in marks)])
        has_pause = any(mark.is_pause for mark in marks)
        if following:
            gap = _LAST_GAP.match(plain, sentence.start, following)
            cut = gap and find_boundary(plain, gap.start(), following)
            boundary = max(cut.boundary if cut else Boundary.WORD, *(m.boundary for m in marks))
    return replace(
        sentence,
        boundary=boundary,
        style=prior.style,
        pause_before_s=round(max(prior.paused_s - cursor.paused_s, 0), 3),
        pause_after_s=round(paused_s - prior.paused_s, 3),
        next_cursor=Cursor(position, paused_s),
        has_no_pause=has_pause and paused_s == prior.paused_s,
    )


def all_sentences(parsed: ParsedText) -> Iterator[Sentence]:
    """Yields every sentence of a complete text."""
    cursor, length = Cursor(), len(parsed.plain)
    while sentence := next_sentence(parsed, cursor, length, is_whole=True, by_clause=False):
        yield sentence
        cursor = sentence.next_cursor


def context_chars(parsed: ParsedText, sentence: Sentence) -> int:
    """Counts the characters just before a clause that belong to the same written sentence."""
    prior = parsed.marks[parsed.marks_before(sentence.start) - 1]
    floor = max(sentence.start - _CONTEXT_CHARS, prior.position)
    words = _WORDS_BEFORE.match(parsed.plain, floor, sentence.start)
    return len(words[0]) if words else 0
