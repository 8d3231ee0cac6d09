"""The text file that a command reads, and the files that it writes."""

import os
import sys
from collections.abc import Callable, Container, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import IO

from serve_app.audio.file_writer import FileWriter
from serve_app.audio.formats import AudioFormat
from serve_app.cli.common import CommandError
from serve_app.settings import SettingsError
from serve_app.settings.tables import read_utf8


def text_given(text: str | None, file: Path | None, limit_chars: int) -> str:
    if (text is None) == (file is None):
        raise CommandError("Give either the text or --file.")
    return read_text(file, limit_chars) if file else text or ""


def read_text(path: Path, limit_chars: int) -> str:
    """UTF-8, with any line endings. `-` is standard input."""
    try:
        text = read_utf8(sys.stdin.fileno() if str(path) == "-" else path, path, limit_chars + 1)
    except SettingsError as error:
        raise CommandError(str(error)) from None
    if len(text) > limit_chars:
        raise CommandError(f"{path} is over the limit of {limit_chars:,} characters.")
    return text


@contextmanager
def audio_file(path: Path, format: AudioFormat, rate: int) -> Iterator[Callable[[bytes], object]]:
    """Gives a function that takes PCM, at a rate that the format supports."""
    with replacing(path) as file, closing(FileWriter(file, format, rate)) as writer:
        yield writer.write
        writer.finish()


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """Writes a temporary file, which replaces `path` only if the block succeeds."""
    if path.exists() and not path.is_file():
        raise CommandError(f"{path} is not a file. Leave out -o to write to standard output.")
    target = path.resolve()
    partial = target.with_name(f".{target.name}.{os.getpid()}.part")
    try:
        with partial.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(target)
    except OSError as error:
        raise CommandError(f"Cannot write {path}: {error.strerror}.") from None
    finally:
        if partial.exists():
            partial.unlink()


def remove_partial_files(folder: Path, names: Container[str]) -> None:
    """Deletes the temporary files that `replacing` left when its process was killed."""
    for partial in folder.glob(".*.*.part"):
        if partial.name[1:].rsplit(".", 2)[0] in names:
            partial.unlink()
