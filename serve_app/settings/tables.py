"""Reads the tables and text files that operators edit, in the forms that spreadsheets save."""

import csv
import io
from collections.abc import Iterator, Mapping
from itertools import islice
from operator import itemgetter
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from serve_app.settings.model import SettingsError

_MAX_FILE_BYTES = 1_000_000
_NO_SEPARATOR = "\x1f"

Row = TypeVar("Row", bound=BaseModel)
Rows = Iterator[tuple[str, dict[str, Any]]]
"""Rows, each with a label for its place in the file, such as "row 3"."""


def read_table(
    path: Path,
    key: str,
    synonyms: Mapping[str, str],
    limit_bytes: int = _MAX_FILE_BYTES,
    *,
    strict: bool = False,
) -> Rows:
    """Yields the rows below the header, the first row that any separator gives a `key` cell.

    If `strict`, an unclosed quote is an error. Otherwise its cell runs on to the next quote.
    """
    content = read_text(path, limit_bytes)

    def rows_by(separator: str, *, strict: bool = False) -> list[list[str]]:
        lines = io.StringIO(content)
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
        try:
            return list(reader)
        except csv.Error as error:
            why = str(error).replace(_NO_SEPARATOR, "\\n")
            raise SettingsError(
                f"{path} is not valid CSV, by line {reader.line_num}: {why}. Check its quotes."
            ) from None

    def header_by(separator: str) -> Iterator[tuple[int, str, list[str]]]:
        names = ([field_name(cell, synonyms) for cell in row] for row in rows_by(separator))
        return islice(((i, separator, row) for i, row in enumerate(names) if key in row), 1)

    if not (found := [one for separator in ",;\t" for one in header_by(separator)]):
        raise SettingsError(f"{path} needs a header row with a column named {key}.")
    top, separator, header = min(found, key=itemgetter(0))
    # One column needs no separator, and Excel set to semicolons leaves its commas unquoted.
    if not header[1:] and any("".join(row[1:]).strip() for row in rows_by(separator)[top:]):
        separator = _NO_SEPARATOR
    rows = rows_by(separator, strict=strict)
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


def validate_row(model: type[Row], row: dict[str, Any], where: str) -> Row:
    try:
        return model.model_validate(row)
    except ValidationError as error:
        first = error.errors()[0]
        # An unknown column is an error, since it may be a known one that is misspelt.
        known = f"it is not one of {', '.join(model.model_fields)}"
        why = known if first["type"] == "extra_forbidden" else first["msg"]
        raise SettingsError(
            f"{where}: {first['loc'][0]}: {why.removeprefix('Value error, ')}."
        ) from None


def field_name(written: object, synonyms: Mapping[str, str]) -> str:
    name = "_".join(str(written).lower().replace("-", " ").split())
    return synonyms.get(name, name)


def read_lines(path: Path, limit_bytes: int = _MAX_FILE_BYTES) -> Rows:
    for number, line in enumerate(read_text(path, limit_bytes).split("\n"), 1):
        if line.strip():
            yield f"line {number}", {"text": line}


def read_text(path: Path, limit_bytes: int = _MAX_FILE_BYTES) -> str:
    if path.is_file() and path.stat().st_size > limit_bytes:
        raise SettingsError(f"{path} is over {limit_bytes:,} bytes.")
    return read_utf8(path, path)


def read_utf8(source: Path | int, name: Path, most_chars: int = -1) -> str:
    """Reads UTF-8 text, with any line endings, from a path or a file descriptor."""
    try:
        with open(source, encoding="utf-8-sig") as stream:  # noqa: PTH123
            content = stream.read(most_chars)
    except OSError as error:
        raise SettingsError(f"Cannot read {name}: {error.strerror}.") from None
    except UnicodeDecodeError:
        content = "\0"
    # UTF-16 with no byte order mark decodes without error, but is full of zeros.
    if "\0" in content:
        raise SettingsError(f"{name} is not UTF-8 text. Save it as UTF-8.")
    return content
