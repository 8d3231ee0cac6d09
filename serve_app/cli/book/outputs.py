"""The files that a book becomes: one M4B or one for each chapter, and their subtitles."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from serve_app.audio.formats import AudioFormat
from serve_app.cli.batch.items import safe
from serve_app.cli.book.encoding import Encoding
from serve_app.cli.book.model import Book
from serve_app.cli.book.mp3 import write_mp3
from serve_app.cli.book.mp4 import write_mp4
from serve_app.cli.book.plan import PlannedChapter, digest
from serve_app.cli.book.track import Track
from serve_app.cli.book.work_file import WorkFile
from serve_app.cli.subtitles import BLOCK_WRITERS, Cue

ONE_FILE = (".m4b", ".m4a")


@dataclass(frozen=True)
class Outputs:
    path: Path
    book: Book
    chapter_count: int
    encoding: Encoding
    subtitles: str | None
    """The extension, with its dot."""

    @property
    def is_one_file(self) -> bool:
        return self.path.suffix.lower() in ONE_FILE

    @property
    def work_path(self) -> Path:
        return Path(f"{self.path}.work") if self.is_one_file else self.path / "onset-book.work"

    def names(self, chapters: Sequence[PlannedChapter]) -> list[str]:
        audio = [self.path.name] if self.is_one_file else list(map(self._name_of, chapters))
        return audio + [self._subtitles_of(name) for name in audio if self.subtitles]

    def write_chapter(self, work: WorkFile, chapter: PlannedChapter) -> None:
        if not self.is_one_file:
            number = chapter.number, self.chapter_count
            self._write(work, self._name_of(chapter), [chapter], chapter.title, number)

    def write_book(self, work: WorkFile, chapters: Sequence[PlannedChapter]) -> None:
        if self.is_one_file:
            self._write(work, self.path.name, chapters, self.book.title, None)

    @cached_property
    def _cover_digest(self) -> str:
        return hashlib.sha256(self.book.cover or b"").hexdigest()

    def _name_of(self, chapter: PlannedChapter) -> str:
        digits = max(2, len(str(self.chapter_count)))
        title = safe(chapter.title.replace(".", " "))
        return f"{safe(f'{chapter.number:0{digits}}-{title}')}.{self.encoding.format}"

    def _subtitles_of(self, name: str) -> str:
        return f"{Path(name).stem}{self.subtitles}"

    def _write(
        self,
        work: WorkFile,
        name: str,
        chapters: Sequence[PlannedChapter],
        title: str,
        number: tuple[int, int] | None,
    ) -> None:
        book, marks = self.book, [(chapter.title, chapter.keys) for chapter in chapters]
        track = Track(marks, title, book.title, book.author, book.cover, number)
        recipe = digest(marks, title, book.title, book.author, self._cover_digest, number)
        write = write_mp3 if self.encoding.format is AudioFormat.MP3 else write_mp4
        work.write(name, recipe, lambda file: write(file, track, work, self.encoding))
        if self.subtitles:
            blocks = map(str.encode, BLOCK_WRITERS[self.subtitles](self._cues(track, work)))
            work.write(self._subtitles_of(name), recipe, lambda file: file.writelines(blocks))

    def _cues(self, track: Track, work: WorkFile) -> Iterator[Cue]:
        """A player skips one lead-in, so a piece's speech starts at its first packet's time."""
        packets = 0
        for key in track.keys:
            at_s = self.encoding.duration_s(packets)
            for cue in work.cues(key):
                yield Cue(at_s + cue.start_s, at_s + cue.end_s, cue.text)
            packets += work.packet_count(key)
