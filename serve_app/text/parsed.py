"""The result of parsing markup: plain text, its source offsets, and what the markup asked for."""

from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from operator import attrgetter

from serve_app.text.boundaries import Boundary

PLACEHOLDER = "ǂ"
"""Stands for text with a fixed reading. It is a letter, so nothing splits or rewrites it."""
_TOTAL_PAUSE_FACTOR = 30
"""All of a text's pauses together may last this many times the longest one allowed."""


class MarkupError(Exception):
    """The markup is invalid. The message is written for the API's caller."""


@dataclass(frozen=True)
class Style:
    """The voice, language, rate and volume that SSML has set. None means the request's own."""

    voice: str | None = None
    language: str | None = None
    rate: float = 1.0
    volume: float = 1.0


@dataclass(frozen=True)
class Mark:
    """A position at which the markup forces one sentence to end and the next to begin."""

    position: int
    boundary: Boundary = Boundary.WORD
    style: Style = Style()
    """The style of the text that follows."""
    paused_s: float = 0
    """The total of the pauses that the markup asked for, up to and including this mark."""
    is_pause: bool = False
    """Whether this mark asks for a pause, which may be of no length."""


@dataclass(frozen=True)
class Pronunciation:
    text: str
    phonemes: str | None = None
    """If set, these phonemes are said instead of the text."""
    interpret_as: str | None = None
    format: str | None = None
    """`interpret_as` and `format` are the attributes of SSML's `say-as`."""
    pinyin: str | None = None
    """The syllables with their tone numbers, if `phonemes` was converted from pinyin."""
    is_verbatim: bool = False
    """Whether the engine gets the text with no normalisation, and the phonemes unconverted."""


@dataclass(frozen=True)
class FixedReading:
    """A range of the plain text whose reading is given, so the normalisation rules skip it."""

    start: int
    end: int
    pronunciation: Pronunciation


class ParsedText:
    """Plain text, and where each of its characters came from in the written (source) text.

    Only trailing spaces are ever removed. Positions index the plain text unless named "written".
    """

    def __init__(self, longest_pause_s: float) -> None:
        self.marks = [Mark(0)]
        self.fixed: list[FixedReading] = []
        self._longest_pause_s = longest_pause_s
        self._parts: list[str] = []
        self._written_starts, self._written_ends = array("L"), array("L")

    @property
    def plain(self) -> str:
        if len(self._parts) > 1:
            self._parts = ["".join(self._parts)]
        return self._parts[0] if self._parts else ""

    @property
    def style(self) -> Style:
        return self.marks[-1].style

    def tail(self, length: int = 1) -> str:
        """Returns the last characters of the plain text, without joining all of it."""
        return "".join(part[-length:] for part in self._parts[-length:])[-length:]

    def trim_spaces(self) -> None:
        """Removes trailing spaces, except the one that holds the last mark's position."""
        kept = self.marks[-1].position + 1
        while self.tail() == " " and len(self._written_starts) > kept:
            self._append(self._parts.pop()[:-1])
            self._written_starts.pop()
            self._written_ends.pop()

    def _append(self, plain: str) -> None:
        if plain:
            self._parts.append(plain)

    def copy(self, text: str, start: int, end: int) -> None:
        self._append(text[start:end])
        self._written_starts.extend(range(start, end))
        self._written_ends.extend(range(start + 1, end + 1))

    def put(self, plain: str, start: int, end: int) -> None:
        """Appends `plain` in place of the written text from `start` to `end`."""
        self._append(plain)
        self._written_starts.extend([start] * len(plain))
        self._written_ends.extend([end] * len(plain))

    def fix(self, pronunciation: Pronunciation, start: int, end: int, covers: int = 0) -> None:
        """Appends a fixed reading, which also replaces the last `covers` characters' reading."""
        position = len(self._written_starts)
        length = max(len(pronunciation.phonemes or pronunciation.text), 1)
        self.fixed.append(FixedReading(position - covers, position + length, pronunciation))
        self.put(PLACEHOLDER * length, start, end)

    def mark(
        self,
        start: int,
        end: int,
        boundary: Boundary = Boundary.WORD,
        style: Style | None = None,
        pause_s: float | None = None,
    ) -> None:
        is_pause, pause_s = pause_s is not None, pause_s or 0
        paused_s, longest_s = self.marks[-1].paused_s + pause_s, self._longest_pause_s
        if pause_s > longest_s or paused_s > _TOTAL_PAUSE_FACTOR * longest_s:
            raise MarkupError(
                f"A pause may last at most {longest_s:g} s, "
                f"and all of a text's pauses together {_TOTAL_PAUSE_FACTOR * longest_s:g} s."
            )
        position = len(self._written_starts)
        self.marks.append(Mark(position, boundary, style or self.style, paused_s, is_pause))
        self.put(" ", start, end)

    def passages(self, start: int, end: int) -> Iterator[tuple[Style, int, int]]:
        """Yields the style, start and end of each stretch of text between two marks."""
        marks = self.marks[self.marks_before(start) - 1 : self.marks_before(end)]
        edges = pairwise([start, *(mark.position for mark in marks[1:]), end])
        return ((mark.style, *extent) for mark, extent in zip(marks, edges, strict=True))

    def marks_before(self, position: int) -> int:
        """Counts the marks at or before the position."""
        return bisect_right(self.marks, position, key=attrgetter("position"))

    def fixed_within(self, start: int, end: int) -> list[FixedReading]:
        """Returns the fixed readings clipped to the range. One that began earlier is silent."""
        first = bisect_right(self.fixed, start, key=attrgetter("end"))
        within = self.fixed[first : bisect_left(self.fixed, end, key=attrgetter("start"))]
        return [
            replace(one, end=min(one.end, end))
            if one.start >= start
            else FixedReading(start, min(one.end, end), Pronunciation(""))
            for one in within
        ]

    def written(self, start: int, end: int) -> tuple[int, int]:
        """Converts a range of the plain text to the written text. `plain_of` is the inverse."""
        return self._written_starts[start], self._written_ends[end - 1]

    def plain_of(self, written_start: int, written_end: int) -> tuple[int, int]:
        starts = self._written_starts
        return bisect_left(starts, written_start), bisect_left(starts, written_end)

    def written_with_markup(self, start: int, end: int, written_chars: int) -> tuple[int, int]:
        """Like `written`, but includes adjacent markup, so the rest still parses by itself."""
        left, right = self.written(start, end)
        before = self._written_ends[start - 1] if start else 0
        after = self._written_starts[end] if end < len(self._written_starts) else written_chars
        return min(left, before), max(right, after)
