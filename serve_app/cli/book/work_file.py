"""The work file: an SQLite database of the pieces that are spoken, and the files that are made.

docs/books.md describes the format.
"""

import hashlib
import json
import os
import sqlite3
from collections.abc import Callable, Collection, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import IO, Any

from serve_app.cli.book.encoding import SIZE
from serve_app.cli.common import CommandError
from serve_app.cli.files import remove_partial_files, replacing
from serve_app.cli.subtitles import Cue

FORMAT_VERSION = 1
_APPLICATION_ID = int.from_bytes(b"OnBk")
_SCHEMA = f"""
    PRAGMA auto_vacuum = FULL;
    BEGIN;
    PRAGMA application_id = {_APPLICATION_ID};
    PRAGMA user_version = {FORMAT_VERSION};
    CREATE TABLE pieces (key TEXT PRIMARY KEY, cues TEXT, sizes BLOB, packets BLOB);
    CREATE TABLE files (name TEXT, sha256 TEXT, recipe TEXT, UNIQUE (name, sha256));
    CREATE TABLE book (source BLOB);
    COMMIT;
"""


class WorkFile:
    """Each change is a transaction, so a kill leaves a piece whole or absent."""

    def __init__(self, database: sqlite3.Connection, folder: Path) -> None:
        self._run, self.folder = database.execute, folder

    def has(self, key: str) -> bool:
        return bool(self._run("SELECT 1 FROM pieces WHERE key = ?", [key]).fetchone())

    def add(self, key: str, cues: list[Cue], sizes: bytes, packets: bytes) -> None:
        self._run("REPLACE INTO pieces VALUES (?,?,?,?)", [key, json.dumps(cues), sizes, packets])

    def cues(self, key: str) -> list[Cue]:
        return [Cue(*cue) for cue in json.loads(self._get("cues", key))]

    def sizes(self, key: str) -> bytes:
        return bytes(self._get("sizes", key))

    def packets(self, key: str) -> bytes:
        return bytes(self._get("packets", key))

    def packet_count(self, key: str) -> int:
        return int(self._get("length(sizes)", key)) // SIZE.itemsize

    def packet_bytes(self, key: str) -> int:
        return int(self._get("length(packets)", key))

    def check_is_free(self, name: str) -> str | None:
        """Refuses a file that is someone else's. Returns the recipe of one that may be replaced."""
        path = self.folder / name
        if not path.exists():
            return None
        if (recipe := self._recorded_recipe(name)) is None:
            raise CommandError(
                f"{path} was not made by this command, or has changed since. "
                "Move it, or choose another output."
            )
        return recipe

    def write(self, name: str, recipe: str, write: Callable[[IO[bytes]], object]) -> None:
        """Makes the file, unless it is already made from the same recipe."""
        if self.check_is_free(name) == recipe:
            return
        with replacing(self.folder / name) as file:
            write(file)
            file.flush()
            # Before the rename, so that after a kill either version is known.
            made = [name, _sha256(Path(file.name)), recipe]
            self._run("REPLACE INTO files VALUES (?,?,?)", made)
        self._run("DELETE FROM files WHERE name = ? AND sha256 != ?", made[:2])

    def remove_others(self, keys: Collection[str], names: Collection[str]) -> None:
        """Deletes the pieces that the book no longer has, and its unchanged files of old names."""
        for (key,) in self._run("SELECT key FROM pieces").fetchall():
            if key not in keys:
                self._run("DELETE FROM pieces WHERE key = ?", [key])
        suffixes = {Path(name).suffix for name in names}
        for (name,) in self._run("SELECT DISTINCT name FROM files").fetchall():
            if name not in names and Path(name).suffix in suffixes and Path(name).name == name:
                if self._recorded_recipe(name):
                    (self.folder / name).unlink()
                self._run("DELETE FROM files WHERE name = ?", [name])

    def _get(self, column: str, key: str) -> Any:
        return self._run(f"SELECT {column} FROM pieces WHERE key = ?", [key]).fetchone()[0]

    def _recorded_recipe(self, name: str) -> str | None:
        if not (path := self.folder / name).is_file():
            return None
        query = "SELECT recipe FROM files WHERE name = ? AND sha256 = ?"
        found = self._run(query, [name, _sha256(path)]).fetchone()
        return str(found[0]) if found else None


@contextmanager
def work_file_at(
    path: Path, source: Path, keys: Collection[str], names: Collection[str]
) -> Iterator[WorkFile]:
    """Holds the file's lock throughout. `names` are the files beside it that this run may write."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(path, timeout=0, isolation_level=None)) as database:
            _prepare(database, path)
            _claim(database, path, source.resolve(), keys)
            remove_partial_files(path.parent, names)
            yield WorkFile(database, path.parent)
    except sqlite3.Error as error:
        if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
            raise CommandError(f"Another run is making this book: {path} is locked.") from None
        raise CommandError(f"Cannot use {path} as the work file: {error}.") from None
    except OSError as error:
        raise CommandError(f"Cannot write to {path.parent}: {error.strerror}.") from None


def _claim(database: sqlite3.Connection, path: Path, source: Path, keys: Collection[str]) -> None:
    """Refuses another book's work file. A book that was moved has its name and most of its text."""
    for (written,) in database.execute("SELECT source FROM book").fetchall():
        stored = [key for (key,) in database.execute("SELECT key FROM pieces")]
        other, shared = Path(os.fsdecode(written)), sum(key in keys for key in stored)
        was_moved = other.stem == source.stem and 2 * shared > len(stored)
        if stored and other != source and not was_moved:
            raise CommandError(f"{path} belongs to another book, {other}. Choose another output.")
    database.execute("REPLACE INTO book (rowid, source) VALUES (1, ?)", [os.fsencode(source)])


def _prepare(database: sqlite3.Connection, path: Path) -> None:
    def value(query: str) -> int:
        return int(database.execute(query).fetchone()[0])

    database.execute("PRAGMA locking_mode = EXCLUSIVE")
    if not value("PRAGMA page_count"):
        database.executescript(_SCHEMA)
    if value("PRAGMA application_id") != _APPLICATION_ID:
        raise CommandError(f"{path} is not Onset's work file. Move it, or choose another output.")
    if value("PRAGMA user_version") > FORMAT_VERSION:
        raise CommandError(f"{path} was written by a later Onset.")
    database.executescript("BEGIN EXCLUSIVE; COMMIT;")


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
