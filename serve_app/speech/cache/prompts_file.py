"""The operator's list of fixed prompts: a line each, a CSV table, or YAML."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from serve_app.audio.formats import format_of
from serve_app.settings import CacheSettings, SettingsError, read_yaml
from serve_app.settings.tables import Rows, field_name, read_lines, read_table, validate_row
from serve_app.speech.request import SpeechRequest
from serve_app.speech.rows import SYNONYMS, Sound

MAX_PROMPTS = 10_000


class _Prompt(Sound):
    text: str


def read_prompts(settings: CacheSettings) -> dict[SpeechRequest, str]:
    """Each request to render, and where the file asks for it."""
    if (path := settings.prompts) is None:
        return {}
    readers = {".yaml": _yaml, ".yml": _yaml, ".csv": _table, ".tsv": _table}
    prompts: dict[SpeechRequest, str] = {}
    for count, (place, row) in enumerate(readers.get(path.suffix.lower(), read_lines)(path), 1):
        if count > MAX_PROMPTS:
            raise SettingsError(f"{path} has over {MAX_PROMPTS:,} prompts.")
        where = f"{path}, {place}"
        for request in _requests(row, settings, where):
            prompts.setdefault(request, where)
    if not prompts:
        raise SettingsError(f"{path} has no prompts.")
    return prompts


def _requests(row: dict[str, Any], settings: CacheSettings, where: str) -> Iterator[SpeechRequest]:
    prompt = validate_row(_Prompt, row, where)
    try:
        formats = [prompt.format] if prompt.format else list(map(format_of, settings.formats))
    except ValueError as error:
        raise SettingsError(f"cache.formats: {error}.") from None
    return (prompt.request(prompt.text, format) for format in formats)


def _table(path: Path) -> Rows:
    return read_table(path, "text", SYNONYMS)


def _yaml(path: Path) -> Rows:
    if not isinstance(items := read_yaml(path) or [], list):
        raise SettingsError(f"{path} must be a list, with `- ` before each prompt.")
    for number, item in enumerate(items, 1):
        fields = item if isinstance(item, dict) else {"text": item}
        row = {
            field_name(name, SYNONYMS): value for name, value in fields.items() if value is not None
        }
        if not isinstance(row.get("text", ""), str):
            raise SettingsError(f"{path}, item {number}: put the text in quotes.")
        if row:
            yield f"item {number}", row
