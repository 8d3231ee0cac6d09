"""Gives each piece of a book its request, and a key that changes whenever its sound would."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import astuple, dataclass, replace

from serve_app.cli.book.encoding import Encoding
from serve_app.cli.book.narrators import Narrator
from serve_app.cli.book.pieces import Piece
from serve_app.cli.common import CommandError
from serve_app.speech.errors import SpeechError
from serve_app.speech.request import SpeechRequest
from serve_app.text.languages import parse_language, primary
from serve_app.text.scripts import main_language

_NO_LANGUAGE = ("und", "mul", "zxx")
Requests = Mapping[str | None, SpeechRequest]
"""For each speaker, a request that lacks only its text. None is the narrator."""


@dataclass(frozen=True, slots=True)
class PlannedPiece:
    key: str
    piece: Piece
    fields: SpeechRequest

    @property
    def request(self) -> SpeechRequest:
        return replace(self.fields, text=self.piece.text)


@dataclass(frozen=True)
class PlannedChapter:
    number: int
    title: str
    pieces: list[PlannedPiece]

    @property
    def keys(self) -> list[str]:
        return [piece.key for piece in self.pieces]

    def __str__(self) -> str:
        return f"Chapter {self.number} ({self.title})"


def requests_for(
    narrator: Narrator,
    fields: SpeechRequest,
    voices: Mapping[str, str],
    pieces: Sequence[Piece],
    book_language: str | None,
) -> Requests:
    """Chooses each speaker's language once, from the longest piece that they say."""
    by_length = sorted(pieces, key=lambda piece: len(piece.text))
    samples = {piece.speaker: piece.text for piece in by_length}
    stated = parse_language(book_language or "")
    # Many programs write "en" into every EPUB.
    by_script = main_language(by_length[-1].text)
    if stated and (stated in _NO_LANGUAGE or by_script not in (None, primary(stated))):
        stated = None
    requests: dict[str | None, SpeechRequest] = {}
    for speaker, text in samples.items():
        voice = voices[speaker] if speaker else fields.voice
        sample = replace(fields, text=text, voice=voice, language=fields.language or stated)
        # A voice that was asked for by name may speak another language than the book's.
        if sample.language and voice and (speaker or not fields.language):
            with suppress(SpeechError):
                requests[speaker] = narrator.pinned(sample)
                continue
            sample = replace(sample, language=None)
        try:
            requests[speaker] = narrator.pinned(sample)
        except SpeechError as error:
            raise CommandError(f"For {speaker!r}: {error}" if speaker else str(error)) from None
    return requests


def plan_chapter(
    number: int,
    title: str,
    pieces: Sequence[Piece],
    requests: Requests,
    narrator: Narrator,
    encoding: Encoding,
) -> PlannedChapter:
    """Raises any error that can be found without speaking."""
    chapter = PlannedChapter(number, title, [])
    for piece in pieces:
        fields = requests[piece.speaker]
        try:
            sound = narrator.sound_of(replace(fields, text=piece.text))
        except SpeechError as error:
            raise CommandError(f"{chapter}, near {piece.text[:40]!r}: {error}") from None
        off = sorted(name for name, is_on in vars(fields.text_options).items() if not is_on)
        key = digest(piece.text, piece.pause_s, fields.speed, off, sound, astuple(encoding))
        chapter.pieces.append(PlannedPiece(key, piece, fields))
    return chapter


def digest(*facts: object) -> str:
    return hashlib.sha256(json.dumps(facts).encode()).hexdigest()
