"""The values that the library returns."""

import base64
from dataclasses import dataclass

from engines.contract import Gender, Samples
from serve_app.audio.encoder import encode_file
from serve_app.audio.formats import AudioFormat
from serve_app.speech.events import Skipped


@dataclass(frozen=True)
class Word:
    """A word as it was written. "$4.75" is one word, though it is spoken as five."""

    text: str
    start_s: float
    end_s: float
    """Both count from the start of the audio."""
    text_start: int
    text_end: int


@dataclass(frozen=True)
class Chunk:
    audio: bytes
    words: tuple[Word, ...] = ()
    """A sentence's words all come with its first chunk, before they are heard."""


@dataclass(frozen=True, eq=False)
class Speech:
    """Audio as a NumPy array. In a notebook it shows as a player."""

    samples: Samples
    """Mono float32, from -1 to 1."""
    sample_rate: int
    words: tuple[Word, ...] = ()
    """Empty if the voice gives no timings."""
    skipped: tuple[Skipped, ...] = ()
    """The parts of the text that the voice could not say."""

    @property
    def duration_s(self) -> float:
        return len(self.samples) / self.sample_rate

    def _repr_html_(self) -> str:
        # MP3, because the notebook stores the audio in its own file.
        mp3 = encode_file(self.samples, AudioFormat.MP3, self.sample_rate, self.sample_rate)
        source = f"data:audio/mpeg;base64,{base64.b64encode(mp3).decode()}"
        return f'<audio controls src="{source}"></audio>'


@dataclass(frozen=True)
class Voice:
    id: str
    name: str
    language: str
    gender: Gender
    languages: tuple[str, ...]
    engine: str
    supports: tuple[str, ...]
    """Any of `blends`, `phonemes`, `timings` and `instructions`, among others."""
    is_own: bool = False
    """Whether it is one of the operator's own voices or named blends."""
    blend: str | None = None
