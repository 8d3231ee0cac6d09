"""Reads a book in plain text, finding its chapters by the look of their headings."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import regex

from serve_app.cli.book.headings import CONTENTS, LABELLED, NUMBERED
from serve_app.cli.book.model import Block, Book, Kind, paragraph
from serve_app.text.notation import word_set

_HEADING_CHARS = 100
_FULL_LINE_CHARS = 55
"""A wrapped paragraph's lines are longer than this, but for its last."""
_WRAPPED_CHARS = 130
"""Nobody wraps lines this long."""
_HEADER_CHARS = 3000
_ENTRY_LINES = 8
"""The most lines that a contents list may have between two headings."""
_ENDS_SENTENCE = regex.compile(r"(?r)[\p{Sentence_Terminal}…\"”’」』]\s*")
_PAGE_NUMBER = regex.compile(r"(?r)(?:\s\s|\. ?\. ?|\t)(?:\d{1,4}|PAGE)\s*")
_LIST_ITEM = regex.compile(r"(?:[-*+]|(?:\d{1,4}|[IVXLC]{1,8})\.)\s|\[[^\]]*\]\(")
_SMALL_WORDS = word_set(
    "a an and as at by for from her his in into is its of on or the their to upon with"
)
_FIELD = r"(?m)^(?:{})[:：] *(\S.*)"


@dataclass(frozen=True)
class _Heading:
    start: int
    end: int
    """The heading is `lines[start:end]`."""
    word: str
    number: str
    title: str


def read_plain_text(text: str) -> Book:
    title, author, language = (
        found[1].strip() if (found := regex.search(_FIELD.format(n), text[:_HEADER_CHARS])) else ""
        for n in ("Title|书名", "Author|作者", "Language")
    )
    return Book(list(_blocks(text.split("\n"))), title, author, language or None)


def paragraphs(lines: Iterable[str]) -> Iterator[Block]:
    """The line ends inside a paragraph are kept. The pipeline tells wrapping from verse."""
    held: list[str] = []
    for line in lines:
        text = line.strip()
        is_break = bool(text) and paragraph(text).kind is Kind.SCENE_BREAK
        if held and (not text or is_break or _ends_paragraph(held[-1]) or line[0] == "\u3000"):
            yield _paragraph_of(held)
            held = []
        if is_break:
            yield Block(Kind.SCENE_BREAK)
        elif text:
            held.append(text)
    if held:
        yield _paragraph_of(held)


def _ends_paragraph(line: str) -> bool:
    """For a text with a paragraph on each line, as Chinese and Japanese books have."""
    is_unwrapped = len(line) > _WRAPPED_CHARS and _ENDS_SENTENCE.match(line)
    return bool(is_unwrapped or line.rstrip("”’」』").endswith(("。", "！", "？")))


def _paragraph_of(lines: Sequence[str]) -> Block:
    is_listed = _LIST_ITEM.match(lines[0]) or _PAGE_NUMBER.match(lines[0])
    return Block(Kind.LISTED if is_listed else Kind.PARAGRAPH, "\n".join(lines))


def _blocks(lines: Sequence[str]) -> Iterator[Block]:
    headings = list(_headings(lines, LABELLED))
    if sum(bool(heading.number) for heading in headings) < 2:
        numbered = list(_headings(lines, NUMBERED))
        headings = sorted(headings + numbered * (len(numbered) > 1), key=lambda one: one.start)
    last_start = {(one.word, one.number): one.start for one in headings}
    position = index = 0
    while index < len(headings):
        heading = headings[index]
        title_line = _contents_title(lines, position, heading.start)
        entries = _contents(lines, headings, index, last_start, title_line is not None)
        start = title_line if entries and title_line is not None else heading.start
        if entries:
            yield from paragraphs(lines[position:start])
            position = entries[-1].end
            yield Block(Kind.EXTRA, "Contents")
            yield from paragraphs(lines[start:position])
            yield Block(Kind.RESUME)
        elif start >= position and not _has_page_number(lines[start]):
            yield from paragraphs(lines[position:start])
            position = heading.end
            yield Block(Kind.CHAPTER, heading.title)
            written = (" ".join(line.split()) for line in lines[start:position])
            yield Block(Kind.HEADING, "\n".join(filter(None, written)))
        index += len(entries) or 1
    yield from paragraphs(lines[position:])


def _headings(lines: Sequence[str], pattern: regex.Pattern[str]) -> Iterator[_Heading]:
    def match(number: int) -> regex.Match[str] | None:
        line = " ".join(lines[number].split()).strip("#_* ") if number < len(lines) else ""
        return pattern.fullmatch(line) if 0 < len(line) <= _HEADING_CHARS else None

    def is_blank(number: int) -> bool:
        return not 0 <= number < len(lines) or not lines[number].strip()

    previous_end = 0
    for number, line in enumerate(lines):
        if not (found := match(number)):
            continue
        if pattern is NUMBERED and not (is_blank(number - 1) and is_blank(number + 1)):
            continue
        is_wrapped = found["word"].isascii() and not (is_blank(number + 1) or match(number + 1))
        if is_wrapped and len(line) > _FULL_LINE_CHARS and lines[number + 1][:1].islower():
            continue
        # With no blank line above it, it may be the middle of a wrapped sentence.
        is_apart = is_blank(number - 1) or number == previous_end or not found["word"].isascii()
        above = lines[number - 1]
        if not (is_apart or CONTENTS.fullmatch(above) or _stands_alone(above, found[0])):
            continue
        title, previous_end = found[0], number + 1
        below = _text_line(lines, range(number + 1, min(number + 4, len(lines))))
        if below and found["number"] and not found["title"] and not match(below):
            subtitle = lines[below].strip()
            if _is_title(subtitle) and (is_blank(below + 1) or match(below + 1)):
                title, previous_end = f"{title} {subtitle.strip('_*')}", below + 1
        label = found["word"].lower(), (found["number"] or "").lower()
        yield _Heading(number, previous_end, *label, title)


def _stands_alone(above: str, line: str) -> bool:
    """For a text that has no blank lines, or whose title is directly above its first heading."""
    is_after_end = _ENDS_SENTENCE.match(above) or len(above) < _FULL_LINE_CHARS
    return bool(is_after_end) and line[0].isupper() and (line.isupper() or line[-1] not in ".,")


def _is_title(line: str) -> bool:
    words = line.split()
    is_title_case = all(word[0].isupper() or word in _SMALL_WORDS for word in words)
    is_sentence = not (line[-1].isalnum() or line.isupper() or (is_title_case and words[1:]))
    is_dialogue = ":" in line or "：" in line
    return len(line) <= _HEADING_CHARS and not (is_sentence or is_dialogue)


def _has_page_number(heading: str) -> bool:
    """Such a line is in a contents list. In "CHAPTER  1", the number is the chapter's."""
    return bool(_PAGE_NUMBER.match(heading)) and len(heading.split()) > 2


def _text_line(lines: Sequence[str], numbers: range) -> int | None:
    return next((number for number in numbers if lines[number].strip()), None)


def _contents_title(lines: Sequence[str], start: int, end: int) -> int | None:
    """The line that says "Contents", if there is one shortly before `end`."""
    numbers = range(end - 1, max(start, end - _ENTRY_LINES) - 1, -1)
    return next((number for number in numbers if CONTENTS.fullmatch(lines[number])), None)


def _contents(
    lines: Sequence[str],
    headings: Sequence[_Heading],
    first: int,
    last_start: dict[tuple[str, str], int],
    is_titled: bool,
) -> list[_Heading]:
    """The entries of a contents list: headings that have no text below them, and come again."""
    run = [opening := headings[first]]
    for index in range(first + 1, len(headings)):
        heading = headings[index]
        between = sum(bool(line.strip()) for line in lines[run[-1].end : heading.start])
        is_repeat = (heading.word, heading.number) == (opening.word, opening.number)
        if is_repeat or between > _ENTRY_LINES * is_titled:
            break
        if last_start[heading.word, heading.number] == heading.start and heading.number:
            break
        run.append(heading)
    while run and last_start[run[-1].word, run[-1].number] <= run[-1].start:
        run.pop()
    # "BOOK II" and then "CHAPTER I" are real headings, though both may come again.
    return run if len({heading.word for heading in run}) < len(run) else []
