"""The one reader of batch files, prompts and lexicons. docs/tables.md describes their formats."""

import csv
import io
import json
import logging
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cache
from itertools import islice
from operator import itemgetter
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from serve_app.settings.documents import SUBTITLES, check_format, cues
from serve_app.settings.model import SettingsError
from serve_app.settings.structured import MAX_FILE_BYTES, Document, json_document, yaml_documents

logger = logging.getLogger(__name__)

_SEPARATORS = ",;\t"
_NO_SEPARATOR = "\x1f"
_UNNAMED = "(unnamed)"
_DIVIDER = re.compile(r"(?:[-=_*] *){3,}|```\w*")
"""A line between groups of rows, or the fence around a block of Markdown."""
_MOST_LISTED = 10

Row = TypeVar("Row", bound=BaseModel)
Rows = Iterator[tuple[str, dict[str, Any]]]
"""Rows, each with a label for its place in the file, such as "row 3"."""
Warn = Callable[[str], object]


@dataclass(frozen=True)
class Layout:
    """What the rows of one kind of file hold."""

    key: str
    """The field that every row has."""
    fields: Collection[str]
    synonyms: Mapping[str, str]
    value: str | None = None
    """If set, a key alone is not a row, and a mapping's `a: b` gives the key a and this field b."""
    limit_bytes: int = MAX_FILE_BYTES
    refuses_misspelt: bool = True
    """Whether an unknown field that resembles a known one is an error, and not a warning."""


def read_rows(
    path: Path, layout: Layout, warn: Warn = logger.warning
) -> Iterator[tuple[int, str, dict[str, Any]]]:
    """Yields each row's number, its place in the file, and its fields that are not empty.

    A row that is skipped still takes a number, since a batch's files are named by it.
    """
    name_of = cache(lambda written: field_name(written, layout.synonyms))
    ignored: set[str] = set()
    skipped: list[str] = []
    has_rows = False
    for number, (place, written) in enumerate(_rows_of(path, layout, warn), 1):
        row = {name_of(name): value for name, value in written.items()}
        if written and layout.key not in row:
            raise SettingsError(f"{path}, {place} has no {layout.key}, only {_quoted(row)}.")
        row = {name: value for name, value in row.items() if not _is_blank(value)}
        for name in row.keys() - layout.fields - ignored:
            if layout.refuses_misspelt and _resembles(name, layout.fields):
                known = ", ".join(layout.fields)
                raise SettingsError(f"{path}, {place}: {name}: it is not one of {known}.")
            ignored.add(name)
        if len(row) == 1 and _is_divider(*row.values()):
            continue
        if layout.key not in row or (not layout.value and _is_divider(row[layout.key])):
            skipped.append(place)
        else:
            has_rows = True
            yield number, place, {name: row[name] for name in row if name not in ignored}
    if ignored:
        warn(f"{path}: Ignoring {_quoted(ignored)}. The fields are {', '.join(layout.fields)}.")
    if skipped and not has_rows:
        raise SettingsError(f"{path} has no row with a {layout.key}.")
    if skipped:
        warn(f"{path}: Skipping {_listed(skipped)}: no {layout.key}, or the header again.")


def _rows_of(path: Path, layout: Layout, warn: Warn) -> Rows:
    check_format(path)
    suffix = path.suffix.lower()
    if suffix in (".yaml", ".yml", ".json", ".jsonl", ".ndjson"):
        return _items(_documents(path, layout), path, layout)
    check_format(path, content := read_text(path, layout.limit_bytes))
    if layout.value or suffix in (".csv", ".tsv") or _is_table(content, path, layout, warn):
        rows = _table(content, path, layout.key, layout.synonyms)
        return ((place, {layout.key: ""} | row) for place, row in rows)
    if suffix in SUBTITLES:
        return ((f"cue {n}", {layout.key: cue}) for n, cue in enumerate(cues(content, path), 1))
    return _lines(content)


def _documents(path: Path, layout: Layout) -> list[Document]:
    suffix, is_text = path.suffix.lower(), bool(layout.value)
    if suffix in (".yaml", ".yml"):
        return yaml_documents(path, null_is_text=is_text)
    try:
        content = read_text(path, layout.limit_bytes)
        return [json_document(content, path, is_lines=suffix != ".json")]
    except SettingsError:
        # Release 0.1.0 read a lexicon's JSON as YAML, which allows comments and a last comma.
        if layout.value and suffix == ".json":
            with suppress(SettingsError):
                return yaml_documents(path, null_is_text=is_text)
        raise


def _items(documents: list[Document], path: Path, layout: Layout) -> Rows:
    key, value = layout.key, layout.value
    shape = f"`{key}: pronunciation` lines, or a list of entries" if value else "a list of texts"
    for items, lines in documents:
        if value and isinstance(items, dict):
            items = [
                {key: k, **(v if isinstance(v, dict) else {value: _as_word(v)})}
                for k, v in items.items()
            ]
        if not isinstance(items, list):
            raise SettingsError(f"{path} must be {shape}.")
        is_one_a_line = len(set(lines)) == len(lines)
        for number, (line, item) in enumerate(zip(lines, items, strict=False), 1):
            place = f"line {line}" if is_one_a_line else f"line {line}, item {number}"
            if value and item and not isinstance(item, dict):
                raise SettingsError(f"{path}, {place}: the file must be {shape}.")
            if not _is_blank(item):
                yield place, item if isinstance(item, dict) else {key: item}


def _as_word(said: object) -> object:
    """In a lexicon, JSON's `true`, `false` and `null` are words, as they are in YAML."""
    return json.dumps(said) if said is None or isinstance(said, bool) else said


def _is_table(content: str, path: Path, layout: Layout, warn: Warn) -> bool:
    """Whether a text file begins with a header that prose could not be mistaken for."""
    if path.suffix.lower() in SUBTITLES:
        return False
    for index, (place, row) in enumerate(islice(_lines(content), 5)):
        for separator in _SEPARATORS:
            cells = row["text"].split(separator)
            names = {field_name(cell.strip('" '), layout.synonyms) for cell in cells}
            known = names & set(layout.fields)
            is_header = layout.key in known and len(known) > 1
            if is_header and (separator == "\t" or (known == names and not index)):
                if index:
                    warn(f"{path}: Skipping the lines above {place}, which is a table's header.")
                return True
    if tab := re.search(r"\S *\t[ \t]*\S", content):
        number = content.count("\n", 0, tab.start()) + 1
        warn(
            f"{path}, line {number} has a tab, but each line is read as one text. If it is a "
            f"table, give it a header row with {layout.key}, and name it .tsv."
        )
    return False


def read_table(
    path: Path,
    key: str,
    synonyms: Mapping[str, str],
    limit_bytes: int = MAX_FILE_BYTES,
    *,
    strict: bool = False,
) -> Rows:
    """The rows of a CSV or TSV file. An unclosed quote is an error, whatever `strict` is."""
    return filter(itemgetter(1), _table(read_text(path, limit_bytes), path, key, synonyms))


def _table(content: str, path: Path, key: str, synonyms: Mapping[str, str]) -> Rows:
    """The header is the first row that any separator gives a `key` cell. Its repeats are empty."""
    lines = io.StringIO(content).readlines()

    def header_by(separator: str) -> Iterator[tuple[int, str, list[str], int]]:
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        # With the wrong separator, a cell may grow past the module's limit.
        with suppress(csv.Error):
            for number, row in enumerate(reader, 1):
                if any(field_name(cell, synonyms) == key for cell in row):
                    yield number, separator, row, reader.line_num
                    return

    if not (found := [one for separator in _SEPARATORS for one in header_by(separator)]):
        raise SettingsError(f"{path} needs a header row with a column named {key}.")
    top, separator, titles, end = min(found, key=itemgetter(0))
    header = [field_name(title, synonyms) for title in titles]
    if twice := [name for name in header if name and header.count(name) > 1]:
        raise SettingsError(f"{path} has two columns for {twice[0]}.")
    # pandas and R write their index first, with no name.
    header[0] = header[0] or _UNNAMED
    rows = list(_records(lines, end, separator, path))
    # One column needs no separator, and Excel set to semicolons leaves its commas unquoted.
    if not header[1:] and any("".join(row[1:]).strip() for row in rows):
        rows = list(_records(lines, end, _NO_SEPARATOR, path))
    repeat = {i: title.strip() for i, title in enumerate(titles) if title.strip()}
    for number, row in enumerate(rows, top + 1):
        cells = {i: cell for i, cell in enumerate(row) if cell.strip()}
        # Files that were joined have a byte order mark before each header.
        if {i: cell.strip().strip('\ufeff"') for i, cell in cells.items()} == repeat:
            yield f"row {number}", {}
        elif any(i >= len(header) or not header[i] for i in cells):
            raise SettingsError(
                f"{path}, row {number}: a cell has no column. Name its column in the header, or "
                f"quote text that holds {separator!r}."
            )
        elif cells:
            yield f"row {number}", {header[i]: cell for i, cell in cells.items()}


def _records(lines: list[str], start: int, separator: str, path: Path) -> Iterator[list[str]]:
    """Text may follow a closing quote on the line that opened it. On a later line it may not."""
    reader = csv.reader(lines[start:], delimiter=separator, skipinitialspace=True, strict=True)
    while (index := start + reader.line_num) < len(lines):
        try:
            yield next(reader)
        except csv.Error as error:
            line = lines[index].rstrip("\n")
            is_one_line = start + reader.line_num == index + 1
            if is_one_line and "expected after" in str(error) and not line.count('"') % 2:
                yield _loosely_quoted(line, separator)
                continue
            raise SettingsError(
                f"{path}, line {index + 1}: a quote is not closed, or a cell is over "
                f"{csv.field_size_limit():,} characters. Check its quotes."
            ) from None


def _loosely_quoted(line: str, separator: str) -> list[str]:
    if separator in ",;":
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    # Tabs need no quotes, so those of `"Hi," she said` are part of the text.
    return [re.sub(r'^ *"([^"]*)" *$', r"\1", cell) for cell in line.split(separator)]


def _is_blank(value: Any) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())


def _is_divider(value: Any) -> bool:
    return isinstance(value, str) and bool(_DIVIDER.fullmatch(value.strip()))


def _resembles(name: str, fields: Collection[str]) -> bool:
    return bool(get_close_matches(name, fields, 1, 0.8)) or sorted(name) in map(sorted, fields)


def _quoted(names: Collection[str]) -> str:
    return _listed([repr(name[:40]) for name in sorted(names)])


def _listed(names: list[str]) -> str:
    more = len(names) - _MOST_LISTED
    return ", ".join(names[:_MOST_LISTED]) + (f" and {more:,} more" if more > 0 else "")


def validate_row(model: type[Row], row: dict[str, Any], where: str) -> Row:
    try:
        return model.model_validate(row)
    except ValidationError as error:
        first = error.errors()[0]
        why = first["msg"].removeprefix("Value error, ")
        if first["type"] == "extra_forbidden":
            why = f"it is not one of {', '.join(model.model_fields)}"
        elif first["type"] != "value_error" and isinstance(first["input"], str):
            why += f" (it is {first['input'][:40]!r})"
        raise SettingsError(f"{where}: {first['loc'][0]}: {why}.") from None


def field_name(written: object, synonyms: Mapping[str, str]) -> str:
    name = "_".join(str(written).lower().replace("-", " ").split())
    return synonyms.get(name, name)


def read_lines(path: Path, limit_bytes: int = MAX_FILE_BYTES) -> Rows:
    return _lines(read_text(path, limit_bytes))


def _lines(content: str) -> Rows:
    for number, line in enumerate(content.split("\n"), 1):
        if line.strip():
            yield f"line {number}", {"text": line}


def read_text(path: Path, limit_bytes: int = MAX_FILE_BYTES) -> str:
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
        raise SettingsError(f'{name} is not UTF-8 text. Save it as UTF-8 (in Excel, "CSV UTF-8").')
    return content
