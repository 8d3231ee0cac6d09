"""Reads a book in Markdown: its front matter, headings and paragraphs."""

import os
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import Any

import regex
import typer
import yaml

from serve_app.cli.book.cover import read_cover
from serve_app.cli.book.headings import are_chapters
from serve_app.cli.book.model import Block, Book, Kind
from serve_app.cli.book.plain_text import paragraphs, read_plain_text
from serve_app.cli.common import CommandError
from serve_app.cli.subtitles import without_markup
from serve_app.text.options import ALL_ON

_FRONT_MATTER = regex.compile(
    r"(?s)\s*+---[ \t]*\n(?=\s*+(?:#[^\n]*\n\s*+)*+[\w-]+ ?:)(.{0,10000}?)\n(?:---|\.\.\.)[ \t]*\n"
)
_STRUCTURE = regex.compile(
    r"(?m)^ {0,3}(?:"
    r"(?P<fence>`{3,}+(?=[^`\n]*$)|~{3,}+(?=\w*\n.))(?P<info>.*)\n"
    r"(?P<code>(?s:.*?))(?:^ {0,3}(?P=fence).*|\Z)"
    r"|(?P<marks>#{1,6})[ \t]+(?P<title>\S.{0,500})$"
    r"|(?<=\A *|\n[ \t]*\n *)(?P<title>[^\s*=-].{0,200})\n {0,3}(?P<underline>=+|-{2,})[ \t]*$"
    # A comment, and the address of a reference link.
    r"|<!--(?s:.{0,10000}?)-->|\[[^\]^\n]{1,200}\]: +<?(?:https?:|[./#])\S*(?: +\".*\")? *$)"
)
_TITLE_END = regex.compile(r"(?: #+| ?\{[#.-][^{}]*\})\s*$")


def read_markdown(text: str, path: Path, depth: int | None) -> Book:
    front = _FRONT_MATTER.match(text)
    fields = _fields(front[1], path) if front else {}
    text = text[front.end() :] if front else text
    outline = [_heading(found) for found in _STRUCTURE.finditer(text) if found["title"]]
    book = Book(list(_blocks(text, iter(are_chapters(outline, depth)))))
    if len(outline) < 2:
        plain = read_plain_text(text)
        book = plain if sum(block.kind is Kind.CHAPTER for block in plain.blocks) > 1 else book
    if outline and all(level > outline[0][0] for level, _ in outline[1:]):
        book.title = book.top_heading = outline[0][1]
    book.title = fields.get("title") or book.title
    book.author = fields.get("author") or fields.get("authors") or book.author
    book.language = fields.get("lang") or fields.get("language") or book.language
    cover = fields.get("cover") or fields.get("cover-image")
    if cover and os.path.isfile(path.parent / cover):  # noqa: PTH113 (a bad name must not raise)
        book.cover = read_cover(path.parent / cover)
    elif cover:
        typer.echo(f"The cover {cover!r:.80} is not a file. Give one with --cover.", err=True)
    return book


def _fields(written: str, path: Path) -> dict[str, str]:
    def as_text(value: Any) -> str:
        items = value if isinstance(value, list) else [value]
        names = (item.get("name") if isinstance(item, dict) else item for item in items[:20])
        return ", ".join(name for name in names if isinstance(name, str))

    try:
        fields = dict(yaml.load(written, yaml.BaseLoader))
    except (yaml.YAMLError, RecursionError, ValueError):
        message = f"The front matter of {path} is not YAML. Put quotes around a value with a colon."
        raise CommandError(message) from None
    return {name.lower(): as_text(value) for name, value in fields.items()}


def _heading(found: regex.Match[str]) -> tuple[int, str]:
    level = len(found["marks"] or "") or (1 if found["underline"][0] == "=" else 2)
    return level, without_markup(_TITLE_END.sub("", found["title"]), [], ALL_ON)[0].strip()


def _blocks(text: str, is_chapter: Iterator[bool]) -> Iterator[Block]:
    position = 0
    for found in _STRUCTURE.finditer(text):
        yield from paragraphs(text[position : found.start()].split("\n"))
        position = found.end()
        if found["title"]:
            if next(is_chapter):
                yield Block(Kind.CHAPTER, _heading(found)[1])
            yield Block(Kind.HEADING, _TITLE_END.sub("", found["title"]).strip())
        elif fence := found["fence"]:
            # Each paragraph gets its own fence, since they may be spoken in separate requests.
            for has_code, lines in groupby(found["code"].split("\n"), lambda x: bool(x.strip())):
                if has_code:
                    yield Block(Kind.PARAGRAPH, "\n".join([fence + found["info"], *lines, fence]))
    yield from paragraphs(text[position:].split("\n"))
