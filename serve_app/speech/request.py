"""The request that the pipeline takes. Every dialect translates its own into this."""

from dataclasses import dataclass, field

from engines.contract import Delivery
from serve_app.audio.formats import AudioFormat
from serve_app.speech.text_stream import TextStream
from serve_app.text.lexicon import Entry
from serve_app.text.options import ALL_ON, TextOptions

INAUDIBLE = {"inaudible": True}


@dataclass(frozen=True)
class SpeechRequest:
    text: str
    voice: str | None = None
    """As the caller wrote it: an id, an alias or a blend."""
    language: str | None = None
    speed: float = 1.0
    format: AudioFormat = AudioFormat.PCM
    sample_rate: int = 24_000
    # Every field is part of the cache key, unless it is marked INAUDIBLE.
    cache: bool | None = field(default=None, metadata=INAUDIBLE)
    """With None, the text is cached if the prompts file lists it."""
    listener: bool = field(default=True, metadata=INAUDIBLE)
    """False if nobody hears the audio until it is complete."""
    timings: bool = False
    text_options: TextOptions = ALL_ON
    lexicon: tuple[Entry, ...] = ()
    text_stream: TextStream | None = field(default=None, metadata=INAUDIBLE)
    """Set for a text that is still arriving. `text` is then its first sentence."""
    delivery: Delivery = field(default_factory=Delivery)
    volume: float = 1.0
    """A gain. Peaks that it would clip are limited."""
    final_pause_s: float | None = None
    """The exact silence after the last word. None gives the usual pause."""
    bit_rate: int | None = None
    """In bits a second, for the lossy formats."""
    frame_ms: int | None = None
    """If set, every chunk is a whole number of frames of this length."""
    estimates_timings: bool = False
    """With `timings`, whether a voice that gives none has them estimated, and is not refused."""
    loudness: float | None = None
    """In LUFS, before `volume`. None takes the server's default, if it has one."""


def default_sample_rate(format: AudioFormat) -> int:
    """The telephone formats have no header, and their users assume 8 kHz."""
    return 8_000 if format in (AudioFormat.MULAW, AudioFormat.ALAW) else 24_000
