"""A table of words and phrases with a column for each language."""

import csv
from functools import cached_property
from pathlib import Path

from serve_app.text.languages import primary


class Phrasebook:
    """Its file is tab-separated. The column `other` serves a language that has none."""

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

    def say(self, name: str, language: str, *parts: str) -> str:
        """The phrase, with the parts in place of `{0}` and `{1}`."""
        row = self._rows[name]
        return row.get(primary(language), row["other"]).format(*parts)
