"""The text file that a command reads, and the files that it writes."""

import io
import os
import shutil
import stat
import sys
import tempfile
from collections.abc import Callable, Container, Iterator
from contextlib import closing, contextmanager, nullcontext
from pathlib import Path
from typing import IO

import typer

from serve_app.audio.encoder import Encoder, from_pcm
from serve_app.audio.file_writer import FileWriter
from serve_app.audio.formats import AudioFormat
from serve_app.cli.common import CommandError
from serve_app.cli.piped import PipedText
from serve_app.settings import SettingsError
from serve_app.settings.documents import SUBTITLES, check_format, document_text
from serve_app.settings.tables import read_utf8

_SUBTITLE_OVERHEAD = 10
"""A subtitle file may be this many times the limit on its text, since it also holds times."""


def text_given(text: str | None, file: Path | None, limit_chars: int) -> str:
    """The argument, or else the text in `file` or on standard input."""
    if is_standard_input(text, file):
        piped = PipedText(limit_chars)
        while not piped.has_ended(1):
            pass
        return piped.text
    if file is None:
        return text or ""
    check_format(file)
    most_chars = limit_chars * (_SUBTITLE_OVERHEAD if file.suffix.lower() in SUBTITLES else 1)
    return document_text(read_text(file, most_chars), file)


def is_standard_input(text: str | None, file: Path | None) -> bool:
    """A terminal is read only if it is asked for, with `--file -`."""
    if text is not None and file is not None:
        raise CommandError("Give either the text or --file.")
    if text is not None or (file and str(file) != "-"):
        return False
    if sys.stdin is None or (file is None and sys.stdin.isatty()):
        raise CommandError("Give either the text or --file, or pipe the text in.")
    return True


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
def audio_file(
    path: Path, format: AudioFormat, rate: int, bit_rate: int | None = None
) -> Iterator[Callable[[bytes], object]]:
    """Gives a function that takes PCM, at a rate that the format supports."""
    with replacing(path) as file, closing(FileWriter(file, format, rate, bit_rate)) as writer:
        yield writer.write
        writer.finish()


@contextmanager
def audio_to_stdout(
    format: AudioFormat, rate: int, bit_rate: int | None = None
) -> Iterator[Callable[[bytes], object]]:
    """Like `audio_file`. A pipe gets each chunk at once, and a file gets its true length."""
    writing = _complete_file if stdout_is_file() and format.states_length else _live_stream
    try:
        with writing(sys.stdout.buffer, format, rate, bit_rate) as write:
            yield write
        sys.stdout.buffer.flush()
    except OSError as error:
        # Python would try again at exit to write what is left in the buffer.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):
            raise typer.Exit(1) from None
        raise CommandError(f"Cannot write standard output: {error.strerror}.") from None


def stdout_is_file() -> bool:
    try:
        return stat.S_ISREG(os.fstat(sys.stdout.fileno()).st_mode)
    except io.UnsupportedOperation:
        return False


@contextmanager
def _live_stream(
    pipe: IO[bytes], format: AudioFormat, rate: int, bit_rate: int | None
) -> Iterator[Callable[[bytes], object]]:
    odd_byte = b""

    def write(pcm: bytes) -> None:
        nonlocal odd_byte
        pcm = odd_byte + pcm
        whole, odd_byte = pcm[: len(pcm) // 2 * 2], pcm[len(pcm) // 2 * 2 :]
        pipe.write(encoder.write(from_pcm(whole)))
        pipe.flush()

    with closing(Encoder(format, rate, rate, bit_rate=bit_rate)) as encoder:
        yield write
        pipe.write(encoder.finish())


@contextmanager
def _complete_file(
    target: IO[bytes], format: AudioFormat, rate: int, bit_rate: int | None
) -> Iterator[Callable[[bytes], object]]:
    """The header is written last. Where it could not be, as after `>>`, a copy is appended."""

    def write(pcm: bytes) -> None:
        writer.write(pcm)
        file.flush()

    with nullcontext(target) if _can_rewind(target) else tempfile.TemporaryFile() as file:
        with closing(FileWriter(file, format, rate, bit_rate)) as writer:
            yield write
            writer.finish()
        if file is not target:
            file.seek(0)
            shutil.copyfileobj(file, target)
    target.seek(0, os.SEEK_END)


def _can_rewind(file: IO[bytes]) -> bool:
    """Whether the file is empty, and what is written after a seek lands there."""
    if sys.platform != "win32":
        import fcntl

        if fcntl.fcntl(file, fcntl.F_GETFL) & os.O_APPEND:
            return False
    return not os.fstat(file.fileno()).st_size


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
