"""Reads a batch's file of texts, and names each item's audio file safely for any system."""

import unicodedata
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import regex
import typer

from engines.contract import Delivery
from serve_app.audio.formats import AudioFormat, format_of
from serve_app.cli.common import CommandError
from serve_app.settings.documents import check_format, document_text
from serve_app.settings.tables import Layout, read_text, validate_row
from serve_app.speech.request import SpeechRequest
from serve_app.speech.rows import SYNONYMS, Sound, read_sound_rows

MAX_ITEMS = 100_000
MAX_FILE_BYTES = 50_000_000
_SYNONYMS = SYNONYMS | dict.fromkeys(("file", "filename", "file_name"), "name")
_MAX_BYTES = 120
_SLUG_CHARS = 30
_UNSAFE = regex.compile(r"[^\p{L}\p{M}\p{N}_.-]+")
_DEVICE = regex.compile(r"(?i)^(?:con|prn|aux|nul|(?:com|lpt)[0-9¹²³])(?=\.|$)")
"""Windows opens a device for these, whatever the extension."""


@dataclass(frozen=True)
class Item:
    file: str
    request: SpeechRequest
    place: str


class _Row(Sound):
    text: str
    name: str | None = None
    instructions: str | None = None


_LAYOUT = Layout(
    "text",
    (*_Row.model_fields, "id"),
    _SYNONYMS,
    limit_bytes=MAX_FILE_BYTES,
    refuses_misspelt=False,
)


def read_items(path: Path, defaults: Sound, *, whole: bool = False) -> list[Item]:
    """Every row is checked before any is spoken."""
    warn = partial(typer.echo, err=True)
    items: dict[str, Item] = {}
    for number, place, fields in [_whole(path)] if whole else read_sound_rows(path, _LAYOUT, warn):
        if number > MAX_ITEMS:
            raise CommandError(f"{path} has over {MAX_ITEMS:,} items.")
        given = defaults.model_dump(exclude={"format"}) | {"name": fields.pop("id", None)} | fields
        item = _item(validate_row(_Row, given, f"{path}, {place}"), defaults, number, place)
        # Windows and macOS do not tell names apart by case.
        if (first := items.setdefault(item.file.casefold(), item)) is not item:
            raise CommandError(f"{path}: {first.place} and {place} would both be {item.file}.")
    if not items:
        raise CommandError(f"{path} has no texts.")
    return list(items.values())


def _item(row: _Row, defaults: Sound, number: int, place: str) -> Item:
    name, format = row.name or "", defaults.format or AudioFormat.WAV
    stem, dot, extension = name.rpartition(".")
    with suppress(ValueError):
        if dot:
            name, format = stem, format_of(extension)
    request = row.request(row.text, row.format or format)
    file = f"{safe(name) or numbered(number, row.text)}.{request.format}"
    return Item(file, replace(request, delivery=Delivery(row.instructions)), place)


def _whole(path: Path) -> tuple[int, str, dict[str, str]]:
    check_format(path)
    text = document_text(read_text(path, MAX_FILE_BYTES), path)
    return 1, "the text", {"text": text, "name": path.stem}


def safe(name: str) -> str:
    """Returns the name without its unsafe characters, which may leave nothing."""
    plain = _UNSAFE.sub("-", unicodedata.normalize("NFC", name)).lstrip(".-")
    short = plain.encode()[:_MAX_BYTES].decode(errors="ignore").rstrip(".-")
    return _DEVICE.sub(r"\g<0>_", short)


def numbered(number: int, text: str) -> str:
    return safe(f"{number:04}-{safe(text[:_SLUG_CHARS].lower().replace('.', ' '))}")
