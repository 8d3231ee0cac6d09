"""What `Client.speak` yields and raises. Offsets count characters of the whole utterance."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class SentenceStarted:
    text: str
    start: int
    end: int
    sample_rate: int


@dataclass(frozen=True)
class Word:
    text: str
    start: int
    end: int
    start_s: float
    """Seconds from the start of the sentence's audio."""
    end_s: float


@dataclass(frozen=True)
class Words:
    """Word timings, sent if `word_timestamps` is set. They come before these words' audio."""

    words: tuple[Word, ...]


@dataclass(frozen=True)
class Audio:
    data: bytes
    duration_s: float | None = field(default=None, compare=False)
    """None for a compressed format, unless `word_timestamps` is set."""


@dataclass(frozen=True)
class SentenceDone:
    """All of the current sentence's audio has arrived."""


@dataclass(frozen=True)
class Discard:
    """The sentence was cut short: drop its unplayed audio. It is sent again if possible."""


@dataclass(frozen=True)
class Skipped:
    """The voice could not say this part of the text. This rare event comes after all audio."""

    text: str
    start: int
    end: int


Event = SentenceStarted | Words | Audio | SentenceDone | Discard | Skipped


class ProtocolError(Exception):
    """Messages came out of order, or bytes were missing."""


class ServerError(Exception):
    def __init__(self, message: str, status: int, retry_after_s: float | None = None) -> None:
        super().__init__(message)
        self.status = status
        self.retry_after_s = retry_after_s
