"""Lists a book's chapters, and selects those that the user names."""

import re
from collections.abc import Iterator, Sequence

from serve_app.cli.book.model import Chapter
from serve_app.cli.common import CommandError
from serve_app.speech.planner import expected_audio_s

_RANGE = re.compile(r"([0-9]{1,5})(?:-([0-9]{0,5}))?")


def listing(chapters: Sequence[Chapter], speed: float) -> Iterator[str]:
    yield f"{'':>5}  {'Characters':>10}  {'About':>9}  Title"
    number = total_chars = 0
    total_s = 0.0
    for chapter in chapters:
        if chapter.is_extra:
            yield f"{'':>5}  {chapter.chars:>10,}  {'left out':>9}  {chapter.title}"
            continue
        duration_s = sum(expected_audio_s(block.text, speed) for block in chapter.blocks)
        number, total_chars, total_s = number + 1, total_chars + chapter.chars, total_s + duration_s
        yield f"{number:>5}  {chapter.chars:>10,}  {clock(duration_s):>9}  {chapter.title}"
    yield f"{'':>5}  {total_chars:>10,}  {clock(total_s):>9}  in all"


def selected(written: str | None, count: int) -> list[int]:
    """The chapter numbers in a text such as `1,3-5,9-`, in the book's order."""
    numbers: set[int] = set()
    for part in re.sub(r"\s*[-–]\s*", "-", written or "1-").replace(",", " ").split() or [""]:
        found = _RANGE.fullmatch(part)
        first = int(found[1]) if found else 0
        last = int(found[2] or count) if found and "-" in part else first
        if not 1 <= first <= last <= count:
            raise CommandError(f"--chapters takes numbers from 1 to {count}, such as 1,3-5.")
        numbers.update(range(first, last + 1))
    return sorted(numbers)


def clock(duration_s: float) -> str:
    minutes, seconds = divmod(round(duration_s), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"
