"""What every dialect translates a request into."""

from dataclasses import dataclass, field

from engines.contract import Delivery
from serve_app.audio.formats import AudioFormat
from serve_app.speech.text_stream import TextStream
from serve_app.text.lexicon import Entry
from serve_app.text.options import ALL_ON, TextOptions

MIN_SPEED = 0.25
MAX_SPEED = 4.0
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
    # Fields that do not change the audio say so. Any other is part of the cache key.
    cache: bool | None = field(default=None, metadata=INAUDIBLE)
    """None leaves it to the prompts file."""
    listener: bool = field(default=True, metadata=INAUDIBLE)
    """False if nobody hears the audio until it is complete."""
    timings: bool = False
    text_options: TextOptions = ALL_ON
    lexicon: tuple[Entry, ...] = ()
    text_stream: TextStream | None = field(default=None, metadata=INAUDIBLE)
    """For a text that is still being written, of which `text` is the first piece."""
    delivery: Delivery = field(default_factory=Delivery)


def default_sample_rate(format: AudioFormat) -> int:
    """These formats have no header, so each has the rate that its users assume."""
    return 8_000 if format in (AudioFormat.MULAW, AudioFormat.ALAW) else 24_000
