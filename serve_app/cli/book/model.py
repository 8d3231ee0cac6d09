"""A book as the readers give it, and how its blocks of text are grouped into chapters."""

import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from itertools import chain, pairwise

import regex

from serve_app.cli.book.headings import CONTENTS
from serve_app.cli.common import CommandError
from serve_app.text.splitting import has_words

MAX_CHARS = 20_000_000
MAX_CHAPTERS = 10_000
_MAX_TITLE_CHARS = 200
_GUTENBERG = regex.compile(r"(?i)\*{3} ?(START|END) OF TH(?:E|IS) PROJECT GUTENBERG")
_LICENCE = "Project Gutenberg's notice"
_ORNAMENT = regex.compile(r"[\s*＊#~_=+\-–—•·◆◇●○■□★☆※§⁂∗❦❧✦✧♦\\]+|<hr ?/?>")


class Kind(Enum):
    CHAPTER = auto()
    """Starts a chapter. The text is its title, and is not spoken."""
    EXTRA = auto()
    """Starts a part that is left out unless it is asked for, such as a licence."""
    RESUME = auto()
    """Ends such a part. What follows belongs to the chapter before it."""
    HEADING = auto()
    PARAGRAPH = auto()
    LISTED = auto()
    """A paragraph that is a link or a list item, and so may be part of a contents list."""
    SCENE_BREAK = auto()


@dataclass(frozen=True, slots=True)
class Block:
    kind: Kind
    text: str = ""


@dataclass
class Chapter:
    title: str
    blocks: list[Block] = field(default_factory=list)
    is_extra: bool = False
    is_continuation: bool = False

    @property
    def chars(self) -> int:
        return sum(len(block.text) for block in self.blocks)


@dataclass
class Book:
    blocks: list[Block]
    title: str = ""
    author: str = ""
    language: str | None = None
    cover: bytes | None = None
    top_heading: str = ""
    """A heading above all the others. It names the book, even if the title tag differs."""


def paragraph(text: str, kind: Kind = Kind.PARAGRAPH) -> Block:
    """A row of ornaments, such as `* * *`, is a scene break."""
    return Block(Kind.SCENE_BREAK) if _ORNAMENT.fullmatch(text) else Block(kind, text)


def one_line(text: str) -> str:
    """Makes a title safe to show in a terminal or a tag."""
    return " ".join(regex.sub(r"[\p{Cc}\p{Cs}]", " ", text).split())[:_MAX_TITLE_CHARS]


def chapters_of(book: Book, *, with_extras: bool = False) -> list[Chapter]:
    """Every block that has a word is in exactly one chapter."""
    chapters = [main := Chapter("")]
    current, is_after_end = main, False
    for block in _with_contents_marked(book.blocks):
        edge = _GUTENBERG.match(block.text)
        if edge and edge[1].upper() == "START":
            before = [one for chapter in chapters for one in chapter.blocks]
            chapters = [Chapter(_LICENCE, [*before, block], is_extra=True), main := Chapter("")]
            current, is_after_end = main, False
        elif edge:
            chapters.append(current := Chapter(_LICENCE, [block], is_extra=True))
            is_after_end = True
        elif block.kind not in (Kind.CHAPTER, Kind.EXTRA, Kind.RESUME):
            current.blocks.append(block)
        elif is_after_end:
            continue
        elif block.kind is Kind.CHAPTER:
            chapters.append(main := Chapter(one_line(block.text)))
            current = main
        elif block.kind is Kind.EXTRA:
            chapters.append(current := Chapter(one_line(block.text), is_extra=True))
        elif current is not main:
            chapters.append(main := Chapter("", is_continuation=True))
            current = main
    chapters = chapters if with_extras else _rejoined(chapters)
    chapters = [c for c in chapters if any(has_words(block.text) for block in c.blocks)]
    chapters = _without_fragments(chapters, book.top_heading or book.title)
    for chapter in chapters:
        chapter.is_extra &= not with_extras
    return _titled(chapters, book.title)


def _rejoined(chapters: list[Chapter]) -> list[Chapter]:
    """Returns the text that follows an extra to the chapter that the extra interrupted."""
    joined: list[Chapter] = []
    last = None
    for chapter in chapters:
        if last and chapter.is_continuation:
            last.blocks += chapter.blocks
        else:
            joined.append(chapter)
            last = last if chapter.is_extra else chapter
    return joined


def _without_fragments(chapters: list[Chapter], book_title: str) -> list[Chapter]:
    """Joins the book's title to the chapter after it, and extras that have the same title."""
    joined: list[Chapter] = []
    for chapter in chapters:
        last = joined[-1] if joined else Chapter("")
        is_title = len(last.blocks) == 1 and last.blocks[0].text.lower() == book_title.lower()
        if last.is_extra and chapter.is_extra and last.title == chapter.title:
            last.blocks += chapter.blocks
        elif is_title and len(joined) == 1 and not (last.is_extra or chapter.is_extra):
            joined[-1] = replace(chapter, blocks=last.blocks + chapter.blocks)
        else:
            joined.append(chapter)
    return joined


def _titled(chapters: list[Chapter], book_title: str) -> list[Chapter]:
    if len(chapters) > MAX_CHAPTERS:
        raise CommandError(f"The book has over {MAX_CHAPTERS:,} chapters.")
    opening = next((chapter for chapter in chapters if not chapter.is_extra), None)
    for chapter in chapters:
        if not chapter.title:
            first = next(block for block in chapter.blocks if has_words(block.text))
            opening_words = one_line(textwrap.wrap(first.text[:200].strip(), 60)[0])
            chapter.title = book_title if chapter is opening else opening_words
    return chapters


def _with_contents_marked(blocks: Sequence[Block]) -> Iterator[Block]:
    """Marks a "Contents" heading and the links below it as an extra."""
    is_in_contents = False
    for block, following in pairwise(chain(blocks, [Block(Kind.RESUME)])):
        if is_in_contents and block.kind is not Kind.LISTED:
            is_in_contents = False
            yield Block(Kind.RESUME)
        is_text = block.kind in (Kind.HEADING, Kind.PARAGRAPH)
        if is_text and following.kind is Kind.LISTED and CONTENTS.fullmatch(block.text):
            is_in_contents = True
            yield Block(Kind.EXTRA, "Contents")
        yield block
