"""Reads a batch's file of texts, and names each item's audio file safely for any system."""

import unicodedata
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import regex
import typer
from pydantic_core import from_json

from engines.contract import Delivery
from serve_app.audio.formats import AudioFormat, format_of
from serve_app.cli.common import CommandError
from serve_app.settings.tables import (
    Rows,
    field_name,
    read_lines,
    read_table,
    read_text,
    validate_row,
)
from serve_app.speech.request import SpeechRequest
from serve_app.speech.rows import SYNONYMS, Sound

MAX_ITEMS = 100_000
MAX_FILE_BYTES = 50_000_000
_SYNONYMS = SYNONYMS | {"speaker": "voice", "lang": "language"}
_SYNONYMS |= dict.fromkeys(("file", "filename", "file_name"), "name")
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


def read_items(path: Path, defaults: Sound, *, whole: bool = False) -> list[Item]:
    """Every row is checked before any is spoken."""
    readers = {".csv": _table, ".tsv": _table, ".jsonl": _json_lines, ".ndjson": _json_lines}
    read = _whole if whole else readers.get(path.suffix.lower(), _lines)
    items: dict[str, Item] = {}
    ignored: dict[str, None] = {}
    for number, (place, fields) in enumerate(read(path), 1):
        if number > MAX_ITEMS:
            raise CommandError(f"{path} has over {MAX_ITEMS:,} items.")
        if "name" not in fields and "id" in fields:
            fields["name"] = fields.pop("id")
        known = {name: value for name, value in fields.items() if name in _Row.model_fields}
        ignored |= dict.fromkeys(fields.keys() - known)
        given = defaults.model_dump(exclude={"format"}) | known
        item = _item(validate_row(_Row, given, f"{path}, {place}"), defaults, number, place)
        # Windows and macOS do not tell names apart by case.
        if (first := items.setdefault(item.file.casefold(), item)) is not item:
            raise CommandError(f"{path}: {first.place} and {place} would both be {item.file}.")
    if not items:
        raise CommandError(f"{path} has no texts.")
    if ignored:
        unused = ", ".join(repr(name[:40]) for name in sorted(ignored)[:10])
        typer.echo(f"Ignoring {unused}. The fields are {', '.join(_Row.model_fields)}.", err=True)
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


def _whole(path: Path) -> Rows:
    yield "the text", {"text": read_text(path, MAX_FILE_BYTES), "name": path.stem}


def _lines(path: Path) -> Rows:
    if path.suffix.lower() in (".json", ".xls", ".xlsx", ".yaml", ".yml"):
        raise CommandError(f"Save {path} as CSV, or as JSON lines in a .jsonl file.")
    return read_lines(path, MAX_FILE_BYTES)


def _table(path: Path) -> Rows:
    return read_table(path, "text", _SYNONYMS, MAX_FILE_BYTES, strict=True)


def _json_lines(path: Path) -> Rows:
    for place, line in read_lines(path, MAX_FILE_BYTES):
        try:
            value = from_json(line["text"], allow_inf_nan=False)
        except ValueError as error:
            raise CommandError(f"{path}, {place} is not JSON: {error}.") from None
        fields = value if isinstance(value, dict) else {"text": value}
        yield place, {field_name(k, _SYNONYMS): v for k, v in fields.items() if v not in (None, "")}


def safe(name: str) -> str:
    """Returns the name without its unsafe characters, which may leave nothing."""
    plain = _UNSAFE.sub("-", unicodedata.normalize("NFC", name)).lstrip(".-")
    short = plain.encode()[:_MAX_BYTES].decode(errors="ignore").rstrip(".-")
    return _DEVICE.sub(r"\g<0>_", short)


def numbered(number: int, text: str) -> str:
    return safe(f"{number:04}-{safe(text[:_SLUG_CHARS].lower().replace('.', ' '))}")
