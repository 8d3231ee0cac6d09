"""Reads a book's file with the reader for its format."""

from dataclasses import replace
from pathlib import Path

import typer

from serve_app.cli.book.cover import image_codec, read_cover
from serve_app.cli.book.epub import read_epub
from serve_app.cli.book.markdown import read_markdown
from serve_app.cli.book.model import MAX_CHARS, Book, one_line
from serve_app.cli.book.plain_text import read_plain_text
from serve_app.cli.common import CommandError
from serve_app.cli.files import read_text
from serve_app.settings.documents import check_format, document_text
from serve_app.text.options import TextOptions

_MARKDOWN = (".md", ".markdown", ".mdown", ".mkd")
_OTHER_BOOKS = (".mobi", ".azw", ".azw3", ".kfx", ".fb2", ".html", ".htm", ".xhtml", ".zip")


def read_book(path: Path, depth: int | None, options: TextOptions) -> tuple[Book, TextOptions]:
    """Also returns `options` without the markup that this kind of file does not have."""
    # These remove parts of a chatbot's reply. In a book, the same characters are the author's.
    options = replace(options, reasoning=False, special_tokens=False, stage_directions=False)
    without_tags = replace(options, html=False, strikethrough=False, latex=False)
    suffix = path.suffix.lower()
    if suffix == ".epub":
        return read_epub(path, depth), replace(without_tags, markdown=False, controls=False)
    if suffix in _OTHER_BOOKS:
        raise CommandError(f"{path} is not text, Markdown or EPUB. Convert it to one of those.")
    check_format(path)
    text = document_text(read_text(path, MAX_CHARS), path)
    if suffix in _MARKDOWN:
        return read_markdown(text, path, depth), options
    return read_plain_text(text), without_tags


def with_tags(book: Book, title: str, author: str | None, cover: Path | None) -> Book:
    image = read_cover(cover) if cover else book.cover
    if image is not None and not image_codec(image):
        if cover:
            raise CommandError(f"{cover} is not a JPEG or a PNG.")
        typer.echo("The book's cover is not a JPEG or a PNG. Give another with --cover.", err=True)
        image = None
    return replace(book, title=one_line(title), author=one_line(author or book.author), cover=image)
