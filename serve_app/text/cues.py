"""Cuts a draft into what is spoken at a time, which never spans one of its marks."""

from collections.abc import Iterator
from dataclasses import dataclass

import regex

from serve_app.text.boundaries import Boundary, judge
from serve_app.text.draft import Draft, Style
from serve_app.text.splitting import next_piece, word_after

_CLOSING = regex.compile(r"(?:[^\S\r\n]{0,8}[\p{Term}\p{Pe}\p{Pf}…](?![0-9])){0,16}")
_CONTEXT_CHARS = 60
_WORDS_BEFORE = regex.compile(r"(?r)(?<!\S)(?:\S*[\p{L}\p{N}#,:] +)+")
_LAST_GAP = regex.compile(r"(?r)[^\p{L}\p{N}\p{M}]*")


@dataclass(frozen=True)
class Place:
    """How far the speaking has come."""

    position: int = 0
    paused_s: float = 0


@dataclass(frozen=True)
class Cue:
    start: int
    end: int
    boundary: Boundary
    style: Style
    pause_before_s: float
    pause_after_s: float
    """If the text asks for one, it replaces the boundary's."""
    leads_to: Place


def next_cue(
    draft: Draft, place: Place, known_chars: int, *, is_whole: bool, hurry: bool
) -> Cue | None:
    """As `next_piece`, within so many characters of the plain text."""
    plain = draft.plain[:known_chars]
    if (word := word_after(plain, place.position)) is None:
        return None
    count = draft.marks_before(word)
    opener, passage, following = draft.marks[count - 1], plain, None
    if count < len(draft.marks) and draft.marks[count].position < len(plain):
        closing = _CLOSING.match(plain, draft.marks[count].position)
        assert closing
        passage, following = plain[: closing.end()], word_after(plain, closing.end())
    is_closed = is_whole or following is not None
    if not (found := next_piece(passage, place.position, is_whole=is_closed, hurry=hurry)):
        return None

    piece, position = found
    boundary, paused_s = piece.boundary, opener.paused_s
    if word_after(passage, position) is None:
        marks = draft.marks[count : draft.marks_before(following or len(plain) - 1)]
        paused_s = max([paused_s, *(mark.paused_s for mark in marks)])
        if following:
            gap = _LAST_GAP.match(plain, piece.start, following)
            cut = gap and judge(plain, gap.start(), following)
            boundary = max(cut.boundary if cut else Boundary.WORD, *(m.boundary for m in marks))
    before_s, after_s = max(opener.paused_s - place.paused_s, 0), paused_s - opener.paused_s
    pauses_s = round(before_s, 3), round(after_s, 3)
    return Cue(piece.start, piece.end, boundary, opener.style, *pauses_s, Place(position, paused_s))


def all_cues(draft: Draft) -> Iterator[Cue]:
    """Of a text that has ended."""
    place = Place()
    while cue := next_cue(draft, place, len(draft.plain), is_whole=True, hurry=False):
        yield cue
        place = cue.leads_to


def context_chars(draft: Draft, cue: Cue) -> int:
    """How much of the text just before the cue belongs to the same sentence."""
    opener = draft.marks[draft.marks_before(cue.start) - 1]
    floor = max(cue.start - _CONTEXT_CHARS, opener.position)
    words = _WORDS_BEFORE.match(draft.plain, floor, cue.start)
    return len(words[0]) if words else 0
