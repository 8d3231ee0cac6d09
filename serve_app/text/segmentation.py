"""Cuts a draft into what is spoken at a time, which never spans one of its marks."""

from collections.abc import Iterator
from dataclasses import replace

import regex

from serve_app.text.boundaries import Boundary, judge
from serve_app.text.parsed import ParsedText
from serve_app.text.sentence import Cursor, Sentence
from serve_app.text.splitting import split_next, word_after

_CLOSING = regex.compile(r"(?:[^\S\r\n]{0,8}[\p{Term}\p{Pe}\p{Pf}…](?![0-9])){0,16}")
_CONTEXT_CHARS = 60
_WORDS_BEFORE = regex.compile(r"(?r)(?<!\S)(?:\S*[\p{L}\p{N}#,:] +)+")
_LAST_GAP = regex.compile(r"(?r)[^\p{L}\p{N}\p{M}]*")


def next_sentence(
    parsed: ParsedText, place: Cursor, known_chars: int, *, is_whole: bool, by_clause: bool
) -> Sentence | None:
    """As `split_next`, within so many characters of the plain text."""
    plain = parsed.plain[:known_chars]
    if (word := word_after(plain, place.position)) is None:
        return None
    count = parsed.marks_before(word)
    opener, passage, following = parsed.marks[count - 1], plain, None
    if count < len(parsed.marks) and parsed.marks[count].position < len(plain):
        closing = _CLOSING.match(plain, parsed.marks[count].position)
        assert closing
        passage, following = plain[: closing.end()], word_after(plain, closing.end())
    is_closed = is_whole or following is not None
    if not (found := split_next(passage, place.position, is_whole=is_closed, by_clause=by_clause)):
        return None

    piece, position = found
    boundary, paused_s = piece.boundary, opener.paused_s
    if word_after(passage, position) is None:
        marks = parsed.marks[count : parsed.marks_before(following or len(plain) - 1)]
        paused_s = max([paused_s, *(mark.paused_s for mark in marks)])
        if following:
            gap = _LAST_GAP.match(plain, piece.start, following)
            cut = gap and judge(plain, gap.start(), following)
            boundary = max(cut.boundary if cut else Boundary.WORD, *(m.boundary for m in marks))
    before_s, after_s = max(opener.paused_s - place.paused_s, 0), paused_s - opener.paused_s
    return replace(
        piece,
        boundary=boundary,
        style=opener.style,
        pause_before_s=round(before_s, 3),
        pause_after_s=round(after_s, 3),
        next_cursor=Cursor(position, paused_s),
    )


def all_sentences(parsed: ParsedText) -> Iterator[Sentence]:
    """Of a text that has ended."""
    place = Cursor()
    while sentence := next_sentence(
        parsed, place, len(parsed.plain), is_whole=True, by_clause=False
    ):
        yield sentence
        place = sentence.next_cursor


def context_chars(parsed: ParsedText, sentence: Sentence) -> int:
    """How much of the text just before the cue belongs to the same sentence."""
    opener = parsed.marks[parsed.marks_before(sentence.start) - 1]
    floor = max(sentence.start - _CONTEXT_CHARS, opener.position)
    words = _WORDS_BEFORE.match(parsed.plain, floor, sentence.start)
    return len(words[0]) if words else 0
