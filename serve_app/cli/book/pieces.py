"""Divides a chapter into pieces. A piece is one request, and the most that a kill can lose."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import regex

from serve_app.cli.book.headings import with_spoken_number
from serve_app.cli.book.model import Chapter, Kind
from serve_app.cli.book.speakers import turns
from serve_app.text.boundaries import spoken_length
from serve_app.text.splitting import has_words, split

PIECE_LENGTH = 1000
"""By `spoken_length`. It is about a minute of speech."""
_MOST_PAUSES = 20
"""A request may hold 30 pauses of the greatest length."""
SENTENCE_PAUSE_S, PARAGRAPH_PAUSE_S, CHAPTER_PAUSE_S = 0.4, 0.7, 2.5
_PAUSE = regex.compile(r"(?i)[\[{] ?pause|<break")
_UNCUTTABLE = regex.compile(
    r"(?is)<(phoneme|sub|say-as|spell)\b.{0,400}?</\1>|<[^<>]{1,400}>"
    r"|\[[^\[\]]{0,200}\](?:\([^()]{0,400}\))?"
)
_LASTING_TAG = regex.compile(r"(?i)<(?P<closing>/)?(?:voice|lang|prosody)\b[^<>]{0,400}(?<!/)>")
_MAX_OPEN_TAGS = 17
"""One more than the pipeline allows, so that it refuses the text."""
_LAST_SPACE = regex.compile(r"(?r)\s")


@dataclass(frozen=True, slots=True)
class Piece:
    text: str
    speaker: str | None
    pause_s: float
    """The silence after it."""


@dataclass(frozen=True)
class Divider:
    voices: Mapping[str, str]
    """By speaker."""
    limit_chars: int
    scene_pause_s: float
    speed: float
    has_controls: bool

    def pieces(self, chapter: Chapter) -> list[Piece]:
        pieces: list[Piece] = []
        is_full = True
        for block, speaker in turns(chapter.blocks, self.voices):
            if block.kind is Kind.SCENE_BREAK and pieces:
                pieces[-1], is_full = replace(pieces[-1], pause_s=self.scene_pause_s), True
            written = with_spoken_number(block.text) if block.kind is Kind.HEADING else block.text
            for text, ends_paragraph in self._parts(written):
                pause_s = (PARAGRAPH_PAUSE_S if ends_paragraph else SENTENCE_PAUSE_S) / self.speed
                is_open = not is_full and pieces[-1].speaker == speaker
                if is_open and self._fits(joined := f"{pieces[-1].text}\n\n{text}"):
                    pieces[-1] = Piece(joined, speaker, pause_s)
                elif has_words(text):
                    pieces.append(Piece(text, speaker, pause_s))
                    # Markup that a cut left open must not reach the next paragraph.
                    is_full = text != written.strip()
        if pieces:
            pieces[-1] = replace(pieces[-1], pause_s=CHAPTER_PAUSE_S)
        return list(_with_tags_reopened(pieces)) if self.has_controls else pieces

    @property
    def _length(self) -> int:
        # Half, to leave room for the tags that are opened again.
        return max(1, min(PIECE_LENGTH, self.limit_chars // 2))

    def _fits(self, text: str) -> bool:
        return spoken_length(text) <= self._length and len(_PAUSE.findall(text)) <= _MOST_PAUSES

    def _parts(self, text: str) -> Iterator[tuple[str, bool]]:
        """Cuts a long paragraph between sentences. Also yields whether each part is the last."""
        position = 0
        while position < len(text):
            window = text[position : position + 2 * self._length]
            cut = len(window) if self._fits(window) else self._cut(window)
            position += cut
            yield window[:cut].strip(), position == len(text)

    def _cut(self, window: str) -> int:
        whole = [found.span() for found in _UNCUTTABLE.finditer(window)]
        sentence_ends = [sentence.end for sentence in split(window)][-2::-1]
        spaces = (found.end() for found in _LAST_SPACE.finditer(window))
        for cuts in (sentence_ends, spaces, range(self._length, 0, -1)):
            for cut in cuts:
                if self._fits(window[:cut]) and not any(a < cut < b for a, b in whole):
                    return cut
        return whole[0][1] if whole else 1


def _with_tags_reopened(pieces: list[Piece]) -> Iterator[Piece]:
    """Begins each piece with the SSML tags that the one before left open."""
    still_open: list[str] = []
    for piece in pieces:
        yield replace(piece, text="".join(still_open) + piece.text)
        for tag in _LASTING_TAG.finditer(piece.text):
            still_open = still_open[:-1] if tag["closing"] else [*still_open, tag[0]]
            del still_open[_MAX_OPEN_TAGS:]
