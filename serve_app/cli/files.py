"""The text file that a command reads, and the files that it writes."""

import os
import sys
from collections.abc import Callable, Container, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import IO

from serve_app.audio.encoder import encode_file, from_pcm
from serve_app.audio.file_writer import FileWriter
from serve_app.audio.formats import AudioFormat
from serve_app.cli.common import CommandError


def text_given(text: str | None, file: Path | None, limit_chars: int) -> str:
    if (text is None) == (file is None):
        raise CommandError("Give either the text or --file.")
    return read_text(file, limit_chars) if file else text or ""


def read_text(path: Path, limit_chars: int) -> str:
    """UTF-8, with any line endings. `-` is standard input."""
    try:
        source = sys.stdin.fileno() if str(path) == "-" else path
        with open(source, encoding="utf-8-sig") as stream:  # noqa: PTH123
            text = stream.read(limit_chars + 1)
    except OSError as error:
        raise CommandError(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        text = "\0"
    # UTF-16 with no byte order mark decodes without error, but is full of zeros.
    if "\0" in text:
        raise CommandError(f"{path} is not UTF-8 text. Save it as UTF-8.")
    if len(text) > limit_chars:
        raise CommandError(f"{path} is over the limit of {limit_chars:,} characters.")
    return text


@contextmanager
def audio_file(path: Path, format: AudioFormat, rate: int) -> Iterator[Callable[[bytes], object]]:
    """Takes PCM. At a rate that the format codes, it holds none of it in memory."""
    with replacing(path) as file:
        if format.coded_rate(rate) != rate:
            pcm = bytearray()
            yield pcm.extend
            file.write(encode_file(from_pcm(pcm), format, rate, rate))
            return
        with closing(FileWriter(file, format, rate)) as writer:
            yield writer.write
            writer.finish()


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """Whatever is at `path` stays until the block has ended well."""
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
    """What `replacing` left of these files when its process was killed."""
    for partial in folder.glob(".*.*.part"):
        if partial.name[1:].rsplit(".", 2)[0] in names:
            partial.unlink()
