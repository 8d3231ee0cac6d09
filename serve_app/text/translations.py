"""A table of words and phrases with a column for each language."""

import csv
from functools import cached_property
from pathlib import Path

from serve_app.text.languages import primary


class TranslationTable:
    """Reads a tab-separated file. A language that has no column uses the column `other`."""

    def __init__(self, path: Path) -> None:
        self._path = path

    @cached_property
    def _rows(self) -> dict[str, dict[str, str]]:
        with self._path.open(encoding="utf-8", newline="") as file:
            rows = csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
            return {row.pop("name"): row for row in rows}

    def __contains__(self, name: str) -> bool:
        return name in self._rows

    def has_language(self, language: str) -> bool:
        return primary(language) in next(iter(self._rows.values()))

    def say(self, language: str, name: str, *parts: str) -> str:
        """Returns the named phrase in the language, with `parts` in place of `{0}` and `{1}`."""
        row = self._rows[name]
        return row.get(primary(language), row["other"]).format(*parts)
