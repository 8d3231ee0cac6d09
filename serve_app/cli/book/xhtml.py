"""Reads the text of an EPUB's pages, and the entries of its table of contents.

Both use HTML's parser, because the pages of real books are often not well-formed XML.
"""

from dataclasses import dataclass, field
from html.parser import HTMLParser

import regex

from serve_app.cli.book.model import Block, Kind, paragraph
from serve_app.text.notation import word_set

_Attributes = list[tuple[str, str | None]]
_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_BLOCKS = word_set(
    "address article aside blockquote body caption center dd div dl dt figcaption figure footer "
    "header hgroup hr li main nav ol p pre section table td text th tr ul"
).union(_HEADINGS)
_UNSHOWN = word_set("annotation annotation-xml desc rp rt script style title")
_INLINE = word_set("a span sup")
_MAX_INLINE_DEPTH = 32
_MARK_PARTS = 8
"""An element with more runs of text than this is not a footnote's mark or a page number."""
_NOTE_MARK = regex.compile(r"[\[(（〔]?(?:\d{1,4}|[a-z]|[*†‡§¶①-⑳↩↑\ufe0e]{1,4})[\])）〕]?")
_PAGE_NUMBER = regex.compile(r"(?i)[\[{(]?(?:p(?:age|g|\.)?\.? ?)?[\divxlc]{1,7}[\]})]?")
_NOTE_CLASS = regex.compile(r"noteref|backlink|footnote|fnanchor")
_PAGE_CLASS = regex.compile(r"pagebreak|pagenum|pageno")


@dataclass
class _Inline:
    tag: str
    classes: str
    is_link: bool
    start: int
    """The index of its first run of text."""
    inner: set[str] = field(default_factory=set)


class Page(HTMLParser):
    def __init__(self, source: str) -> None:
        super().__init__()
        self.blocks: list[Block] = []
        self.anchors: dict[str, int] = {"": 0}
        """For each ID, the index of the block that it is in or before."""
        self.headings: list[tuple[int, int]] = []
        """The index and level of each heading."""
        self._runs: list[str] = []
        self._open: list[_Inline] = []
        self._unshown: str | None = None
        self._level = self._linked_chars = 0
        self._is_in_contents = self._keeps_lines = False
        self.feed(source)
        self.close()
        self._end_block()

    def handle_starttag(self, tag: str, attrs: _Attributes) -> None:
        tag, given = tag.rpartition(":")[2], {name: value or "" for name, value in attrs}
        classes = " ".join(given.get(name, "") for name in ("class", "epub:type", "role")).lower()
        if tag in _BLOCKS:
            self._end_block()
        for anchor in (given.get("id"), given.get("name") if tag == "a" else None):
            self.anchors.setdefault(anchor or "", len(self.blocks))
        if tag in _UNSHOWN:
            self._unshown = self._unshown or tag
        elif tag in _HEADINGS:
            self._level = _HEADINGS[tag]
        elif tag == "hr":
            self.blocks.append(Block(Kind.SCENE_BREAK))
        elif tag == "br":
            self._runs.append("\n")
        elif tag == "pre":
            self._keeps_lines = True
        elif tag == "nav" and regex.search("toc|landmarks|page-list", classes):
            self._is_in_contents = True
            self.blocks.append(Block(Kind.EXTRA, "Contents"))
        elif tag == "img" and (self._level or len(given.get("alt", "")) == 1):
            # A picture of a heading, or of a paragraph's first letter.
            self._runs.append(given.get("alt", ""))
        elif tag in _INLINE and len(self._open) < _MAX_INLINE_DEPTH:
            self._open.append(_Inline(tag, classes, "href" in given, len(self._runs)))

    def handle_endtag(self, tag: str) -> None:
        tag = tag.rpartition(":")[2]
        # HTML lets the end tags of a ruby's parts be left out.
        if tag in (self._unshown, "ruby", "head"):
            self._unshown = None
        elif tag in _BLOCKS:
            self._end_block()
            self._level *= tag not in _HEADINGS and tag != "body"
            self._keeps_lines &= tag != "pre"
            if tag == "nav" and self._is_in_contents:
                self._is_in_contents = False
                self.blocks.append(Block(Kind.RESUME))
        elif self._open and self._open[-1].tag == tag:
            self._end_inline(self._open.pop())

    def handle_data(self, data: str) -> None:
        if not self._unshown:
            self._runs.append(data if self._keeps_lines else regex.sub(r"[ \t\r\n]+", " ", data))
            if any(inline.is_link for inline in self._open):
                self._linked_chars += len(data.strip())

    def unknown_decl(self, data: str) -> None:
        if data.startswith("CDATA["):
            self.handle_data(data.removeprefix("CDATA["))

    def _end_inline(self, inline: _Inline) -> None:
        """Removes the element's text if that is a footnote's mark or a page number."""
        traits = inline.inner | {"link" if inline.is_link else inline.tag}
        if self._open:
            self._open[-1].inner |= traits
        if len(self._runs) - inline.start > _MARK_PARTS:
            return
        text = "".join(self._runs[inline.start :]).strip()
        is_set_apart = "sup" in traits or not text.isalnum()
        is_note = _NOTE_CLASS.search(inline.classes) or ("link" in traits and is_set_apart)
        is_page = _PAGE_CLASS.search(inline.classes)
        if (is_note and _NOTE_MARK.fullmatch(text)) or (is_page and _PAGE_NUMBER.fullmatch(text)):
            del self._runs[inline.start :]

    def _end_block(self) -> None:
        lines = (" ".join(line.split()) for line in "".join(self._runs).split("\n"))
        if text := "\n".join(filter(None, lines)):
            kind = Kind.LISTED if 3 * self._linked_chars > len(text) else Kind.PARAGRAPH
            block = paragraph(text, Kind.HEADING if self._level else kind)
            if block.kind is Kind.HEADING:
                self.headings.append((len(self.blocks), self._level))
            self.blocks.append(block)
        self._runs, self._open, self._linked_chars = [], [], 0


@dataclass
class Entry:
    level: int
    title: str = ""
    href: str = ""


class TableOfContents(HTMLParser):
    """Reads EPUB 3's navigation document, or EPUB 2's NCX."""

    def __init__(self, source: str) -> None:
        super().__init__()
        self.entries: list[Entry] = []
        self._level = 0
        self._is_inside = self._is_in_label = False
        self.feed(source)
        self.close()

    def handle_starttag(self, tag: str, attrs: _Attributes) -> None:
        tag, given = tag.rpartition(":")[2], {name: value or "" for name, value in attrs}
        if tag in ("nav", "navmap"):
            self._is_inside = tag == "navmap" or "toc" in given.get("epub:type", "").split()
        elif self._is_inside and tag in ("li", "navpoint"):
            self._level += 1
            self.entries.append(Entry(self._level))
            self._is_in_label = True
        elif self._is_inside and self.entries and tag in ("a", "content"):
            self.entries[-1].href = given.get("href") or given.get("src", "")

    def handle_endtag(self, tag: str) -> None:
        tag = tag.rpartition(":")[2]
        self._is_inside &= tag not in ("nav", "navmap")
        self._is_in_label &= tag not in ("a", "navlabel", "li")
        self._level -= self._is_inside and tag in ("li", "navpoint")

    def handle_data(self, data: str) -> None:
        if self._is_in_label:
            self.entries[-1].title = (self.entries[-1].title + data)[:1000]
