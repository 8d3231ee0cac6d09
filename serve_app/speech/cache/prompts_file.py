"""The operator's list of fixed prompts: a line each, a CSV table, or YAML."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from serve_app.audio.formats import SAMPLE_RATES, AudioFormat, format_name
from serve_app.settings import CacheSettings, SettingsError, read_yaml
from serve_app.settings.tables import Rows, field_name, read_table, read_text, validate_row
from serve_app.speech.request import MAX_SPEED, MIN_SPEED, SpeechRequest, default_sample_rate

MAX_PROMPTS = 10_000
_SYNONYMS = {"input": "text", "response_format": "format"}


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
    prompt = validate_row(_Prompt, row, where)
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
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if line.strip():
            yield f"line {number}", {"text": line}


def _table(path: Path) -> Rows:
    return read_table(path, "text", _SYNONYMS)


def _yaml(path: Path) -> Rows:
    if not isinstance(items := read_yaml(path) or [], list):
        raise SettingsError(f"{path} must be a list, with `- ` before each prompt.")
    for number, item in enumerate(items, 1):
        fields = item if isinstance(item, dict) else {"text": item}
        row = {
            field_name(name, _SYNONYMS): value
            for name, value in fields.items()
            if value is not None
        }
        if not isinstance(row.get("text", ""), str):
            raise SettingsError(f"{path}, item {number}: put the text in quotes.")
        if row:
            yield f"item {number}", row
