"""The record of a batch's folder. docs/batch.md describes the format."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from serve_app.cli.batch.items import Item
from serve_app.cli.common import CommandError
from serve_app.cli.files import remove_partial_files, replacing

FORMAT_VERSION = 1
_USUAL_LEVELS = {"volume": 1.0, "loudness": None}
"""A line leaves out these fields when they have these values."""


class Manifest:
    """A line is appended for every change, so a kill loses nothing. A file's last line counts."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.path = folder, folder / "manifest.jsonl"
        self.entries: dict[str, dict[str, Any]] = {}
        lines = self.path.read_bytes().splitlines(keepends=True) if self.path.exists() else []
        for number, line in enumerate(lines, 1):
            if line.strip():
                self._read(line, number)

    def has_finished(self, item: Item) -> bool:
        entry, file = _USUAL_LEVELS | self.entries.get(item.file, {}), self.folder / item.file
        is_same = entry.items() >= (_asked(item) | {"status": "success"}).items()
        return is_same and file.is_file() and file.stat().st_size == entry.get("bytes")

    def owns(self, item: Item) -> bool:
        """Whether a file of that name would be one that a batch made."""
        entry = self.entries.get(item.file, {"status": "error"})
        return bool(entry.get("status") != "error" or entry.get("stale"))

    def note(self, item: Item, status: str, **facts: Any) -> None:
        if status == "error" and (self.folder / item.file).exists():
            facts["stale"] = True
        entry = {"version": FORMAT_VERSION, "file": item.file, "status": status, **facts}
        entry |= {k: v for k, v in _asked(item).items() if (k, v) not in _USUAL_LEVELS.items()}
        self.entries[item.file] = entry
        with self.path.open("ab") as file:
            file.write(_line(entry))

    def tidy(self, items: Sequence[Item]) -> None:
        """Rewrites the manifest with one line a file: earlier inputs' files, then these items'."""
        for item in items:
            if item.file in self.entries:
                self.entries[item.file] = self.entries.pop(item.file)
        with replacing(self.path) as file:
            file.writelines(map(_line, self.entries.values()))

    def _read(self, line: bytes, number: int) -> None:
        try:
            entry = json.loads(line)
            if entry["version"] > FORMAT_VERSION:
                raise CommandError(f"{self.path} was written by a later Onset.")
            self.entries[entry["file"]] = entry
        except (ValueError, TypeError, KeyError):
            # A kill can cut the last line short.
            if line.endswith(b"\n") or not line.startswith(b'{"version"'[: len(line)]):
                message = f"{self.path}, line {number} is not Onset's. Choose another folder."
                raise CommandError(message) from None


@contextmanager
def manifest_in(folder: Path, items: Sequence[Item]) -> Iterator[Manifest]:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / ".onset-batch.lock", blocking=False):
            manifest = Manifest(folder)
            for item in items:
                if not manifest.owns(item) and (folder / item.file).exists():
                    raise CommandError(
                        f"{folder / item.file} was not made by a batch. Move it, or choose "
                        "another folder."
                    )
            remove_partial_files(folder, {*manifest.entries, manifest.path.name})
            manifest.tidy(items)
            try:
                yield manifest
            finally:
                manifest.tidy(items)
    except Timeout:
        raise CommandError(f"Another batch is writing to {folder}.") from None
    except OSError as error:
        raise CommandError(f"Cannot write to {folder}: {error.strerror}.") from None


def _asked(item: Item) -> dict[str, Any]:
    names = ("voice", "language", "speed", "format", "sample_rate", *_USUAL_LEVELS, "text")
    asked = {name: getattr(item.request, name) for name in names}
    return {"instructions": item.request.delivery.instructions, **asked}


def _line(entry: dict[str, Any]) -> bytes:
    return f"{json.dumps(entry, ensure_ascii=False)}\n".encode()
