"""The operator's list of fixed prompts: a line each, a CSV table, or YAML."""

import csv
import io
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from serve_app.audio.formats import SAMPLE_RATES, AudioFormat, format_name
from serve_app.settings import CacheSettings, SettingsError, read_yaml
from serve_app.speech.request import MAX_SPEED, MIN_SPEED, SpeechRequest, default_sample_rate

MAX_PROMPTS = 10_000
_MAX_FILE_BYTES = 1_000_000
_SYNONYMS = {"input": "text", "response_format": "format"}

Rows = Iterator[tuple[str, dict[str, Any]]]
"""Each with its place in the file."""


class _Prompt(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, str_strip_whitespace=True)

    text: str
    voice: str | None = None
    language: str | None = None
    speed: Annotated[
        float,
        Field(ge=MIN_SPEED, le=MAX_SPEED),
        BeforeValidator(lambda written: str(written).replace(",", ".")),
    ] = 1.0
    format: str | None = None
    sample_rate: int | None = None


def read_prompts(settings: CacheSettings) -> dict[SpeechRequest, str]:
    """Each request to render, and where the file asks for it."""
    if (path := settings.prompts) is None:
        return {}
    readers = {".yaml": _yaml, ".yml": _yaml, ".csv": _table, ".tsv": _table}
    prompts: dict[SpeechRequest, str] = {}
    for count, (place, row) in enumerate(readers.get(path.suffix.lower(), _lines)(path), 1):
        if count > MAX_PROMPTS:
            raise SettingsError(f"{path} has over {MAX_PROMPTS:,} prompts.")
        where = f"{path}, {place}"
        for request in _requests(row, settings, where):
            prompts.setdefault(request, where)
    if not prompts:
        raise SettingsError(f"{path} has no prompts.")
    return prompts


def _requests(row: dict[str, Any], settings: CacheSettings, where: str) -> Iterator[SpeechRequest]:
    try:
        prompt = _Prompt.model_validate(row)
    except ValidationError as error:
        first = error.errors()[0]
        # An unknown column is not skipped, since it may be a known one that is misspelt.
        known = f"it is not one of {', '.join(_Prompt.model_fields)}"
        why = known if first["type"] == "extra_forbidden" else first["msg"]
        raise SettingsError(f"{where}: {first['loc'][0]}: {why}.") from None
    if prompt.sample_rate not in (None, *SAMPLE_RATES):
        raise SettingsError(f"{where}: sample_rate is one of {', '.join(map(str, SAMPLE_RATES))}.")
    for written in [prompt.format] if prompt.format else settings.formats:
        if (name := format_name(written)) not in list(AudioFormat):
            place = where if prompt.format else "cache.formats"
            raise SettingsError(f"{place}: {written!r} is not one of {', '.join(AudioFormat)}.")
        format = AudioFormat(name)
        rate = prompt.sample_rate or default_sample_rate(format)
        yield SpeechRequest(
            prompt.text, prompt.voice, prompt.language, prompt.speed, format, rate, listener=False
        )


def _lines(path: Path) -> Rows:
    for number, line in enumerate(_read(path).split("\n"), 1):
        if line.strip():
            yield f"line {number}", {"text": line}


def _table(path: Path) -> Rows:
    """The header is the first row with a `text` cell, by whichever separator gives one."""
    content = _read(path)
    for separator in ",;\t":
        try:
            rows = list(
                csv.reader(io.StringIO(content), delimiter=separator, skipinitialspace=True)
            )
        except csv.Error as error:
            raise SettingsError(f"{path} is not valid CSV: {error}.") from None
        names = [list(map(_field_name, row)) for row in rows]
        if (top := next((i for i, row in enumerate(names) if "text" in row), None)) is not None:
            break
    else:
        raise SettingsError(f"{path} needs a header row with a column named text.")

    header = names[top]
    if twice := [name for name in header if name and header.count(name) > 1]:
        raise SettingsError(f"{path} has two columns for {twice[0]}.")
    for number, row in enumerate(rows[top + 1 :], top + 2):
        cells = {i: cell for i, cell in enumerate(row) if cell.strip()}
        if any(i >= len(header) or not header[i] for i in cells):
            raise SettingsError(
                f"{path}, row {number}: a cell has no column. Quote text that holds {separator!r}."
            )
        if cells:
            yield f"row {number}", {header[i]: cell for i, cell in cells.items()}


def _yaml(path: Path) -> Rows:
    if not isinstance(items := read_yaml(path) or [], list):
        raise SettingsError(f"{path} must be a list, with `- ` before each prompt.")
    for number, item in enumerate(items, 1):
        fields = item if isinstance(item, dict) else {"text": item}
        row = {_field_name(name): value for name, value in fields.items() if value is not None}
        if not isinstance(row.get("text", ""), str):
            raise SettingsError(f"{path}, item {number}: put the text in quotes.")
        if row:
            yield f"item {number}", row


def _field_name(written: object) -> str:
    name = "_".join(str(written).lower().replace("-", " ").split())
    return _SYNONYMS.get(name, name)


def _read(path: Path) -> str:
    try:
        if path.stat().st_size > _MAX_FILE_BYTES:
            raise SettingsError(f"{path} is over {_MAX_FILE_BYTES:,} bytes.")
        content = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise SettingsError(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        content = "\0"
    # UTF-16 with no byte order mark decodes without error, but is full of zeros.
    if "\0" in content:
        raise SettingsError(f"{path} is not UTF-8 text. Save it as UTF-8.")
    return content
