"""Reads an EPUB 2 or 3: its metadata, and its pages in the order of its spine."""

import posixpath
import zlib
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from urllib.parse import unquote
from xml.etree.ElementTree import Element, ParseError, fromstring
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

from serve_app.cli.book.cover import MAX_COVER_BYTES
from serve_app.cli.book.headings import are_chapters
from serve_app.cli.book.model import MAX_CHARS, Block, Book, Kind, one_line
from serve_app.cli.book.xhtml import Page, TableOfContents
from serve_app.cli.common import CommandError

MAX_UNPACKED_BYTES = 100_000_000
"""For the files that are read: the pages and the cover, and no other picture or font."""
_MAX_RATIO, _ANY_RATIO_BYTES = 100, 1_000_000
_FONT_OBFUSCATION = ("http://www.idpf.org/2008/embedding", "http://ns.adobe.com/pdf/enc#RC")
_ENCRYPTION = "META-INF/encryption.xml"

_Starts = dict[str, dict[int, str]]
"""For each page, the index of each block that starts a chapter, and the chapter's title."""


class _Archive:
    def __init__(self, zip_file: ZipFile, path: Path) -> None:
        self._zip, self._path, self._unpacked_bytes = zip_file, path, 0
        self.names = set(zip_file.namelist())

    def error(self, problem: str) -> CommandError:
        return CommandError(f"{self._path} {problem}.")

    def read(self, name: str) -> bytes:
        if name not in self.names:
            raise self.error(f"is not a complete EPUB: it lacks {one_line(name)}")
        info = self._zip.getinfo(name)
        if info.flag_bits & 1:
            raise self.error("is protected by a password")
        if info.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
            raise self.error("is compressed in a way that EPUB does not allow")
        self._unpacked_bytes += info.file_size
        if self._unpacked_bytes > MAX_UNPACKED_BYTES:
            raise self.error(f"unpacks to over {MAX_UNPACKED_BYTES:,} bytes")
        if info.file_size > max(_ANY_RATIO_BYTES, _MAX_RATIO * info.compress_size):
            raise self.error(f"may be a zip bomb: it unpacks to over {_MAX_RATIO} times its size")
        with self._zip.open(info) as file:
            # With a size, no more is unpacked than the archive declares.
            return file.read(info.file_size)

    def text(self, name: str) -> str:
        try:
            text = self.read(name).decode("utf-8-sig")
        except UnicodeDecodeError:
            raise self.error(f"has a file that is not UTF-8: {one_line(name)}") from None
        if "<!ENTITY" in text:
            raise self.error(f"declares an XML entity in {one_line(name)}, which is not allowed")
        return text

    def xml(self, name: str) -> Element:
        try:
            return fromstring(self.text(name).lstrip())
        except ParseError as error:
            raise self.error(f"is damaged: {one_line(name)} is not XML: {error}") from None


def read_epub(path: Path, depth: int | None) -> Book:
    try:
        with ZipFile(path, metadata_encoding="utf-8") as zip_file:
            return _read(_Archive(zip_file, path), depth)
    # HTML's parser raises AssertionError for a malformed declaration.
    except (BadZipFile, zlib.error, EOFError, ValueError, NotImplementedError, AssertionError):
        raise CommandError(f"{path} is damaged, or is not an EPUB.") from None
    except OSError as error:
        raise CommandError(f"Cannot read {path}: {error.strerror}.") from None


def _read(archive: _Archive, depth: int | None) -> Book:
    if _ENCRYPTION in archive.names:
        methods = archive.xml(_ENCRYPTION).iterfind(".//{*}EncryptionMethod")
        if any(method.get("Algorithm") not in _FONT_OBFUSCATION for method in methods):
            raise archive.error("is protected by DRM, so its text cannot be read")
    root = archive.xml("META-INF/container.xml").find(".//{*}rootfile")
    package_name = _resolve("", "" if root is None else root.get("full-path", ""))
    package = archive.xml(package_name)
    items = {item.get("id"): item for item in package.iterfind(".//{*}manifest/{*}item")}
    names = {id: _resolve(package_name, item.get("href", "")) for id, item in items.items()}

    def first_with(attribute: str, word: str) -> str | None:
        found = (id for id, item in items.items() if word in item.get(attribute, "").split())
        return next((names[id] for id in found if names[id] in archive.names), None)

    pages: dict[str, Page] = {}
    non_linear, chars = set(), 0
    for reference in package.iterfind(".//{*}spine/{*}itemref"):
        if (id := reference.get("idref")) not in items:
            raise archive.error(f"is damaged: its manifest lacks {one_line(str(id))}")
        is_markup = items[id].get("media-type", "xml").endswith(("xml", "html"))
        if is_markup and names[id] not in pages:
            pages[names[id]] = page = Page(archive.text(names[id]))
            if (chars := chars + sum(len(block.text) for block in page.blocks)) > MAX_CHARS:
                raise archive.error(f"is over the limit of {MAX_CHARS:,} characters")
            if reference.get("linear") == "no":
                non_linear.add(names[id])

    contents = first_with("properties", "nav")
    contents = contents or first_with("media-type", "application/x-dtbncx+xml")
    starts = _listed_starts(archive, contents, pages, depth) if contents else {}
    if sum(map(len, starts.values())) < 2:
        starts = _heading_starts(pages, depth) or starts or {name: {0: ""} for name in pages}

    def values(field: str) -> list[str]:
        found = package.iterfind(f".//{{http://purl.org/dc/elements/1.1/}}{field}")
        return [one.text.strip() for one in found if one.text]

    book = Book(list(_blocks(pages, starts, non_linear)), author=", ".join(values("creator")))
    book.title, book.language = (next(iter(values(name)), "") for name in ("title", "language"))
    named = package.find(".//{*}meta[@name='cover']")
    cover = first_with("properties", "cover-image")
    cover = cover or (None if named is None else names.get(named.get("content")))
    if cover and cover in archive.names and len(image := archive.read(cover)) <= MAX_COVER_BYTES:
        book.cover = image
    return book


def _resolve(base: str, href: str) -> str:
    """The archive's name for an address in the file `base`."""
    path = unquote(href.partition("#")[0])
    joined = posixpath.join(posixpath.dirname(base), path) if path else base
    return posixpath.normpath(joined).lstrip("/")


def _listed_starts(
    archive: _Archive, contents: str, pages: dict[str, Page], depth: int | None
) -> _Starts:
    entries = TableOfContents(archive.text(contents)).entries
    # An entry that only groups others, such as a part's name, starts where the first of them does.
    for following, entry in pairwise(reversed(entries)):
        entry.href = entry.href or following.href
    outline = [(entry.level, one_line(entry.title)) for entry in entries]
    starts: _Starts = {}
    for entry, is_chapter in zip(entries, are_chapters(outline, depth), strict=True):
        if entry.href and (name := _resolve(contents, entry.href)) in pages:
            index = pages[name].anchors.get(unquote(entry.href.partition("#")[2]), 0)
            # At any level, an entry that has a page to itself is a chapter.
            if is_chapter or (not depth and index == 0 and name not in starts):
                starts.setdefault(name, {}).setdefault(index, entry.title)
    return starts


def _heading_starts(pages: dict[str, Page], depth: int | None) -> _Starts:
    found = [
        (name, index, level, one_line(page.blocks[index].text))
        for name, page in pages.items()
        for index, level in page.headings
    ]
    starts: _Starts = {}
    chosen = are_chapters([(level, title) for _, _, level, title in found], depth)
    for (name, index, _, title), is_chapter in zip(found, chosen, strict=True):
        if is_chapter:
            starts.setdefault(name, {})[index] = title
    return starts


def _blocks(pages: dict[str, Page], starts: _Starts, non_linear: set[str]) -> Iterator[Block]:
    for name, page in pages.items():
        own = starts.get(name, {})
        if name in non_linear:
            yield Block(Kind.EXTRA, own.get(0, ""))
            yield from (block for block in page.blocks if block.kind is not Kind.RESUME)
            yield Block(Kind.RESUME)
            continue
        # An anchor may come after the page's last block.
        for index in range(len(page.blocks) + 1):
            if index in own:
                yield Block(Kind.CHAPTER, own[index])
            yield from page.blocks[index : index + 1]
