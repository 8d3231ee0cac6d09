"""A folder of the operator's voices. Each is a voice file, a NAME.json, or both."""

import os
import uuid
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from filelock import FileLock

from engines.kokoro.voice_files import npy_file
from engines.kokoro.voices import is_model_voice
from serve_app.settings import Limits, Settings
from serve_app.speech.blends import name_key
from serve_app.speech.own_voices.voice import (
    MAX_DESCRIPTION_BYTES,
    Description,
    OwnVoice,
    UnusableVoiceError,
    id_from,
)

_VOICE_SUFFIXES = (".bin", ".npy", ".pt")
_DESCRIPTION_SUFFIX = ".json"
_MADE_BY_SYSTEMS = ("lost+found", "Thumbs.db", "desktop.ini")
_LOCK_S = 10


@dataclass
class Found:
    voices: list[OwnVoice] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    """Warnings for the operator."""

    def __add__(self, other: "Found") -> "Found":
        return Found(self.voices + other.voices, self.problems + other.problems)


@dataclass(frozen=True)
class _Reading:
    versions: object
    """The names, sizes and times of a voice's files when they were read."""
    voice: OwnVoice | None = None
    problem: str | None = None


class VoiceFolder:
    """Its methods block, and only one may run at a time."""

    def __init__(
        self, path: Path, limits: Limits, skips: Callable[[Path], bool] = lambda _: False
    ) -> None:
        self.path, self._limits, self._skips = path, limits, skips
        self._readings: dict[str, _Reading] | None = None

    def read(self) -> Found:
        """Reads only what has changed. A voice whose file goes bad keeps its last good version."""
        found, before = Found(), self._readings or {}
        try:
            groups = self._files_by_voice(found.problems)
        except OSError as error:
            found.voices = [reading.voice for reading in before.values() if reading.voice]
            found.problems = [f"Cannot read the voices in {self.path}: {error.strerror}."]
            return found
        readings = {}
        # The oldest come first, so that a file too many never displaces a voice that is in use.
        new = sorted(groups.keys() - before.keys(), key=lambda key: (_changed_at(groups[key]), key))
        for key in (*(key for key in before if key in groups), *new):
            files, last = groups[key], before.get(key, _Reading(None))
            if len(found.voices) >= self._limits.voices:
                found.problems.append(f"{files[0]} is not used: it is one more than limits.voices.")
                continue
            reading = readings[key] = self._reading(files, last)
            found.voices += [reading.voice] if reading.voice else []
            # A file that has only just changed may be half written.
            if reading.problem and (reading is last or self._readings is None):
                found.problems.append(reading.problem)
        self._readings = readings
        found.voices.sort(key=lambda voice: voice.key)
        return found

    def is_writable(self) -> bool:
        with suppress(OSError):
            self.path.mkdir(parents=True, exist_ok=True)
        return self.path.is_dir() and os.access(self.path, os.W_OK)

    def save(self, voice: OwnVoice) -> None:
        """Replaces the files of the voice that has this name."""
        description = voice.description.model_dump_json(exclude_none=True).encode()
        contents = {_DESCRIPTION_SUFFIX: description, ".npy": voice.data and npy_file(voice.data)}
        with self._locked():
            old_files = self._files_in_use(voice.key)
            written = [
                self._write(voice.id + suffix, content)
                for suffix, content in contents.items()
                if content not in (b"", b"{}")
            ]
            for path in old_files:
                # On some file systems, a name in another letter case is the same file.
                if not (path.exists() and any(map(path.samefile, written))):
                    path.unlink()

    def delete(self, key: str) -> None:
        with self._locked():
            for path in self._files_in_use(key):
                path.unlink()

    def _files_in_use(self, key: str) -> list[Path]:
        """Raises if some file has the voice's name and is not the voice, so that it is not lost."""
        files = self._files_by_voice([]).get(key, [])
        last = (self._readings or {}).get(key, _Reading(None))
        if files and (problem := self._reading(files, last).problem):
            raise FileExistsError(problem.removeprefix(f"{self.path}{os.sep}"))
        return files

    @contextmanager
    def _locked(self) -> Iterator[None]:
        with FileLock(self.path / ".lock", _LOCK_S):
            yield

    def _write(self, name: str, content: bytes) -> Path:
        unfinished = self.path / f".{uuid.uuid4().hex}"
        try:
            with unfinished.open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            return unfinished.replace(self.path / name)
        finally:
            unfinished.unlink(missing_ok=True)

    def _files_by_voice(self, problems: list[str]) -> dict[str, list[Path]]:
        groups = defaultdict(list)
        for path in sorted(self.path.iterdir()):
            if path.name.startswith(".") or path.name in _MADE_BY_SYSTEMS or self._skips(path):
                continue
            try:
                if path.suffix.lower() not in (*_VOICE_SUFFIXES, _DESCRIPTION_SUFFIX):
                    raise UnusableVoiceError("it is not a .bin, .npy, .pt or .json file")
                groups[name_key(id_from(path.stem))].append(path)
            except UnusableVoiceError as error:
                problems.append(f"{path} is not used: {error}.")
        return groups

    def _reading(self, files: list[Path], last: _Reading) -> _Reading:
        if (versions := list(map(_version, files))) == last.versions:
            return last
        descriptions = [path for path in files if path.suffix.lower() == _DESCRIPTION_SUFFIX]
        tables = [path for path in files if path not in descriptions]
        main, limit_bytes = (tables or descriptions)[0], self._limits.voice_bytes
        culprit = (descriptions or tables)[0]
        try:
            description = Description()
            if descriptions:
                description = Description.read(_content(descriptions[0], MAX_DESCRIPTION_BYTES))
            culprit = main
            content = _content(main, limit_bytes) if tables else None
            voice = OwnVoice.of(id_from(main.stem), description, content, limit_bytes, main)
        except UnusableVoiceError as error:
            kept = " The last good version stays in use." if last.voice else ""
            where = "" if culprit == main else f"in {culprit.name}, "
            return replace(
                last, versions=versions, problem=f"{main} is not used: {where}{error}.{kept}"
            )
        if others := [*tables[1:], *descriptions[1:]]:
            return _Reading(versions, voice, f"{others[0]} is not used: {main.name} has its name.")
        return _Reading(versions, voice)


def folders_of(settings: Settings) -> list[VoiceFolder]:
    """`voices_dir`, and then Kokoro's folder of voices for the files that it does not read."""
    folders = [VoiceFolder(settings.voices_dir, settings.limits)] if settings.voices_dir else []
    if settings.model_dir and (path := settings.model_dir / "voices").is_dir():
        if path == settings.voices_dir:
            folders.clear()
        folders.append(VoiceFolder(path, settings.limits, skips=is_model_voice))
    return folders


def read_all(folders: list[VoiceFolder]) -> Found:
    return sum((folder.read() for folder in folders), Found())


def _content(path: Path, limit_bytes: int) -> bytes:
    """Reads one byte more than the limit, so that a longer file can be refused."""
    try:
        # Opening a pipe could block for ever.
        if not path.is_file():
            raise UnusableVoiceError(f"{path.name} is not a file")
        with path.open("rb") as file:
            return file.read(limit_bytes + 1)
    except OSError as error:
        raise UnusableVoiceError(f"{path.name} cannot be read ({error.strerror})") from None


def _version(path: Path) -> tuple[object, ...]:
    try:
        found = path.stat()
    except OSError:
        return (path,)
    return path, found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns


def _changed_at(files: list[Path]) -> float:
    try:
        return files[0].stat().st_mtime
    except OSError:
        return 0
